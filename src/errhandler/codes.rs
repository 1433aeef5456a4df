//! Error classes and codes with their texts: the standard's, and those that the program adds.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::consts::*;
use crate::error::Result;
use crate::sys::lock::Guarded;

macro_rules! classes {
    ($($class:ident $text:literal)*) => {
        fn predefined(code: i32) -> Option<&'static str> {
            match code {
                $($class => Some(concat!(stringify!($class), ": ", $text)),)*
                _ => None,
            }
        }
    };
}

classes! {
    MPI_SUCCESS "no error"
    MPI_ERR_BUFFER "invalid buffer pointer"
    MPI_ERR_COUNT "invalid count"
    MPI_ERR_TYPE "invalid datatype"
    MPI_ERR_TAG "invalid tag"
    MPI_ERR_COMM "invalid communicator"
    MPI_ERR_RANK "invalid rank"
    MPI_ERR_REQUEST "invalid request"
    MPI_ERR_ROOT "invalid root"
    MPI_ERR_GROUP "invalid group"
    MPI_ERR_OP "invalid operation"
    MPI_ERR_TOPOLOGY "invalid topology"
    MPI_ERR_DIMS "invalid dimensions"
    MPI_ERR_ARG "invalid argument"
    MPI_ERR_UNKNOWN "unknown error"
    MPI_ERR_TRUNCATE "message truncated"
    MPI_ERR_OTHER "an error that has no class of its own"
    MPI_ERR_INTERN "internal error"
    MPI_ERR_IN_STATUS "the statuses hold the errors"
    MPI_ERR_PENDING "the request is still pending"
    MPI_ERR_ACCESS "permission denied"
    MPI_ERR_AMODE "invalid access mode"
    MPI_ERR_ASSERT "invalid assertion"
    MPI_ERR_BAD_FILE "invalid file name"
    MPI_ERR_BASE "invalid base address"
    MPI_ERR_CONVERSION "a data conversion function failed"
    MPI_ERR_DISP "invalid displacement"
    MPI_ERR_DUP_DATAREP "the data representation is already registered"
    MPI_ERR_FILE_EXISTS "the file exists"
    MPI_ERR_FILE_IN_USE "the file is in use"
    MPI_ERR_FILE "invalid file handle"
    MPI_ERR_INFO_KEY "invalid info key"
    MPI_ERR_INFO_NOKEY "no such info key"
    MPI_ERR_INFO_VALUE "invalid info value"
    MPI_ERR_INFO "invalid info object"
    MPI_ERR_IO "input or output failed"
    MPI_ERR_KEYVAL "invalid attribute key"
    MPI_ERR_LOCKTYPE "invalid lock type"
    MPI_ERR_NAME "no such service name"
    MPI_ERR_NO_MEM "out of memory"
    MPI_ERR_NOT_SAME "the processes gave different arguments"
    MPI_ERR_NO_SPACE "no space is left"
    MPI_ERR_NO_SUCH_FILE "no such file"
    MPI_ERR_PORT "invalid port name"
    MPI_ERR_QUOTA "the quota is used up"
    MPI_ERR_READ_ONLY "the file is read-only"
    MPI_ERR_RMA_CONFLICT "conflicting accesses to a window"
    MPI_ERR_RMA_SYNC "one-sided calls are wrongly synchronised"
    MPI_ERR_SERVICE "the service name is not published"
    MPI_ERR_SIZE "invalid size"
    MPI_ERR_SPAWN "processes could not be started"
    MPI_ERR_UNSUPPORTED_DATAREP "unsupported data representation"
    MPI_ERR_UNSUPPORTED_OPERATION "unsupported operation"
    MPI_ERR_WIN "invalid window"
    MPI_T_ERR_MEMORY "out of memory"
    MPI_T_ERR_NOT_INITIALIZED "the tool interface is not initialised"
    MPI_T_ERR_CANNOT_INIT "the tool interface cannot be initialised"
    MPI_T_ERR_INVALID_INDEX "invalid index"
    MPI_T_ERR_INVALID_ITEM "invalid item"
    MPI_T_ERR_INVALID_HANDLE "invalid handle"
    MPI_T_ERR_OUT_OF_HANDLES "no handles are left"
    MPI_T_ERR_OUT_OF_SESSIONS "no sessions are left"
    MPI_T_ERR_INVALID_SESSION "invalid session"
    MPI_T_ERR_CVAR_SET_NOT_NOW "the variable cannot be set now"
    MPI_T_ERR_CVAR_SET_NEVER "the variable cannot be set"
    MPI_T_ERR_PVAR_NO_STARTSTOP "the variable cannot be started or stopped"
    MPI_T_ERR_PVAR_NO_WRITE "the variable cannot be written or reset"
    MPI_T_ERR_PVAR_NO_ATOMIC "the variable cannot be read and reset at once"
    MPI_ERR_RMA_RANGE "the access is outside the window"
    MPI_ERR_RMA_ATTACH "the memory cannot be attached"
    MPI_ERR_RMA_FLAVOR "the window is of the wrong kind"
    MPI_ERR_RMA_SHARED "the memory cannot be shared"
    MPI_T_ERR_INVALID "invalid use of the tool interface"
    MPI_T_ERR_INVALID_NAME "no such name"
    MPI_ERR_PROC_ABORTED "a peer has aborted"
    MPI_ERR_PROC_FAILED "a peer has failed"
    MPI_ERR_PROC_FAILED_PENDING "a possible sender has failed"
    MPI_ERR_REVOKED "the communicator is revoked"
    MPI_ERR_SESSION "invalid session"
    MPI_ERR_VALUE_TOO_LARGE "the value is too large to store"
    MPI_ERR_ERRHANDLER "invalid error handler"
    MPI_T_ERR_NOT_ACCESSIBLE "the item cannot be reached now"
    MPI_T_ERR_NOT_SUPPORTED "unsupported request"
    MPI_ERR_ABI "a fault in the use of the ABI"
    MPI_ERR_LASTCODE "the last predefined error code"
}

