//! Error handlers, classes and strings.

use super::prelude::*;
use crate::errhandler::{Errhandler, HandlerSlot, codes};

/// A handler for objects of type `T`.
pub(super) fn user_handler<T: Object>(
    function: Callback<impl Function<Pointer = HandleError> + 'static>,
) -> Obj<Errhandler> {
    let call = move |handle, mut code| {
        let mut handle = function.handle::<T>(handle);
        // SAFETY: the standard gives a handler these two pointers; the null ends the optional arguments.
        function.invoke(|handler| unsafe { handler(&mut handle, &mut code, std::ptr::null::<c_void>()) });
        code
    };
    Obj::new(Errhandler::User(T::class(), Box::new(call)))
}

/// The `call_errhandler` procedures, which succeed if the handler returns.
pub(super) fn call_handler(call: &str, slot: &HandlerSlot, handle: usize, code: i32) -> Result<()> {
    slot.get().invoke(call, handle, &Error::new(code, format_args!("the program raised error {code}")));
    Ok(())
}

#[doc(alias = "MPI_Errhandler_create")]
pub fn comm_create_errhandler(
    function: Callback<MPI_Comm_errhandler_function>,
    errhandler: Out<Obj<Errhandler>>,
) -> Result<()> {
    errhandler.set(user_handler::<Comm>(function))
}

#[doc(alias = "MPI_Errhandler_set")]
pub fn comm_set_errhandler(comm: Obj<Comm>, errhandler: Obj<Errhandler>) -> Result<()> {
    comm.handler.set::<Comm>(errhandler)
}

#[doc(alias = "MPI_Errhandler_get")]
pub fn comm_get_errhandler(comm: Obj<Comm>, errhandler: Out<Obj<Errhandler>>) -> Result<()> {
    errhandler.set(comm.handler.get())
}

pub fn comm_call_errhandler(comm: Obj<Comm>, errorcode: i32) -> Result<()> {
    call_handler("MPI_Comm_call_errhandler", &comm.handler, comm.address(), errorcode)
}

pub fn errhandler_free(errhandler: Freed<Errhandler>) -> Result<()> {
    errhandler.release()
}

fn unknown(code: i32) -> Error {
    error!(MPI_ERR_ARG, "errorcode = {code}: there is no such code")
}

pub fn error_class(errorcode: i32, errorclass: Out<i32>) -> Result<()> {
    errorclass.set(codes::class_of(errorcode).ok_or_else(|| unknown(errorcode))?)
}

pub fn error_string(errorcode: i32, string: TextOut, resultlen: Out<usize>) -> Result<()> {
    let text = codes::describe(errorcode).ok_or_else(|| unknown(errorcode))?;
    resultlen.set(string.set(text, MPI_MAX_ERROR_STRING as usize)?)
}

pub fn add_error_class(errorclass: Out<i32>) -> Result<()> {
    errorclass.required()?.set(codes::add(None)?)
}

pub fn add_error_code(errorclass: i32, errorcode: Out<i32>) -> Result<()> {
    errorcode.required()?.set(codes::add(Some(errorclass))?)
}

pub fn add_error_string(errorcode: i32, string: Text) -> Result<()> {
    ensure!(
        string.0.len() < MPI_MAX_ERROR_STRING as usize,
        MPI_ERR_ARG,
        "string: it is longer than MPI_MAX_ERROR_STRING"
    );
    codes::set_text(errorcode, Some(string.0)).map(drop)
}

pub fn remove_error_class(errorclass: i32) -> Result<()> {
    codes::remove(errorclass, true)
}

pub fn remove_error_code(errorcode: i32) -> Result<()> {
    codes::remove(errorcode, false)
}

pub fn remove_error_string(errorcode: i32) -> Result<()> {
    ensure!(codes::set_text(errorcode, None)?.is_some(), MPI_ERR_ARG, "errorcode = {errorcode}: it has no string");
    Ok(())
}
