//! What an operation does to the packed bytes of its target.

use crate::buffer::Buffer;
use crate::datatype::Number::{Complex, Pair, Real};
use crate::datatype::Scalar::*;
use crate::datatype::{Datatype, Family, Number};
use crate::error::Result;
use crate::op::Builtin::{self, *};
use crate::op::{Kernel, Op};
use crate::sys::copy;
use crate::sys::scratch::Scratch;

#[derive(Clone, Copy)]
pub struct Action {
    change: Change,
    /// Whether the origin gets the bytes as they were.
    pub(super) fetches: bool,
    /// Whether it needs the target's update lock.
    pub(super) atomic: bool,
    /// The origin may cut it at multiples of this many bytes.
    pub(super) unit: usize,
}

#[derive(Clone, Copy)]
enum Change {
    None,
    Replace,
    /// The operand is the new value, then the one to compare with.
    SwapIfEqual,
    Combine(Kernel, Builtin, Number),
}

/// In a batch, an operation and a representation go by their places in these lists.
const OPERATIONS: [Builtin; 12] = [Sum, Max, Min, Prod, Land, Lor, Lxor, Band, Bor, Bxor, Maxloc, Minloc];
#[rustfmt::skip]
const NUMBERS: [Number; 25] = [
    Real(F64), Real(I64), Real(I32), Real(F32), Real(U64), Real(U32), Real(I8), Real(U8), Real(I16), Real(U16),
    Real(I128), Real(LongDouble), Real(F128), Complex(F32), Complex(F64), Complex(LongDouble), Complex(F128),
    Pair(I16, I32), Pair(I32, I32), Pair(I64, I32), Pair(F32, I32), Pair(F64, I32), Pair(LongDouble, I32),
    Pair(F32, F32), Pair(F64, F64),
];

impl Action {
    /// It only has its range checked.
    pub(super) const PROBE: Self = Self { change: Change::None, fetches: false, atomic: false, unit: 1 };
    pub const PUT: Self = Self { change: Change::Replace, ..Self::PROBE };
    pub const GET: Self = Self { fetches: true, ..Self::PROBE };

    /// `datatype` is the target's.
    #[inline(always)]
    pub fn accumulate(op: &Op, datatype: &Datatype, fetches: bool) -> Result<Self> {
        let &Op::Builtin(op) = op else {
            return Err(error!(MPI_ERR_OP, "op: a one-sided call takes only predefined operations"));
        };
        let basic = datatype.map.signature.basic();
        let change = match op {
            NoOp if fetches => Change::None,
            NoOp => return Err(error!(MPI_ERR_OP, "op = MPI_NO_OP: it is only for calls that fetch")),
            Replace => Change::Replace,
            _ if datatype.size() == 0 => Change::Replace,
            _ => basic
                .and_then(|basic| Some(Change::Combine(op.kernel(basic)?, op, basic.number)))
                .ok_or_else(|| op.refusal(datatype))?,
        };
        Ok(Self { change, fetches, atomic: true, unit: basic.map_or(1, |basic| basic.size()) })
    }

    pub fn compare_and_swap(datatype: &Datatype) -> Result<Self> {
        let basic =
            datatype.map.signature.basic().filter(|basic| basic.size() == datatype.size() && datatype.map.dense);
        ensure!(
            basic.is_some_and(|basic| basic.family != Family::Floating && matches!(basic.number, Real(_))),
            MPI_ERR_TYPE,
            "datatype = {}: it must be a named integer, logical or byte type",
            datatype.describe()
        );
        Ok(Self { change: Change::SwapIfEqual, fetches: true, atomic: true, unit: datatype.size() })
    }

    /// Arithmetic needs an operand whose numbers are of the size and sort of the target's.
    #[inline(always)]
    pub fn check_operand(self, operand: &Buffer, datatype: &Datatype) -> Result<()> {
        if let Change::Combine(_, _, number) = self.change {
            let is_integer = |number| matches!(number, Real(I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64));
            let fits = datatype.map.signature.basic().is_some_and(|basic| {
                basic.number == number || (is_integer(number) && is_integer(basic.number) && basic.size() == self.unit)
            });
            ensure!(
                fits || operand.len() == 0,
                MPI_ERR_TYPE,
                "origin_datatype = {}: it is not made of the same named type as the target's",
                datatype.describe()
            );
        }
        Ok(())
    }

