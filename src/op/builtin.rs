//! The predefined operations, and the types that each is defined for.

use std::ops::{BitAnd, BitOr, BitXor};

use std::cell::Cell;

use super::numbers::{Complex, Located, LongDouble, Quad, Ring};
use super::vector::{Binary, Kernel, best, plain};
use crate::datatype::{Basic, Datatype, Family, Number, Scalar};
use crate::error::Error;
use crate::sys::lock::Guarded;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Builtin {
    Max,
    Min,
    Sum,
    Prod,
    Land,
    Lor,
    Lxor,
    Band,
    Bor,
    Bxor,
    Maxloc,
    Minloc,
    /// These two are only for one-sided calls, and have no kernel.
    Replace,
    NoOp,
}

macro_rules! operations {
    ($($name:ident [$($bound:tt)+] |$left:ident, $right:ident| $result:expr;)*) => {$(
        struct $name;

        impl<T: $($bound)+> Binary<T> for $name {
            #[inline(always)]
            fn apply($left: T, $right: T) -> T {
                $result
            }
        }
    )*};
}

operations! {
    Max [PartialOrd] |a, b| if b > a { b } else { a };
    Min [PartialOrd] |a, b| if b < a { b } else { a };
    Sum [Ring] |a, b| a.plus(b);
    Prod [Ring] |a, b| a.times(b);
    Land [PartialEq + From<bool>] |a, b| ((a != false.into()) & (b != false.into())).into();
    Lor [PartialEq + From<bool>] |a, b| ((a != false.into()) | (b != false.into())).into();
    Lxor [PartialEq + From<bool>] |a, b| ((a != false.into()) ^ (b != false.into())).into();
    Band [BitAnd<Output = T>] |a, b| a & b;
    Bor [BitOr<Output = T>] |a, b| a | b;
    Bxor [BitXor<Output = T>] |a, b| a ^ b;
}

struct Extreme<const MAX: bool>;

impl<V: Copy + PartialOrd, I: Copy + PartialOrd, const MAX: bool> Binary<Located<V, I>> for Extreme<MAX> {
    #[inline(always)]
    fn apply(left: Located<V, I>, right: Located<V, I>) -> Located<V, I> {
        let (a, b) = (left.value, right.value);
        let right_wins = if a == b {
            ({ right.index }) < { left.index }
        } else if MAX {
            b > a
        } else {
            b < a
        };
        if right_wins { right } else { left }
    }
}

impl Builtin {
    /// The error for a datatype that it has no kernel for.
    #[cold]
    pub fn refusal(self, datatype: &Datatype) -> Error {
        let name = format!("{self:?}").to_uppercase().replace("NOOP", "NO_OP");
        error!(MPI_ERR_OP, "op = MPI_{name}: it does not reduce {}", datatype.describe())
    }

    /// The loop for this operation on that type, if the standard defines it.
    #[inline(always)]
    pub fn kernel(self, basic: &'static Basic) -> Option<Kernel> {
        /// The search costs more than a short reduction.
        static LAST: Guarded<Cell<(Builtin, *const Basic, Option<Kernel>)>> =
            Guarded::new(Cell::new((Builtin::Sum, std::ptr::null(), None)));
        if (LAST.get().0, LAST.get().1) != (self, basic) {
            LAST.set((self, basic, self.find_kernel(basic)));
        }
        LAST.get().2
    }

    #[inline(never)]
    fn find_kernel(self, basic: &Basic) -> Option<Kernel> {
        let logical = matches!(self, Self::Land | Self::Lor | Self::Lxor);
        match basic.family {
            Family::Opaque => None,
            Family::Integer if logical => None,
            Family::Logical if !logical => None,
            _ => self.kernel_on(basic.number),
        }
    }

    /// The loop for a representation, whichever named type has it.
    #[inline]
    pub fn kernel_on(self, number: Number) -> Option<Kernel> {
        use Scalar::*;
        match number {
            Number::Real(I8) => self.on_integers::<i8>(),
            Number::Real(I16) => self.on_integers::<i16>(),
            Number::Real(I32) => self.on_integers::<i32>(),
            Number::Real(I64) => self.on_integers::<i64>(),
            Number::Real(I128) => self.on_integers::<i128>(),
            Number::Real(U8) => self.on_integers::<u8>(),
            Number::Real(U16) => self.on_integers::<u16>(),
            Number::Real(U32) => self.on_integers::<u32>(),
            Number::Real(U64) => self.on_integers::<u64>(),
            Number::Real(F16) => self.on_ordered::<half::f16>(),
            Number::Real(F32) => self.on_ordered::<f32>(),
            Number::Real(F64) => self.on_ordered::<f64>(),
            Number::Real(Scalar::LongDouble) => self.on_ordered::<self::LongDouble>(),
            Number::Real(F128) => self.on_ordered::<Quad>(),
            Number::Complex(F16) => self.on_ring::<Complex<half::f16>>(),
            Number::Complex(F32) => self.on_ring::<Complex<f32>>(),
            Number::Complex(F64) => self.on_ring::<Complex<f64>>(),
            Number::Complex(Scalar::LongDouble) => self.on_ring::<Complex<self::LongDouble>>(),
            Number::Complex(F128) => self.on_ring::<Complex<Quad>>(),
            Number::Pair(I16, I32) => self.on_pairs::<i16, i32>(),
            Number::Pair(I32, I32) => self.on_pairs::<i32, i32>(),
            Number::Pair(I64, I32) => self.on_pairs::<i64, i32>(),
            Number::Pair(F32, I32) => self.on_pairs::<f32, i32>(),
            Number::Pair(F64, I32) => self.on_pairs::<f64, i32>(),
            Number::Pair(Scalar::LongDouble, I32) => self.on_pairs::<self::LongDouble, i32>(),
            Number::Pair(F32, F32) => self.on_pairs::<f32, f32>(),
            Number::Pair(F64, F64) => self.on_pairs::<f64, f64>(),
            _ => None,
        }
    }

    fn on_ring<T: Ring>(self) -> Option<Kernel> {
        match self {
            Self::Sum => Some(best::<T, Sum>()),
            Self::Prod => Some(best::<T, Prod>()),
            _ => None,
        }
    }

    fn on_ordered<T: Ring + PartialOrd>(self) -> Option<Kernel> {
        match self {
            Self::Max => Some(best::<T, Max>()),
            Self::Min => Some(best::<T, Min>()),
            _ => self.on_ring::<T>(),
        }
    }

    fn on_integers<T>(self) -> Option<Kernel>
    where
        T: Ring + PartialOrd + From<bool> + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
    {
        match self {
            Self::Land => Some(best::<T, Land>()),
            Self::Lor => Some(best::<T, Lor>()),
            Self::Lxor => Some(best::<T, Lxor>()),
            Self::Band => Some(best::<T, Band>()),
            Self::Bor => Some(best::<T, Bor>()),
            Self::Bxor => Some(best::<T, Bxor>()),
            _ => self.on_ordered::<T>(),
        }
    }

    fn on_pairs<V: Copy + PartialOrd, I: Copy + PartialOrd>(self) -> Option<Kernel> {
        match self {
            Self::Maxloc => Some(plain::<Located<V, I>, Extreme<true>>),
            Self::Minloc => Some(plain::<Located<V, I>, Extreme<false>>),
            _ => None,
        }
    }
}
