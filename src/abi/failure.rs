//! Turns a procedure's error into a call of the right handler, and a code.

use std::ffi::c_int;

use crate::comm::Comm;
use crate::consts::{MPI_COMM_SELF, MPI_COMM_WORLD, MPI_FILE_NULL, MPI_SUCCESS};
use crate::errhandler::Errhandler;
use crate::error::{Error, Result};
use crate::io::{self, File};
use crate::object::{AnyObj, Obj};

/// `target` is the call's communicator, window, file or session, or zero.
///
/// # Safety
/// `target` is zero or a handle that the program gave.
#[inline(always)]
pub unsafe fn checked(call: &'static str, target: usize, procedure: impl FnOnce() -> Result<()>) -> c_int {
    match procedure() {
        Ok(()) => MPI_SUCCESS,
        // SAFETY: by the contract.
        Err(error) => unsafe { raise(call, target, error) },
    }
}

#[cold]
#[inline(never)]
unsafe fn raise(call: &str, target: usize, error: Error) -> c_int {
    // SAFETY: by the caller's contract.
    let object = error.owner().cloned().or_else(|| unsafe { AnyObj::from_address(target) });
    if is_about_files(call) && object.clone().and_then(AnyObj::downcast::<File>).is_none() {
        return io::default_handler().get().invoke(call, MPI_FILE_NULL.address(), &error);
    }
    match object.and_then(handler_of).or_else(default_handler) {
        Some((handler, object)) => handler.invoke(call, object.address(), &error),
        None => Errhandler::Fatal.invoke(call, 0, &error),
    }
}

/// When such a call has no open file, its errors go to the handler of `MPI_FILE_NULL`.
fn is_about_files(call: &str) -> bool {
    call.starts_with("MPI_File_") && call != "MPI_File_create_errhandler" || call.starts_with("MPI_Register_datarep")
}

fn handler_of(object: AnyObj) -> Option<(Obj<Errhandler>, AnyObj)> {
    Some((object.handler()?.downcast()?, object))
}

/// MPI 4 sends errors with no object to `MPI_COMM_SELF`, and MPI 3 sent them to `MPI_COMM_WORLD`.
/// A program of either age gets the handler that it set.
fn default_handler() -> Option<(Obj<Errhandler>, AnyObj)> {
    let [own, world] = [&MPI_COMM_SELF, &MPI_COMM_WORLD].map(|comm| handler_of(comm.get::<Comm>()?.any().clone()));
    own.filter(|(handler, _)| !matches!(**handler, Errhandler::Fatal)).or(world)
}
