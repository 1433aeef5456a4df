//! The element types of reductions, and the arithmetic of each.

use std::cmp::Ordering;

/// Sums and products. Integers wrap, as they do in C on every machine that we run on.
pub trait Ring: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! ring {
    ($plus:ident, $minus:ident, $times:ident: $($type:ty)*) => {$(
        impl Ring for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$plus(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.$minus(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.$times(other)
            }
        }
    )*};
}

use std::ops::{Add, Mul, Sub};

ring!(wrapping_add, wrapping_sub, wrapping_mul: i8 i16 i32 i64 i128 u8 u16 u32 u64);
ring!(add, sub, mul: half::f16 f32 f64);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Complex<T>(T, T);

impl<T: Ring> Ring for Complex<T> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.plus(other.0), self.1.plus(other.1))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(self.0.minus(other.0), self.1.minus(other.1))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self(self.0.times(other.0).minus(self.1.times(other.1)), self.0.times(other.1).plus(self.1.times(other.0)))
    }
}

/// A value with its index, in packed form.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Located<V, I> {
    pub value: V,
    pub index: I,
}

/// A floating-point type whose arithmetic is in `wide_floats.c`.
macro_rules! wide_float {
    ($type:ident: $add:ident, $subtract:ident, $multiply:ident, $compare:ident) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $type([u8; 16]);

        unsafe extern "C" {
            safe fn $add(out: &mut $type, a: &$type, b: &$type);
            safe fn $subtract(out: &mut $type, a: &$type, b: &$type);
            safe fn $multiply(out: &mut $type, a: &$type, b: &$type);
            safe fn $compare(a: &$type, b: &$type) -> std::ffi::c_int;
        }

        impl $type {
            fn apply(self, other: Self, operation: extern "C" fn(&mut Self, &Self, &Self)) -> Self {
                let mut out = Self([0; 16]);
                operation(&mut out, &self, &other);
                out
            }
        }

        impl Ring for $type {
            fn plus(self, other: Self) -> Self {
                self.apply(other, $add)
            }

            fn minus(self, other: Self) -> Self {
                self.apply(other, $subtract)
            }

            fn times(self, other: Self) -> Self {
                self.apply(other, $multiply)
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                $compare(self, other) == 0
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some($compare(self, other)).filter(|order| *order < 2).map(|order| order.cmp(&0))
            }
        }
    };
}

wide_float!(LongDouble: oxmpi_long_double_add, oxmpi_long_double_subtract, oxmpi_long_double_multiply, oxmpi_long_double_compare);
wide_float!(Quad: oxmpi_quad_add, oxmpi_quad_subtract, oxmpi_quad_multiply, oxmpi_quad_compare);
