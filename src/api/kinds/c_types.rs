//! The header's types, under their names there.
#![expect(non_camel_case_types, reason = "cbindgen prints these names")]

use std::fmt;
use std::marker::PhantomData;

pub type MPI_Aint = isize;
pub type MPI_Count = i64;
pub type MPI_Offset = i64;
pub type MPI_Fint = i32;
pub type MPI_Status = crate::engine::Status;
pub type MPI_F08_status = [MPI_Fint; crate::consts::MPI_F_STATUS_SIZE as usize];

pub type MPI_Comm = Handle<crate::comm::Comm>;
pub type MPI_Datatype = Handle<crate::datatype::Datatype>;
pub type MPI_Errhandler = Handle<crate::errhandler::Errhandler>;
pub type MPI_Group = Handle<crate::group::Group>;
pub type MPI_Info = Handle<crate::info::Info>;
pub type MPI_Message = Handle<crate::engine::Message>;
pub type MPI_Op = Handle<crate::op::Op>;
pub type MPI_Request = Handle<crate::engine::Request>;
pub type MPI_Session = Handle<crate::session::Session>;

/// A handle as the program gave it, not yet checked.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<T>);

impl<T> Handle<T> {
    #[inline(always)]
    pub fn new(address: usize) -> Self {
        Self(address, PhantomData)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match crate::consts::PREDEFINED.iter().find(|entry| entry.storage.address() == self.0) {
            Some(entry) => formatter.write_str(entry.name),
            None => write!(formatter, "{:#x}", self.0),
        }
    }
}
