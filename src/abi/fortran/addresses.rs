//! Buffers, and the variables whose addresses stand for C's special pointers.

use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::atomic::AtomicU8;

use crate::api::kinds::{FortranStatus, FromC, MPI_Status, PointerOut, ToC};
use crate::consts::{MPI_BUFFER_AUTOMATIC, MPI_IN_PLACE, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY};
use crate::error::Result;
use crate::section::Section;

/// The program's own common block takes its place, and must be of the same size.
#[repr(transparent)]
pub struct Sentinel<const SIZE: usize>([AtomicU8; SIZE]);

impl<const SIZE: usize> Sentinel<SIZE> {
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }
}

macro_rules! sentinels {
    ($($name:ident: $size:literal = $symbol:literal;)*) => {$(
        #[unsafe(export_name = $symbol)]
        pub static $name: Sentinel<$size> = Sentinel([const { AtomicU8::new(0) }; $size]);
    )*};
}

sentinels! {
    BOTTOM: 4 = "mpi_fortran_bottom_";
    IN_PLACE: 4 = "mpi_fortran_in_place_";
    BUFFER_AUTOMATIC: 4 = "mpi_fortran_buffer_automatic_";
    ARGV_NULL: 1 = "mpi_fortran_argv_null_";
    ARGVS_NULL: 1 = "mpi_fortran_argvs_null_";
    ERRCODES_IGNORE: 4 = "mpi_fortran_errcodes_ignore_";
    UNWEIGHTED: 4 = "mpi_fortran_unweighted_";
    WEIGHTS_EMPTY: 4 = "mpi_fortran_weights_empty_";
}

macro_rules! translated {
    ($pointer:ident, $($sentinel:ident => $meaning:expr),*) => {
        $(if $pointer as usize == $sentinel.address() { without_provenance_mut($meaning) } else)* { $pointer }
    };
}

#[inline(always)]
pub fn choice(buffer: *mut c_void) -> *mut c_void {
    translated!(buffer, IN_PLACE => MPI_IN_PLACE, BOTTOM => 0)
}

/// Weights or error codes.
pub fn array<T>(start: *mut T) -> *mut T {
    translated!(start, UNWEIGHTED => MPI_UNWEIGHTED, WEIGHTS_EMPTY => MPI_WEIGHTS_EMPTY, ERRCODES_IGNORE => 0)
}

#[inline(always)]
pub fn real_status(status: *mut MPI_Status) -> *mut MPI_Status {
    if FortranStatus::is_ignore(status as usize) { null_mut() } else { status }
}

/// A buffer that is wanted for its address, not for data that a datatype describes.
#[derive(Clone, Copy, Debug)]
pub struct Location(pub *mut c_void);

/// Memory for the library to use.
impl FromC<Location> for *mut c_void {
    unsafe fn from_c(Location(raw): Location, _: &'static str) -> Result<Self> {
        ensure!(!Section::is_mark(raw as usize), MPI_ERR_BUFFER, "the array must be contiguous");
        Ok(translated!(raw, BOTTOM => 0, BUFFER_AUTOMATIC => MPI_BUFFER_AUTOMATIC))
    }
}

/// The first element.
impl FromC<Location> for *const c_void {
    #[inline(always)]
    unsafe fn from_c(Location(raw): Location, _: &'static str) -> Result<Self> {
        // SAFETY: the call that passed the descriptor has not returned.
        Ok(unsafe { Section::marked_by(raw as usize) }.map_or(choice(raw), |section| section.first.cast()))
    }
}

/// What `mpi_f08` gets of a detached buffer.
#[repr(transparent)]
pub struct Detached(usize);

/// The other interfaces get nothing, and may pass a variable that is too small for an address.
pub struct Unused;

impl ToC<Detached> for *mut c_void {
    fn to_c(self) -> Result<Detached> {
        Ok(Detached(if self as usize == MPI_BUFFER_AUTOMATIC { BUFFER_AUTOMATIC.address() } else { self as usize }))
    }
}

impl ToC<Unused> for *mut c_void {
    fn to_c(self) -> Result<Unused> {
        Ok(Unused)
    }
}

wrapping! {
    *mut Detached => PointerOut;
    *mut Unused => PointerOut;
}

/// The compiler cannot see that it does nothing.
#[unsafe(no_mangle)]
extern "C" fn pmpi_f_sync_reg_() {}
