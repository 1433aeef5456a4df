//! Handles as integers, for Fortran and for storing.

use super::prelude::*;
use crate::object::from_fortran;

pub(super) fn to_integer<T: Object>(handle: Handle<T>) -> i32 {
    // SAFETY: the program vouches that it is a handle.
    unsafe { Obj::<T>::fortran_of(handle.address()) }
}

pub(super) fn from_integer<T: Object>(index: i32) -> Handle<T> {
    Handle::new(from_fortran::<T>(index))
}

#[doc(alias = "MPI_Comm_toint")]
pub fn comm_c2f(comm: MPI_Comm) -> MPI_Fint {
    to_integer(comm)
}

#[doc(alias = "MPI_Comm_fromint")]
pub fn comm_f2c(comm: MPI_Fint) -> MPI_Comm {
    from_integer(comm)
}

#[doc(alias = "MPI_Type_toint")]
pub fn type_c2f(datatype: MPI_Datatype) -> MPI_Fint {
    to_integer(datatype)
}

#[doc(alias = "MPI_Type_fromint")]
pub fn type_f2c(datatype: MPI_Fint) -> MPI_Datatype {
    from_integer(datatype)
}

#[doc(alias = "MPI_Errhandler_toint")]
pub fn errhandler_c2f(errhandler: MPI_Errhandler) -> MPI_Fint {
    to_integer(errhandler)
}

#[doc(alias = "MPI_Errhandler_fromint")]
pub fn errhandler_f2c(errhandler: MPI_Fint) -> MPI_Errhandler {
    from_integer(errhandler)
}

#[doc(alias = "MPI_Group_toint")]
pub fn group_c2f(group: MPI_Group) -> MPI_Fint {
    to_integer(group)
}

#[doc(alias = "MPI_Group_fromint")]
pub fn group_f2c(group: MPI_Fint) -> MPI_Group {
    from_integer(group)
}

#[doc(alias = "MPI_Info_toint")]
pub fn info_c2f(info: MPI_Info) -> MPI_Fint {
    to_integer(info)
}

#[doc(alias = "MPI_Info_fromint")]
pub fn info_f2c(info: MPI_Fint) -> MPI_Info {
    from_integer(info)
}

#[doc(alias = "MPI_Message_toint")]
pub fn message_c2f(message: MPI_Message) -> MPI_Fint {
    to_integer(message)
}

#[doc(alias = "MPI_Message_fromint")]
pub fn message_f2c(message: MPI_Fint) -> MPI_Message {
    from_integer(message)
}

#[doc(alias = "MPI_Op_toint")]
pub fn op_c2f(op: MPI_Op) -> MPI_Fint {
    to_integer(op)
}

#[doc(alias = "MPI_Op_fromint")]
pub fn op_f2c(op: MPI_Fint) -> MPI_Op {
    from_integer(op)
}

#[doc(alias = "MPI_Request_toint")]
pub fn request_c2f(request: MPI_Request) -> MPI_Fint {
    to_integer(request)
}

#[doc(alias = "MPI_Request_fromint")]
pub fn request_f2c(request: MPI_Fint) -> MPI_Request {
    from_integer(request)
}

#[doc(alias = "MPI_Session_toint")]
pub fn session_c2f(session: MPI_Session) -> MPI_Fint {
    to_integer(session)
}

#[doc(alias = "MPI_Session_fromint")]
pub fn session_f2c(session: MPI_Fint) -> MPI_Session {
    from_integer(session)
}
