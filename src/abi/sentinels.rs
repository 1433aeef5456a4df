//! The variables through which C recognises Fortran's special addresses.

use crate::api::kinds::{FORTRAN_STATUS_IGNORE, FORTRAN_STATUSES_IGNORE};
use crate::object::Storage;

#[unsafe(no_mangle)]
static MPI_F_STATUS_IGNORE: &Storage<24> = &FORTRAN_STATUS_IGNORE;
#[unsafe(no_mangle)]
static MPI_F_STATUSES_IGNORE: &Storage<24> = &FORTRAN_STATUSES_IGNORE;
#[unsafe(no_mangle)]
static MPI_F08_STATUS_IGNORE: &Storage<24> = &FORTRAN_STATUS_IGNORE;
#[unsafe(no_mangle)]
static MPI_F08_STATUSES_IGNORE: &Storage<24> = &FORTRAN_STATUSES_IGNORE;
