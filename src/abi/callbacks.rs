//! The predefined attribute callbacks. `libmpi.ld.in` gives each its names for the three classes of object.

use std::ffi::{c_int, c_void};

use crate::consts::MPI_SUCCESS;

type Opaque = *mut c_void;

#[unsafe(export_name = "OMPI_C_MPI_NULL_COPY_FN")]
extern "C" fn null_copy(_: Opaque, _: c_int, _: Opaque, _: Opaque, _: Opaque, flag: &mut c_int) -> c_int {
    *flag = 0;
    MPI_SUCCESS
}

#[unsafe(export_name = "OMPI_C_MPI_DUP_FN")]
extern "C" fn dup(_: Opaque, _: c_int, _: Opaque, value: Opaque, copy: &mut Opaque, flag: &mut c_int) -> c_int {
    (*copy, *flag) = (value, 1);
    MPI_SUCCESS
}

#[unsafe(export_name = "OMPI_C_MPI_NULL_DELETE_FN")]
extern "C" fn null_delete(_: Opaque, _: c_int, _: Opaque, _: Opaque) -> c_int {
    MPI_SUCCESS
}
