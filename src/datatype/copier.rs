//! Packing and unpacking: the visitor that moves bytes.

use std::ops::Range;

use super::{Runs, Typemap, Visitor, lanes};
use crate::sys::copy;

struct Copier<const PACKING: bool> {
    memory: *mut u8,
    packed: *mut u8,
}

impl Typemap {
    /// Copies the packed bytes `range` of the array at `base` to `to`.
    ///
    /// # Safety
    /// The array must hold that range, `to` must have room for it, and the two must not overlap.
    pub unsafe fn pack(&self, base: *const u8, range: Range<usize>, to: *mut u8) {
        self.layout.walk(self.extent(), range, &mut Copier::<true> { memory: base.cast_mut(), packed: to });
    }

    /// The reverse of [`Self::pack`].
    ///
    /// # Safety
    /// As for [`Self::pack`].
    pub unsafe fn unpack(&self, base: *mut u8, range: Range<usize>, from: *const u8) {
        self.layout.walk(self.extent(), range, &mut Copier::<false> { memory: base, packed: from.cast_mut() });
    }
}

impl<const PACKING: bool> Copier<PACKING> {
    #[inline(always)]
    fn each(&self, runs: Runs, copy: impl Fn(*const u8, *mut u8)) {
        let (mut memory, mut packed) =
            (self.memory.wrapping_offset(runs.memory), self.packed.wrapping_add(runs.packed));
        let mut step = || {
            if PACKING {
                copy(memory, packed)
            } else {
                copy(packed, memory)
            }
            (memory, packed) = (memory.wrapping_offset(runs.memory_stride), packed.wrapping_add(runs.packed_stride));
        };
        for _ in 0..runs.count / 4 {
            (0..4).for_each(|_| step());
        }
        (0..runs.count % 4).for_each(|_| step());
    }
}

impl<const PACKING: bool> Visitor for Copier<PACKING> {
    const IN_ORDER: bool = false;

    /// The length is decided once, outside the loop, so that each copy is a move or two.
    fn visit(&mut self, mut runs: Runs) {
        let len = runs.len;
        if PACKING && runs.packed_stride == len {
            let (memory, packed) = (self.memory.wrapping_offset(runs.memory), self.packed.wrapping_add(runs.packed));
            // SAFETY: the caller of `pack` vouches for every run.
            let done = unsafe { lanes::pack(memory, packed, len, runs.memory_stride, runs.count) };
            runs.memory += done as isize * runs.memory_stride;
            (runs.packed, runs.count) = (runs.packed + done * len, runs.count - done);
        }
        // SAFETY: the callers of `pack` and `unpack` vouch for every run, and no arm goes past `len`.
        unsafe {
            match len {
                1 => self.each(runs, |from, to| to.copy_from_nonoverlapping(from, 1)),
                4 => self.each(runs, |from, to| to.copy_from_nonoverlapping(from, 4)),
                8 => self.each(runs, |from, to| to.copy_from_nonoverlapping(from, 8)),
                16 => self.each(runs, |from, to| to.copy_from_nonoverlapping(from, 16)),
                2..4 => self.each(runs, |from, to| copy::both_ends::<2>(from, to, len)),
                5..8 => self.each(runs, |from, to| copy::both_ends::<4>(from, to, len)),
                9..16 => self.each(runs, |from, to| copy::both_ends::<8>(from, to, len)),
                17..=32 => self.each(runs, |from, to| copy::both_ends::<16>(from, to, len)),
                33..=64 => self.each(runs, |from, to| copy::both_ends::<32>(from, to, len)),
                _ => self.each(runs, |from, to| to.copy_from_nonoverlapping(from, len)),
            }
        }
    }

    #[inline(always)]
    fn visit_one(&mut self, memory: isize, packed: usize, len: usize) {
        let (memory, packed) = (self.memory.wrapping_offset(memory), self.packed.wrapping_add(packed));
        // SAFETY: as in `visit`.
        unsafe { if PACKING { copy::bytes(memory, packed, len) } else { copy::bytes(packed, memory, len) } }
    }
}
