//! The kinds that only files use.
#![expect(non_camel_case_types, reason = "cbindgen prints these names")]

use std::ffi::{c_int, c_void};

use super::callbacks::functions;
use super::{Callback, FromC, Function, Handle, HandleError, Language, MPI_Aint, MPI_Count, MPI_Offset, references};
use crate::buffer::pieces;
use crate::datatype::Datatype;
use crate::error::Result;
use crate::io::{Conversion, File};

pub type MPI_File = Handle<File>;

type Convert<N> = unsafe extern "C" fn(usize, usize, N, *mut u8, MPI_Offset, *mut c_void) -> c_int;

functions! {
    MPI_File_errhandler_function = HandleError;
    MPI_Datarep_extent_function = unsafe extern "C" fn(usize, *mut MPI_Aint, *mut c_void) -> c_int;
    MPI_Datarep_conversion_function = Convert<c_int>;
    MPI_Datarep_conversion_function_c = Convert<MPI_Count>;
}

/// A data representation's conversion function, or `MPI_CONVERSION_FN_NULL`.
pub struct Converter(Option<Box<dyn FnOnce(*mut c_void) -> Conversion>>);

impl Converter {
    /// A function whose count is an `N` gets at most `most` items a call.
    pub fn new<F, N>(function: Option<Callback<F>>, most: usize) -> Self
    where
        F: Function<Pointer = Convert<N>> + 'static,
        N: TryFrom<usize>,
    {
        let Some(function) = function else { return Self(None) };
        Self(Some(Box::new(move |state| {
            Box::new(move |data, items, stored, size_of_items| {
                for piece in pieces(items, most) {
                    let Ok(mut count) = N::try_from(piece.len()) else {
                        unreachable!("a piece is at most `most` long")
                    };
                    let skipped = if piece.start == 0 { 0 } else { size_of_items(piece.start)? };
                    let (user, stored, mut position) = (data.address, stored.wrapping_add(skipped), piece.start as i64);
                    let (mut datatype, mut state) = (function.handle::<Datatype>(data.datatype.address()), state);
                    // SAFETY: both sides hold those items.
                    let code = unsafe {
                        match function.1 {
                            Language::C => {
                                function.invoke(|convert| convert(user, datatype, count, stored, position, state))
                            }
                            _ => function.invoke_fortran(references![
                                *(user as *mut u8),
                                datatype,
                                count,
                                *stored,
                                position,
                                state
                            ]),
                        }
                    };
                    ensure!(code == 0, MPI_ERR_CONVERSION, "the conversion function returned {code}");
                }
                Ok(())
            })
        })))
    }

    pub fn with_state(self, state: *mut c_void) -> Option<Conversion> {
        self.0.map(|bind| bind(state))
    }
}

impl FromC<*mut MPI_Datarep_conversion_function> for Converter {
    unsafe fn from_c(raw: *mut MPI_Datarep_conversion_function, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        Ok(Self::new(unsafe { Option::<Callback<_>>::from_c(raw, name) }?, c_int::MAX as usize))
    }
}

impl FromC<*mut MPI_Datarep_conversion_function_c> for Converter {
    unsafe fn from_c(raw: *mut MPI_Datarep_conversion_function_c, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        Ok(Self::new(unsafe { Option::<Callback<_>>::from_c(raw, name) }?, isize::MAX as usize))
    }
}

impl Callback<MPI_Datarep_extent_function> {
    /// The size in the file of the named datatype `handle`.
    pub fn extent(&self, handle: usize, mut state: *mut c_void) -> Result<usize> {
        let (mut handle, mut extent) = (self.handle::<Datatype>(handle), 0);
        // SAFETY: these are the arguments that the standard gives it.
        let code = unsafe {
            match self.1 {
                Language::C => self.invoke(|measure| measure(handle, &mut extent, state)),
                _ => self.invoke_fortran(references![handle, extent, state]),
            }
        };
        ensure!(code == 0, MPI_ERR_CONVERSION, "the extent function returned {code}");
        let undefined = extent == crate::consts::MPI_UNDEFINED as isize;
        ensure!(!undefined, MPI_ERR_VALUE_TOO_LARGE, "the extent function gave MPI_UNDEFINED");
        ensure!(extent > 0, MPI_ERR_CONVERSION, "the extent function gave {extent} bytes");
        Ok(extent as usize)
    }
}
