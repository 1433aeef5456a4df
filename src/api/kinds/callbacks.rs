//! The program's functions. They run without the library's lock, and may call MPI.
#![expect(non_camel_case_types, reason = "cbindgen prints these names")]

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::rc::Rc;

use super::{FromC, MPI_Count, MPI_Status};
use crate::consts::{MPI_DUP_FN, STANDARD_ABI};
use crate::datatype::Datatype;
use crate::error::Result;
use crate::object::{Obj, Object};
use crate::op::UserFunction;
use crate::sys::lock;

/// One of the header's function types, which Rust has no way to name except by pointer.
pub trait Function {
    type Pointer: Copy;
}

macro_rules! functions {
    ($($($name:ident)|+ = $pointer:ty;)*) => {$($(
        pub enum $name {}

        impl $crate::api::kinds::Function for $name {
            type Pointer = $pointer;
        }
    )+)*};
}

pub(super) use functions;

pub type CopyAttribute = unsafe extern "C" fn(usize, c_int, *mut c_void, usize, *mut usize, *mut c_int) -> c_int;
pub type DeleteAttribute = unsafe extern "C" fn(usize, c_int, usize, *mut c_void) -> c_int;
pub type HandleError = unsafe extern "C" fn(*mut usize, *mut c_int, ...);
type Reduce<N> = unsafe extern "C" fn(*const u8, *mut u8, *mut N, *mut usize);

functions! {
    MPI_Comm_copy_attr_function | MPI_Type_copy_attr_function = CopyAttribute;
    MPI_Comm_delete_attr_function | MPI_Type_delete_attr_function = DeleteAttribute;
    MPI_Comm_errhandler_function | MPI_Session_errhandler_function = HandleError;
    MPI_User_function = Reduce<c_int>;
    MPI_User_function_c = Reduce<MPI_Count>;
    MPI_Grequest_query_function = unsafe extern "C" fn(*mut c_void, *mut MPI_Status) -> c_int;
    MPI_Grequest_free_function = unsafe extern "C" fn(*mut c_void) -> c_int;
    MPI_Grequest_cancel_function = unsafe extern "C" fn(*mut c_void, c_int) -> c_int;
}

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "standard-abi", expect(dead_code, reason = "it has no Fortran"))]
pub enum Language {
    C,
    Fortran,
    /// MPI-1's calls, whose attributes are default integers.
    OldFortran,
}

/// A function of the type `F`. As an `Option`, it may be null.
pub struct Callback<F>(*mut F, pub Language);

impl<F> Callback<F> {
    /// What to give it for the `T` at `address`. Fortran reads the low half, which comes first.
    pub fn handle<T: Object>(&self, address: usize) -> usize {
        const { assert!(cfg!(target_endian = "little")) };
        // SAFETY: the library has checked that it is a handle.
        if self.1 == Language::C { address } else { unsafe { Obj::<T>::fortran_of(address) as usize } }
    }

    /// Calls a Fortran subroutine with these arguments and an `ierror`, which it returns.
    ///
    /// # Safety
    /// They must be what the standard gives it.
    pub unsafe fn invoke_fortran(&self, arguments: &[*mut c_void]) -> c_int {
        type P = *mut c_void;
        let mut ierror = 0;
        // A subroutine ignores the arguments past its own.
        let [a, b, c, d, e, f, g] = std::array::from_fn(|at| *arguments.get(at).unwrap_or(&(&raw mut ierror).cast()));
        // SAFETY: by the contract.
        lock::unlocked(|| unsafe {
            transmute::<*mut F, extern "C" fn(P, P, P, P, P, P, P)>(self.0)(a, b, c, d, e, f, g)
        });
        ierror
    }
}

/// The arguments of a Fortran subroutine.
macro_rules! references {
    ($($place:expr),*) => { &[$((&raw mut $place).cast()),*] };
}

pub(crate) use references;

impl<F: Function> Callback<F> {
    /// Gives `call` the function, with the lock released.
    pub fn invoke<R>(&self, call: impl FnOnce(F::Pointer) -> R) -> R {
        // SAFETY: the program passed a function of this type, and it is not null.
        let pointer = unsafe { std::mem::transmute_copy(&self.0) };
        lock::unlocked(|| call(pointer))
    }
}

impl<F> FromC<*mut F> for Option<Callback<F>> {
    unsafe fn from_c(raw: *mut F, _: &'static str) -> Result<Self> {
        unsafe extern "C" {
            fn OMPI_C_MPI_DUP_FN();
        }
        let raw = if STANDARD_ABI && raw as usize == MPI_DUP_FN { OMPI_C_MPI_DUP_FN as *mut F } else { raw };
        Ok((!raw.is_null()).then_some(Callback(raw, Language::C)))
    }
}

impl<F> FromC<*mut F> for Callback<F> {
    unsafe fn from_c(raw: *mut F, _: &'static str) -> Result<Self> {
        ensure!(!raw.is_null(), MPI_ERR_ARG, "a function is needed");
        Ok(Self(raw, Language::C))
    }
}

/// The function of a user's reduction operation.
pub struct Operator(pub UserFunction);

impl Operator {
    /// A function whose count is an `N` gets at most `most` elements a call.
    pub fn new<F: Function<Pointer = Reduce<N>> + 'static, N: TryFrom<usize>>(
        function: Callback<F>,
        most: usize,
    ) -> Self {
        Self::in_pieces(most, move |input, inout, mut len, datatype| {
            let mut handle = function.handle::<Datatype>(datatype.address());
            // SAFETY: both arrays have `len` elements from there.
            function.invoke(|reduce| unsafe { reduce(input, inout, &mut len, &mut handle) });
        })
    }

    pub fn in_pieces<N: TryFrom<usize>>(
        most: usize,
        reduce: impl Fn(*const u8, *mut u8, N, &Obj<Datatype>) + 'static,
    ) -> Self {
        Self(Rc::new(move |input, inout, count, datatype| {
            for piece in crate::buffer::pieces(count, most) {
                let Ok(len) = N::try_from(piece.len()) else { unreachable!("a piece is at most `most` long") };
                let shift = piece.start as isize * datatype.extent();
                reduce(input.wrapping_offset(shift), inout.wrapping_offset(shift), len, datatype);
            }
        }))
    }
}

impl FromC<*mut MPI_User_function> for Operator {
    unsafe fn from_c(raw: *mut MPI_User_function, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        Ok(Self::new(unsafe { Callback::from_c(raw, name) }?, c_int::MAX as usize))
    }
}

impl FromC<*mut MPI_User_function_c> for Operator {
    unsafe fn from_c(raw: *mut MPI_User_function_c, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        Ok(Self::new(unsafe { Callback::from_c(raw, name) }?, isize::MAX as usize))
    }
}
