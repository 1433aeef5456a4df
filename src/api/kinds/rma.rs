//! The kinds that only windows use.
#![expect(non_camel_case_types, reason = "cbindgen prints these names")]

use std::ffi::c_int;

use super::callbacks::functions;
use super::{CopyAttribute, DeleteAttribute, FromC, Handle, HandleError, MPI_Aint, ToC};
use crate::consts::*;
use crate::error::Result;
use crate::rma::LockKind;

pub type MPI_Win = Handle<crate::rma::Win>;

functions! {
    MPI_Win_copy_attr_function = CopyAttribute;
    MPI_Win_delete_attr_function = DeleteAttribute;
    MPI_Win_errhandler_function = HandleError;
}

/// A displacement unit that is given back.
pub struct Unit(pub isize);

impl ToC<c_int> for Unit {
    fn to_c(self) -> Result<c_int> {
        (self.0 as usize).to_c()
    }
}

impl ToC<MPI_Aint> for Unit {
    fn to_c(self) -> Result<MPI_Aint> {
        Ok(self.0)
    }
}

impl FromC<c_int> for LockKind {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        match raw {
            MPI_LOCK_SHARED => Ok(Self::Shared),
            MPI_LOCK_EXCLUSIVE => Ok(Self::Exclusive),
            _ => Err(error!(MPI_ERR_LOCKTYPE, "it must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE")),
        }
    }
}

/// The `MPI_MODE_` promises of a synchronising call.
#[derive(Clone, Copy)]
pub struct Assertions(c_int);

impl FromC<c_int> for Assertions {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        let known = MPI_MODE_NOCHECK | MPI_MODE_NOPRECEDE | MPI_MODE_NOPUT | MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED;
        ensure!(raw & !known == 0, MPI_ERR_ASSERT, "it is no combination of the MPI_MODE_ values for windows");
        Ok(Self(raw))
    }
}

impl Assertions {
    #[inline(always)]
    pub fn has(self, mode: c_int) -> bool {
        self.0 & mode != 0
    }
}
