//! Subroutines that programs pass, and the predefined ones. The generator gives those their other names.

use std::ffi::{CStr, c_int};
use std::fmt;

use crate::api::kinds::*;
use crate::consts::MPI_SUCCESS;
use crate::error::Result;

pub struct Subroutine<F>(pub *mut F, pub Language);

impl<F> Clone for Subroutine<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Subroutine<F> {}

impl<F> fmt::Debug for Subroutine<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<F> FromC<Subroutine<F>> for Callback<F> {
    unsafe fn from_c(raw: Subroutine<F>, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        let mut callback = unsafe { Self::from_c(raw.0, name) }?;
        callback.1 = raw.1;
        Ok(callback)
    }
}

impl<F> FromC<Subroutine<F>> for Option<Callback<F>> {
    unsafe fn from_c(raw: Subroutine<F>, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        (!is_null(raw.0 as usize)).then(|| unsafe { Callback::from_c(raw, name) }).transpose()
    }
}

macro_rules! counted {
    ($($function:ty => $kind:ty, $most:expr;)*) => {$(
        impl FromC<Subroutine<$function>> for $kind {
            unsafe fn from_c(raw: Subroutine<$function>, name: &'static str) -> Result<Self> {
                // SAFETY: by the contract.
                Ok(Self::new::<$function, _>(unsafe { FromC::from_c(raw, name) }?, $most as usize))
            }
        }
    )*};
}

counted! {
    MPI_User_function => Operator, c_int::MAX;
    MPI_User_function_c => Operator, isize::MAX;
    MPI_Datarep_conversion_function => Converter, c_int::MAX;
    MPI_Datarep_conversion_function_c => Converter, isize::MAX;
}

/// Whether it is `MPI_CONVERSION_FN_NULL`. A program that is not position-independent has its own address for each name.
fn is_null(subroutine: usize) -> bool {
    const NAMES: [&CStr; 3] =
        [c"mpi_conversion_fn_null_", c"mpi_conversion_fn_null_c_", c"__mpi_f08_callbacks_MOD_mpi_conversion_fn_null"];
    // SAFETY: the name is a C string.
    let has_name = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as usize == subroutine;
    subroutine == mpi_conversion_fn_null_ as *const () as usize || NAMES.into_iter().any(has_name)
}

type Unread = *const c_int;

/// It is never called.
#[unsafe(no_mangle)]
extern "C" fn mpi_conversion_fn_null_() {
    unreachable!("MPI_CONVERSION_FN_NULL was called");
}

#[unsafe(no_mangle)]
extern "C" fn mpi_null_copy_fn_(
    _: Unread,
    _: Unread,
    _: Unread,
    _: Unread,
    _: Unread,
    flag: &mut c_int,
    code: &mut c_int,
) {
    (*flag, *code) = (0, MPI_SUCCESS);
}

macro_rules! dup {
    ($($name:ident: $value:ty),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(_: Unread, _: Unread, _: Unread, value: &$value, copy: &mut $value, flag: &mut c_int, code: &mut c_int) {
            (*copy, *flag, *code) = (*value, 1, MPI_SUCCESS);
        }
    )*};
}

dup!(mpi_dup_fn_: c_int, mpi_comm_dup_fn_: MPI_Aint);

#[unsafe(no_mangle)]
extern "C" fn mpi_null_delete_fn_(_: Unread, _: Unread, _: Unread, _: Unread, code: &mut c_int) {
    *code = MPI_SUCCESS;
}
