//! Failures that no object's handler hears of.

use std::ffi::c_int;

use super::failure::checked;
use crate::api::kinds::{MPI_Errhandler, argument};
use crate::consts::{MPI_SUCCESS, MPI_T_ERR_INVALID, MPI_T_ERR_NOT_INITIALIZED};
use crate::errhandler::{Errhandler, codes};
use crate::error::Result;
use crate::object::Obj;
use crate::tool;

/// For a call that makes an object from nothing: the handler that it is given gets the null handle.
///
/// # Safety
/// `handler` is what the program gave for one.
pub unsafe fn checked_by(call: &'static str, handler: MPI_Errhandler, procedure: impl FnOnce() -> Result<()>) -> c_int {
    let Err(error) = procedure() else { return MPI_SUCCESS };
    // SAFETY: by the contract.
    match unsafe { argument::<_, Obj<Errhandler>>(handler, "errhandler") } {
        Ok(handler) => {
            let null = if let Errhandler::User(class, _) = *handler { class.null.address() } else { 0 };
            handler.invoke(call, null, &error);
            error.code()
        }
        // SAFETY: there is no target.
        Err(_) => unsafe { checked(call, 0, || Err(error)) },
    }
}

/// For the tool interface, which returns only codes of its own.
pub fn tool_call(needs_init: bool, procedure: impl FnOnce() -> Result<()>) -> c_int {
    if needs_init && !tool::is_initialized() {
        return MPI_T_ERR_NOT_INITIALIZED;
    }
    match procedure() {
        Ok(()) => MPI_SUCCESS,
        Err(error) if codes::describe(error.code()).is_some_and(|text| text.starts_with(b"MPI_T_")) => error.code(),
        Err(_) => MPI_T_ERR_INVALID,
    }
}
