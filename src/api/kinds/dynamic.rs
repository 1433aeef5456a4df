//! The arguments of spawned programs.

use std::ffi::c_char;

use super::{Array, FromC, Text};
use crate::error::Result;

/// Strings up to a null pointer. `MPI_ARGV_NULL` is none.
pub struct Argv(pub Vec<Text>);

impl FromC<*mut *mut c_char> for Argv {
    unsafe fn from_c(raw: *mut *mut c_char, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe {
            let words =
                (0..).take_while(|_| !raw.is_null()).map(|at| raw.add(at).read()).take_while(|it| !it.is_null());
            words.map(|word| Text::from_c(word.cast_const(), name)).collect::<Result<_>>().map(Self)
        }
    }
}

/// An [`Argv`] for each program, or `MPI_ARGVS_NULL`.
pub struct Argvs(pub Array<Argv>);

impl FromC<*mut *mut *mut c_char> for Argvs {
    unsafe fn from_c(raw: *mut *mut *mut c_char, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { FromC::from_c(raw.cast_const(), name) }.map(Self)
    }
}

impl Argvs {
    pub fn at(&self, program: usize) -> Result<Argv> {
        if self.0.address() == 0 { Ok(Argv(Vec::new())) } else { self.0.at(program) }
    }
}
