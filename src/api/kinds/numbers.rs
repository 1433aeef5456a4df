//! Integers. Where a kind has two conversions, the second serves the `_c` calls.

use std::ffi::{c_int, c_void};

use super::{FromC, MPI_Aint, MPI_Count, ToC};
use crate::consts::MPI_UNDEFINED;
use crate::error::Result;

fn narrow<T: TryFrom<i64>>(value: i64) -> Result<T> {
    T::try_from(value).map_err(|_| error!(MPI_ERR_VALUE_TOO_LARGE, "{value} does not fit; use the call's _c form"))
}

/// Types that pass unchanged.
trait Plain: Copy {}

impl Plain for i32 {}
impl Plain for i64 {}
impl Plain for isize {}
impl Plain for *mut c_void {}
impl Plain for *const c_void {}
impl Plain for super::MPI_F08_status {}
impl<T> Plain for super::Handle<T> {}

impl<T: Plain> FromC<T> for T {
    #[inline(always)]
    unsafe fn from_c(raw: T, _: &'static str) -> Result<Self> {
        Ok(raw)
    }
}

impl<T: Plain> ToC<T> for T {
    #[inline(always)]
    fn to_c(self) -> Result<T> {
        Ok(self)
    }
}

impl FromC<c_int> for bool {
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        Ok(raw != 0)
    }
}

impl ToC<c_int> for bool {
    #[inline(always)]
    fn to_c(self) -> Result<c_int> {
        Ok(self.into())
    }
}

/// An `int` that is not negative, such as the length of a list.
impl FromC<c_int> for usize {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        raw.try_into().map_err(|_| error!(MPI_ERR_ARG, "it must not be negative"))
    }
}

impl ToC<c_int> for usize {
    #[inline(always)]
    fn to_c(self) -> Result<c_int> {
        narrow(self as i64)
    }
}

/// A rank or an index, or `MPI_UNDEFINED`.
impl ToC<c_int> for Option<usize> {
    #[inline(always)]
    fn to_c(self) -> Result<c_int> {
        self.map_or(Ok(MPI_UNDEFINED), ToC::to_c)
    }
}

/// How many elements or bytes.
#[derive(Clone, Copy)]
pub struct Count(pub usize);

impl FromC<c_int> for Count {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, name: &'static str) -> Result<Self> {
        // SAFETY: any number will do.
        unsafe { Self::from_c(MPI_Count::from(raw), name) }
    }
}

impl FromC<MPI_Count> for Count {
    #[inline(always)]
    unsafe fn from_c(raw: MPI_Count, _: &'static str) -> Result<Self> {
        raw.try_into().map(Self).map_err(|_| error!(MPI_ERR_COUNT, "a count must not be negative"))
    }
}

impl ToC<c_int> for Count {
    fn to_c(self) -> Result<c_int> {
        self.0.to_c()
    }
}

impl ToC<MPI_Count> for Count {
    fn to_c(self) -> Result<MPI_Count> {
        Ok(self.0 as MPI_Count)
    }
}

/// A count that is an `int` in every form.
#[derive(Clone, Copy)]
pub struct Length(pub usize);

impl FromC<c_int> for Length {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, name: &'static str) -> Result<Self> {
        // SAFETY: any number will do.
        unsafe { Count::from_c(raw, name) }.map(|count| Self(count.0))
    }
}

/// A count that is `MPI_UNDEFINED` when there is none, or when it does not fit.
pub struct Size(pub Option<usize>);

impl ToC<c_int> for Size {
    fn to_c(self) -> Result<c_int> {
        Ok(self.0.and_then(|size| size.try_into().ok()).unwrap_or(MPI_UNDEFINED))
    }
}

impl ToC<MPI_Count> for Size {
    fn to_c(self) -> Result<MPI_Count> {
        Ok(self.0.and_then(|size| size.try_into().ok()).unwrap_or(MPI_UNDEFINED.into()))
    }
}

/// A signed number of elements, in a datatype constructor.
#[derive(Clone, Copy)]
pub struct Elements(pub isize);

impl FromC<c_int> for Elements {
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        Ok(Self(raw as isize))
    }
}

impl FromC<MPI_Count> for Elements {
    unsafe fn from_c(raw: MPI_Count, _: &'static str) -> Result<Self> {
        narrow(raw).map(Self)
    }
}

/// A signed number of bytes, in a datatype call.
#[derive(Clone, Copy)]
pub struct Bytes(pub isize);

impl FromC<MPI_Aint> for Bytes {
    unsafe fn from_c(raw: MPI_Aint, _: &'static str) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl FromC<MPI_Count> for Bytes {
    unsafe fn from_c(raw: MPI_Count, _: &'static str) -> Result<Self> {
        narrow(raw).map(Self)
    }
}

impl ToC<MPI_Aint> for Bytes {
    fn to_c(self) -> Result<MPI_Aint> {
        Ok(self.0)
    }
}

impl ToC<MPI_Count> for Bytes {
    fn to_c(self) -> Result<MPI_Count> {
        Ok(self.0 as MPI_Count)
    }
}

/// A displacement in a collective call.
#[derive(Clone, Copy)]
pub struct Displacement(pub isize);

impl FromC<c_int> for Displacement {
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        Ok(Self(raw as isize))
    }
}

impl FromC<MPI_Aint> for Displacement {
    unsafe fn from_c(raw: MPI_Aint, _: &'static str) -> Result<Self> {
        Ok(Self(raw))
    }
}
