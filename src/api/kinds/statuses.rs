//! Statuses.

use super::{FromC, MPI_F08_status, MPI_Status};
use crate::engine::Status;
use crate::error::Result;
use crate::object::Storage;

/// A status or an array of them to fill, or `MPI_STATUS_IGNORE`.
#[derive(Clone, Copy)]
pub struct StatusOut(*mut Status);

impl FromC<*mut MPI_Status> for StatusOut {
    #[inline(always)]
    unsafe fn from_c(raw: *mut MPI_Status, _: &'static str) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl StatusOut {
    #[inline(always)]
    pub fn at(self, index: usize) -> Self {
        if self.0.is_null() { self } else { Self(self.0.wrapping_add(index)) }
    }

    /// Changes it in place, unless it is ignored.
    #[inline(always)]
    pub fn update(self, change: impl FnOnce(&mut Status)) {
        // SAFETY: the program vouches for it.
        if let Some(status) = unsafe { self.0.as_mut() } {
            change(status);
        }
    }

    /// Sets all but the error, which the standard leaves to the calls that complete several requests.
    #[inline(always)]
    pub fn set(self, value: Status) {
        self.update(|status| {
            (status.source, status.tag) = (value.source, value.tag);
            (status.cancelled, status.bytes) = (value.cancelled, value.bytes);
        });
    }

    /// Sets it from an operation's outcome, and passes on the result.
    #[inline(always)]
    pub fn report(self, (status, result): (Status, Result<()>)) -> Result<()> {
        self.set(status);
        result
    }

    /// What a null or inactive request gives.
    #[inline(always)]
    pub fn set_empty(self) {
        self.update(|status| *status = Status::EMPTY);
    }

    pub fn required(self) -> Result<Self> {
        ensure!(!self.0.is_null(), MPI_ERR_ARG, "status = MPI_STATUS_IGNORE: a real status is needed");
        Ok(self)
    }
}

impl FromC<*const MPI_Status> for Status {
    unsafe fn from_c(raw: *const MPI_Status, _: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { raw.as_ref() }.copied().ok_or_else(|| error!(MPI_ERR_ARG, "a real status is needed"))
    }
}

/// Fortran's two `IGNORE` values are the addresses of these. A Fortran program's own copies take their place.
#[unsafe(export_name = "mpi_fortran_status_ignore_")]
pub static FORTRAN_STATUS_IGNORE: Storage<24> = Storage::new();
#[unsafe(export_name = "mpi_fortran_statuses_ignore_")]
pub static FORTRAN_STATUSES_IGNORE: Storage<24> = Storage::new();

/// The bytes of a status, as integers.
pub struct FortranStatus(pub MPI_F08_status);

impl FortranStatus {
    pub fn is_ignore(address: usize) -> bool {
        [&FORTRAN_STATUS_IGNORE, &FORTRAN_STATUSES_IGNORE].iter().any(|sentinel| sentinel.address() == address)
    }
}

impl From<Status> for FortranStatus {
    fn from(status: Status) -> Self {
        // SAFETY: both are integers without padding.
        Self(unsafe { std::mem::transmute::<Status, MPI_F08_status>(status) })
    }
}

impl From<FortranStatus> for Status {
    fn from(words: FortranStatus) -> Self {
        // SAFETY: as above.
        unsafe { std::mem::transmute::<MPI_F08_status, Self>(words.0) }
    }
}
