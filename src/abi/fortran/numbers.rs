//! Integers that Fortran counts otherwise than C, and attributes.

use std::ffi::c_int;
use std::fmt;

use crate::api::kinds::{Attribute, AttributeOut, Bytes, FromC, MPI_Aint, ToC};
use crate::attr::Value;
use crate::error::Result;

macro_rules! integers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(c_int);

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

integers! {
    /// An index that starts from 1.
    Position;
    /// The room for a string, which needs none for a terminator.
    Unterminated;
    /// An address or an attribute in one of MPI-1's calls. It keeps the low half, so differences stay right.
    Narrow;
}

impl ToC<Position> for Option<usize> {
    #[inline(always)]
    fn to_c(self) -> Result<Position> {
        self.map(|index| index + 1).to_c().map(Position)
    }
}

impl ToC<Position> for usize {
    #[inline(always)]
    fn to_c(self) -> Result<Position> {
        Some(self).to_c()
    }
}

impl FromC<Unterminated> for usize {
    unsafe fn from_c(raw: Unterminated, name: &'static str) -> Result<Self> {
        // SAFETY: any number will do.
        unsafe { Self::from_c(raw.0, name) }.map(|room| room + Self::from(room > 0))
    }
}

impl ToC<Unterminated> for usize {
    fn to_c(self) -> Result<Unterminated> {
        (self - 1).to_c().map(Unterminated)
    }
}

impl From<Narrow> for MPI_Aint {
    fn from(narrow: Narrow) -> Self {
        narrow.0 as Self
    }
}

impl FromC<Narrow> for Bytes {
    unsafe fn from_c(raw: Narrow, _: &'static str) -> Result<Self> {
        Ok(Self(raw.into()))
    }
}

impl ToC<Narrow> for MPI_Aint {
    fn to_c(self) -> Result<Narrow> {
        Ok(Narrow(self as c_int))
    }
}

impl FromC<MPI_Aint> for Attribute {
    unsafe fn from_c(raw: MPI_Aint, _: &'static str) -> Result<Self> {
        Ok(Self(Value::integer(raw)))
    }
}

impl FromC<Narrow> for Attribute {
    unsafe fn from_c(raw: Narrow, _: &'static str) -> Result<Self> {
        Ok(Self(Value::integer(raw.0)))
    }
}

impl ToC<MPI_Aint> for Value {
    fn to_c(self) -> Result<MPI_Aint> {
        Ok(self.fortran)
    }
}

impl ToC<Narrow> for Value {
    fn to_c(self) -> Result<Narrow> {
        self.fortran.to_c()
    }
}

wrapping! {
    *mut MPI_Aint => AttributeOut;
    *mut Narrow => AttributeOut;
}
