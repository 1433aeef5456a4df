//! The Fortran interface: the generated entry points, and the conversions that they name.
//!
//! Each Fortran type is one more `FromC` or `ToC` of the kinds, so the procedures in `api` serve as they are,
//! and an array of handles is converted one element at a time, where it is used.

/// Conversions of kinds that only wrap another, which has them.
macro_rules! wrapping {
    ($($raw:ty => $kind:ty;)*) => {$(
        impl FromC<$raw> for $kind {
            unsafe fn from_c(raw: $raw, name: &'static str) -> Result<Self> {
                // SAFETY: by the contract.
                unsafe { FromC::from_c(raw, name) }.map(Self)
            }
        }
    )*};
}

mod addresses;
mod callbacks;
mod handles;
mod numbers;
mod text;
mod tools;

use std::ffi::c_int;
use std::fmt::Debug;

use crate::api::kinds::{FromC, argument};
use crate::error::Result;

/// One copy of each conversion serves all the calls that are not in a hurry.
#[inline(never)]
unsafe fn shared_argument<C: Copy + Debug, K: FromC<C>>(raw: C, name: &'static str) -> Result<K> {
    // SAFETY: by the caller's contract, which is that of `argument`.
    unsafe { argument(raw, name) }
}

/// `mpi_f08` may leave `ierror` out.
#[inline(always)]
unsafe fn report(ierror: *mut c_int, code: c_int) {
    // SAFETY: Fortran passes null or an integer.
    if let Some(ierror) = unsafe { ierror.as_mut() } {
        *ierror = code;
    }
}

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, unused, reason = "the code is generated")]
mod entries {
    use std::ffi::{c_char, c_int, c_void};
    use std::hint::black_box;

    use super::addresses::*;
    use super::callbacks::Subroutine;
    use super::handles::Integer;
    use super::numbers::*;
    use super::text::*;
    use super::tools::Definer;
    use super::{report, shared_argument};
    use crate::abi::failure::checked;
    use crate::abi::objectless::checked_by;
    use crate::api;
    use crate::api::kinds::*;
    use crate::api::plan::Collective;
    use crate::section::{Descriptor, Native, Standard};
    use crate::sys::lock;

    include!(concat!(env!("OUT_DIR"), "/fortran.rs"));
}
