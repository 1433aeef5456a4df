//! A buffer: an address and a datatype, seen as a sequence of packed bytes.
//!
//! It is never a slice: the address may be `MPI_BOTTOM`, and the gaps belong to someone else. Whoever
//! makes a buffer vouches that its memory stays valid for as long as it or a clone is in use.

use std::ops::Range;

use crate::datatype::{Datatype, Layout, Typemap};
use crate::error::Result;
use crate::object::Obj;
use crate::section;
use crate::sys::copy;
use crate::sys::scratch::Scratch;

#[derive(Clone)]
pub struct Buffer {
    /// The first byte if it is contiguous, else the datatype's origin.
    base: *mut u8,
    len: usize,
    scattered: Option<Obj<Datatype>>,
}

impl Buffer {
    pub const EMPTY: Self = Self { base: std::ptr::null_mut(), len: 0, scattered: None };

    /// # Safety
    /// The memory must stay valid while the buffer is in use.
    #[inline(always)]
    pub unsafe fn new(base: *mut u8, count: usize, datatype: &Obj<Datatype>) -> Result<Self> {
        let Some(len) = count.checked_mul(datatype.size()).filter(|&len| len <= isize::MAX as usize) else {
            return Err(error!(MPI_ERR_COUNT, "count = {count}: the buffer's size would not fit in 63 bits"));
        };
        Ok(match datatype.map.layout.as_run() {
            Some(offset) if datatype.map.dense || count == 1 || len == 0 => {
                Self { base: base.wrapping_offset(offset), len, scattered: None }
            }
            _ => Self { base, len, scattered: Some(datatype.clone()) },
        })
    }

    /// # Safety
    /// As for [`Self::new`].
    #[inline(always)]
    pub unsafe fn bytes(start: *mut u8, len: usize) -> Self {
        Self { base: start, len, scattered: None }
    }

    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn laid_out(base: *mut u8, layout: Layout) -> Self {
        let mut map = Typemap::empty();
        (map.layout, map.dense) = (layout, false);
        let datatype = Obj::new(Datatype { map, recipe: None, committed: true.into(), name: Default::default() });
        // SAFETY: by the contract.
        unsafe { Self::new(base, 1, &datatype) }.expect("one element fits")
    }

    /// Plain values of ours, which the caller keeps in place until the operation on them is over.
    pub fn of<T: Copy>(values: &mut [T]) -> Self {
        Self { base: values.as_mut_ptr().cast(), len: size_of_val(values), scattered: None }
    }

    /// The caller keeps `scratch` until the operation on it is over.
    pub fn over(scratch: &Scratch) -> Self {
        Self { base: scratch.start(), len: scratch.len(), scattered: None }
    }

    /// For a buffer that a slow path returned in memory. Without this, the fast path beside it must put its own
    /// buffer there too, and reading that back stalls the processor for as long as a whole call takes.
    #[inline(always)]
    pub fn into_registers(self) -> Self {
        let Self { base, len, scattered } = self;
        Self { base, len, scattered }
    }

    /// Its packed size.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its first byte, if its bytes are contiguous.
    #[inline(always)]
    pub fn contiguous(&self) -> Option<*mut u8> {
        self.scattered.is_none().then_some(self.base)
    }

    /// Part of it.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let shift = match &self.scattered {
            None => range.start as isize,
            Some(datatype) if !range.start.is_multiple_of(datatype.size()) => return self.cut(datatype, range),
            Some(datatype) => (range.start / datatype.size()) as isize * datatype.extent(),
        };
        Self { base: self.base.wrapping_offset(shift), len: range.len(), scattered: self.scattered.clone() }
    }

    /// A slice that starts inside an element, as those of an array section do.
    #[cold]
    #[inline(never)]
    fn cut(&self, datatype: &Datatype, range: Range<usize>) -> Self {
        // SAFETY: it is part of this buffer.
        unsafe { Self::laid_out(self.base, section::part(&datatype.map.layout, datatype.extent(), range)) }
    }

    /// Copies its packed bytes `range` to `to`.
    ///
    /// # Safety
    /// `to` must have room for them, outside this buffer.
    #[inline(always)]
    pub unsafe fn read(&self, range: Range<usize>, to: *mut u8) {
        assert!(range.end <= self.len);
        // SAFETY: the range is within the buffer, and the caller vouches for `to`.
        unsafe {
            match &self.scattered {
                None => copy::bytes(self.base.wrapping_add(range.start), to, range.end - range.start),
                Some(datatype) => datatype.map.pack(self.base, range, to),
            }
        }
    }

    /// [`Self::read`], to memory that another processor has cached.
    ///
    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn export(&self, range: Range<usize>, to: *mut u8) {
        // SAFETY: by the contract.
        unsafe {
            if range.end - range.start < copy::OVERWRITE_FROM {
                self.read(range, to)
            } else {
                self.export_long(range, to)
            }
        }
    }

    #[inline(never)]
    unsafe fn export_long(&self, range: Range<usize>, to: *mut u8) {
        assert!(range.end <= self.len);
        let mut bounce = std::mem::MaybeUninit::<[u128; 1024]>::uninit();
        // SAFETY: the range is within the buffer, and a piece fits in `bounce`.
        unsafe {
            if let Some(start) = self.contiguous() {
                return copy::overwrite(start.add(range.start), to, range.len());
            }
            for piece in pieces(range.len(), size_of_val(&bounce)) {
                self.read(range.start + piece.start..range.start + piece.end, bounce.as_mut_ptr().cast());
                copy::overwrite(bounce.as_ptr().cast(), to.add(piece.start), piece.len());
            }
        }
    }

    /// Fills its packed bytes `range` from `from`. Whatever falls past its end is dropped.
    ///
    /// # Safety
    /// `from` must hold that many bytes, outside this buffer.
    #[inline(always)]
    pub unsafe fn write(&self, range: Range<usize>, from: *const u8) {
        let range = range.start.min(self.len)..range.end.min(self.len);
        // SAFETY: as in `read`.
        unsafe {
            match &self.scattered {
                None => copy::bytes(from, self.base.wrapping_add(range.start), range.end - range.start),
                Some(datatype) => datatype.map.unpack(self.base, range, from),
            }
        }
    }

    /// Copies as much of `source` as fits.
    #[inline]
    pub fn copy_from(&self, source: &Self) {
        let len = self.len.min(source.len);
        // SAFETY: both buffers hold `len` bytes, and the standard forbids them to overlap.
        unsafe {
            match (self.contiguous(), source.contiguous()) {
                _ if self.base == source.base && self.scattered == source.scattered => {}
                (_, Some(from)) => self.write(0..len, from),
                (Some(to), None) => source.read(0..len, to),
                (None, None) => {
                    let bounce = Scratch::new(len.min(16 << 10));
                    for piece in pieces(len, bounce.len()) {
                        source.read(piece.clone(), bounce.start());
                        self.write(piece, bounce.start());
                    }
                }
            }
        }
    }

    /// A packed copy.
    pub fn to_scratch(&self) -> Scratch {
        let scratch = Scratch::new(self.len);
        Self::over(&scratch).copy_from(self);
        scratch
    }
}

/// Cuts `0..len` into ranges of `each`, the last one shorter.
#[inline]
pub fn pieces(len: usize, each: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut start = 0;
    std::iter::from_fn(move || {
        let piece = start..len.min(start + each);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
