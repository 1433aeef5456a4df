//! An operation bound to a datatype, working on packed bytes.
//!
//! Every reduction combines its operands in one order, the *canonical tree*: ranks `0..n` split at the
//! largest power of two below `n`, as in `((0 1) (2 3)) ((4 5) 6)`. So a result has the same bits
//! whichever algorithm, count or form of call produced it, and no operation need commute.

use super::vector::Kernel;
use super::{Op, UserFunction};
use crate::buffer::{Buffer, pieces};
use crate::datatype::Datatype;
use crate::error::Result;
use crate::object::Obj;
use crate::sys::scratch::Scratch;

/// How much of each operand a fold handles at a time, so that its partial results stay in the first cache.
const FOLD_BLOCK: usize = 4096;

pub struct Reducer {
    /// Data may be cut at multiples of this many bytes.
    unit: usize,
    method: Method,
}

enum Method {
    Kernel(Kernel),
    User(UserFunction, Obj<Datatype>),
}

impl Reducer {
    #[inline]
    pub fn new(op: &Op, datatype: &Obj<Datatype>) -> Result<Self> {
        match op {
            Op::User { function, .. } => Ok(Self {
                unit: datatype.size().max(1),
                method: Method::User(function.borrow().clone(), datatype.clone()),
            }),
            Op::Builtin(_) if datatype.size() == 0 => Ok(Self { unit: 1, method: Method::Kernel(|_, _, _, _| {}) }),
            Op::Builtin(builtin) => {
                let found = datatype.map.signature.basic().and_then(|basic| Some((basic, builtin.kernel(basic)?)));
                let (basic, kernel) = found.ok_or_else(|| builtin.refusal(datatype))?;
                Ok(Self { unit: basic.size(), method: Method::Kernel(kernel) })
            }
        }
    }

    #[inline]
    pub fn unit(&self) -> usize {
        self.unit
    }

    /// The most whole units that fit in `bytes`, but at least one, in bytes.
    #[inline]
    pub fn whole_units(&self, bytes: usize) -> usize {
        if self.unit.is_power_of_two() { bytes & !(self.unit - 1) } else { bytes - bytes % self.unit }.max(self.unit)
    }

    /// Sets `out = left op right`, on `len` packed bytes.
    ///
    /// # Safety
    /// Each pointer has `len` bytes, and `out` either equals an input or does not overlap it.
    #[inline]
    pub unsafe fn combine(&self, out: *mut u8, left: *const u8, right: *const u8, len: usize) {
        // SAFETY: by the contract.
        unsafe {
            match &self.method {
                Method::Kernel(kernel) => kernel(out, left, right, len),
                Method::User(function, datatype) => call_user(function, datatype, out, left, right, len),
            }
        }
    }

    /// Reduces `count` operands into `out`, in the canonical order.
    ///
    /// # Safety
    /// As for [`Self::combine`], for every operand.
    #[inline]
    pub unsafe fn fold(&self, out: *mut u8, count: usize, operand: impl Fn(usize) -> *const u8, len: usize) {
        // SAFETY: by the contract. Only the last step of a block writes to `out`.
        unsafe {
            match count {
                1 => out.copy_from(operand(0), len),
                2 => self.combine(out, operand(0), operand(1), len),
                _ => {
                    let block = self.whole_units(len.min(FOLD_BLOCK));
                    let room = block.next_multiple_of(16);
                    let scratch = Scratch::new(2 * (count.ilog2() as usize + 1) * room);
                    for piece in pieces(len, block) {
                        let operand = |index| operand(index).add(piece.start);
                        self.subtree(0..count, &operand, out.add(piece.start), (scratch.start(), room), piece.len());
                    }
                }
            }
        }
    }

    /// Returns where the result is: `out`, unless there is one operand. Each level takes two rooms of `spare`.
    unsafe fn subtree(
        &self,
        ranks: std::ops::Range<usize>,
        operand: &impl Fn(usize) -> *const u8,
        out: *mut u8,
        (spare, room): (*mut u8, usize),
        len: usize,
    ) -> *const u8 {
        if ranks.len() == 1 {
            return operand(ranks.start);
        }
        let middle = ranks.start + ranks.len().next_power_of_two() / 2;
        // SAFETY: `fold` made room for every level.
        unsafe {
            let below = (spare.add(2 * room), room);
            let left = self.subtree(ranks.start..middle, operand, spare, below, len);
            let right = self.subtree(middle..ranks.end, operand, spare.add(room), below, len);
            self.combine(out, left, right, len);
        }
        out
    }
}

/// The user's function wants elements as they lie in memory, and overwrites its right operand.
unsafe fn call_user(
    function: &UserFunction,
    datatype: &Obj<Datatype>,
    out: *mut u8,
    left: *const u8,
    right: *const u8,
    len: usize,
) {
    if len == 0 {
        return;
    }
    let (count, (first, span)) = (len / datatype.size(), datatype.map.true_bounds());
    // SAFETY: the caller vouches for the packed operands, and each copy spans `count` elements.
    unsafe {
        if datatype.map.dense && left != out {
            out.copy_from(right, len);
            return function(left.wrapping_offset(-first), out.wrapping_offset(-first), count, datatype);
        }
        // The function may copy whole records, so there is room for the bounds as well as the data.
        let (lb, extent) = (datatype.map.lb(), datatype.extent());
        let reach = (count as isize - 1) * extent;
        let bounded = lb.abs_diff(first) <= extent.unsigned_abs();
        let (low, high) =
            if bounded { (first.min(lb), (first + span).max(lb + extent)) } else { (first, first + span) };
        let (low, high) = ((low + reach.min(0)) & !15, high + reach.max(0));
        let unpacked = |packed| {
            let memory = Scratch::new((high - low) as usize);
            let origin = memory.start().wrapping_offset(-low);
            datatype.map.unpack(origin, 0..len, packed);
            (memory, origin)
        };
        let (input, inout) = (unpacked(left), unpacked(right));
        function(input.1, inout.1, count, datatype);
        Buffer::new(inout.1, count, datatype).expect("its size is `len`").read(0..len, out);
    }
}