struct Added {
    class: i32,
    text: Option<Vec<u8>>,
}

static ADDED: Guarded<RefCell<BTreeMap<i32, Added>>> = Guarded::new(RefCell::new(BTreeMap::new()));

/// The highest class: the value of the attribute `MPI_LASTUSEDCODE`.
pub static LAST_USED: Guarded<Cell<i32>> = Guarded::new(Cell::new(MPI_ERR_LASTCODE));

pub fn class_of(code: i32) -> Option<i32> {
    if (0..=MPI_ERR_LASTCODE).contains(&code) { Some(code) } else { ADDED.borrow().get(&code).map(|added| added.class) }
}

pub fn describe(code: i32) -> Option<Vec<u8>> {
    let added = || ADDED.borrow().get(&code).and_then(|added| added.text.clone()).unwrap_or_default();
    class_of(code).map(|_| predefined(code).map_or_else(added, Into::into))
}

/// A new code of that class, or a new class.
pub fn add(class: Option<i32>) -> Result<i32> {
    if let Some(class) = class {
        ensure!(class_of(class) == Some(class), MPI_ERR_ARG, "errorclass = {class}: there is no such class");
    }
    let mut added = ADDED.borrow_mut();
    let code = added.last_key_value().map_or(MPI_ERR_LASTCODE, |(last, _)| *last) + 1;
    added.insert(code, Added { class: class.unwrap_or(code), text: None });
    if class.is_none() {
        LAST_USED.set(code);
    }
    Ok(code)
}

/// Returns the text that it had.
pub fn set_text(code: i32, text: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
    match ADDED.borrow_mut().get_mut(&code) {
        Some(added) => Ok(std::mem::replace(&mut added.text, text)),
        None => Err(error!(MPI_ERR_ARG, "errorcode = {code}: the program has added no such code")),
    }
}

pub fn remove(code: i32, is_class: bool) -> Result<()> {
    let mut added = ADDED.borrow_mut();
    let entry = added.get(&code).filter(|entry| (entry.class == code) == is_class);
    let Some(entry) = entry else {
        return Err(error!(MPI_ERR_ARG, "the program has added no {} {code}", if is_class { "class" } else { "code" }));
    };
    ensure!(entry.text.is_none(), MPI_ERR_ARG, "error {code} still has its string");
    let members = added.values().filter(|entry| entry.class == code).count();
    ensure!(members <= 1, MPI_ERR_ARG, "error class {code} still has codes");
    added.remove(&code);
    LAST_USED.set(added.values().map(|entry| entry.class).fold(MPI_ERR_LASTCODE, i32::max));
    Ok(())
}