    /// How long the operand is for `len` bytes of the target.
    #[inline(always)]
    pub fn operand_len(self, len: usize) -> usize {
        match self.change {
            Change::None => 0,
            Change::SwapIfEqual => 2 * len,
            Change::Replace | Change::Combine(..) => len,
        }
    }

    /// The inverse of [`Self::operand_len`], for an action that changes its target.
    #[inline(always)]
    pub(super) fn changed_len(self, operand: usize) -> usize {
        if let Change::SwapIfEqual = self.change { operand / 2 } else { operand }
    }

    #[inline(always)]
    pub fn changes(self) -> bool {
        !matches!(self.change, Change::None)
    }

    /// The most whole units that fit in `bytes`, but at least one, in bytes.
    pub(super) fn whole_units(self, bytes: usize) -> usize {
        (bytes - bytes % self.unit).max(self.unit)
    }

    /// # Safety
    /// The target has `len` bytes, and so has the result if it fetches. The operand has [`Self::operand_len`].
    #[inline(always)]
    pub(super) unsafe fn apply(self, target: *mut u8, operand: *const u8, result: *mut u8, len: usize) {
        // SAFETY: by the contract.
        unsafe {
            if self.fetches {
                copy::bytes(target, result, len);
            }
            match self.change {
                Change::None => {}
                Change::Replace => copy::bytes(operand, target, len),
                Change::SwapIfEqual => {
                    if std::slice::from_raw_parts(result, len) == std::slice::from_raw_parts(operand.add(len), len) {
                        copy::bytes(operand, target, len);
                    }
                }
                Change::Combine(kernel, ..) => kernel(target, operand, target, len),
            }
        }
    }

    /// [`Self::apply`], for a target that can only be copied out and in. It stops at a copy that fails.
    ///
    /// # Safety
    /// As for [`Self::apply`]; `read` and `write` each copy `len` bytes.
    pub(super) unsafe fn apply_by_copies(
        self,
        read: impl Fn(*mut u8) -> bool,
        write: impl Fn(*const u8) -> bool,
        operand: *const u8,
        result: *mut u8,
        len: usize,
    ) -> bool {
        if let Change::None | Change::Replace = self.change {
            return (!self.fetches || read(result)) && (!self.changes() || write(operand));
        }
        let copy = Scratch::new(len);
        read(copy.start()) && {
            // SAFETY: by the contract.
            unsafe { self.apply(copy.start(), operand, result, len) };
            write(copy.start())
        }
    }

    /// How many copies [`Self::apply_by_copies`] makes.
    pub(super) fn copies(self) -> usize {
        usize::from(self.changes()) + usize::from(self.fetches || matches!(self.change, Change::Combine(..)))
    }

    pub(super) fn encode(self) -> [u8; 4] {
        fn place<T: PartialEq>(list: &[T], item: T) -> u8 {
            list.iter().position(|listed| *listed == item).expect("all that has a kernel is listed") as u8
        }
        let [change, op, number] = match self.change {
            Change::None => [0; 3],
            Change::Replace => [1, 0, 0],
            Change::SwapIfEqual => [2, 0, 0],
            Change::Combine(_, op, number) => [3, place(&OPERATIONS, op), place(&NUMBERS, number)],
        };
        [change, op, number, u8::from(self.fetches) | u8::from(self.atomic) << 1]
    }

    pub(super) fn decode([change, op, number, flags]: [u8; 4]) -> Option<Self> {
        let (fetches, atomic) = (flags & 1 != 0, flags & 2 != 0);
        let change = match change {
            0 => Change::None,
            1 => Change::Replace,
            2 if fetches => Change::SwapIfEqual,
            3 => {
                let (op, number) = (*OPERATIONS.get(usize::from(op))?, *NUMBERS.get(usize::from(number))?);
                Change::Combine(op.kernel_on(number)?, op, number)
            }
            _ => return None,
        };
        Some(Self { change, fetches, atomic, unit: 1 })
    }
}
