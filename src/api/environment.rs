//! Starting and ending, and what the library says of itself and its host.

use oxmpi_runtime::{OPEN_MPI_VERSION, VERSION};

use super::prelude::*;
use crate::{instance, rte, sys};

pub fn init(_argc: Out<i32>, _argv: Out<Arguments>) -> Result<()> {
    instance::init_world(MPI_THREAD_SINGLE)
}

pub fn init_thread(_argc: Out<i32>, _argv: Out<Arguments>, required: i32, provided: Out<i32>) -> Result<()> {
    provided.required()?;
    instance::init_world(required)?;
    provided.set(required)
}

pub fn finalize() -> Result<()> {
    instance::finalize_world()
}

pub fn initialized(flag: Out<bool>) -> Result<()> {
    flag.set(instance::was_initialized())
}

pub fn finalized(flag: Out<bool>) -> Result<()> {
    flag.set(instance::was_finalized())
}

pub fn query_thread(provided: Out<i32>) -> Result<()> {
    instance::require_world()?;
    provided.set(instance::thread_level())
}

pub fn is_thread_main(flag: Out<bool>) -> Result<()> {
    instance::require_world()?;
    flag.set(instance::is_main_thread())
}

pub fn abort(_comm: MPI_Comm, errorcode: i32) -> Result<()> {
    rte::abort(errorcode, format_args!("MPI_Abort was called with code {errorcode}"))
}

pub fn get_version(version: Out<i32>, subversion: Out<i32>) -> Result<()> {
    version.set(MPI_VERSION)?;
    subversion.set(MPI_SUBVERSION)
}

/// Language bindings recognise the ABI by how this starts.
pub fn get_library_version(version: TextOut, resultlen: Out<usize>) -> Result<()> {
    let text = if STANDARD_ABI {
        format!("oxmpi {VERSION}, with the standard ABI")
    } else {
        format!("Open MPI v{OPEN_MPI_VERSION}, as implemented by oxmpi {VERSION}, a compatible library")
    };
    resultlen.set(version.set(text, MPI_MAX_LIBRARY_VERSION_STRING as usize)?)
}

pub fn get_processor_name(name: TextOut, resultlen: Out<usize>) -> Result<()> {
    resultlen.set(name.set(sys::host_name(), MPI_MAX_PROCESSOR_NAME as usize)?)
}

pub fn wtime() -> f64 {
    sys::now().as_secs_f64()
}

pub fn wtick() -> f64 {
    sys::clock_resolution().as_secs_f64()
}

/// It is there for profiling tools to intercept.
pub fn pcontrol(_level: i32) -> Result<()> {
    Ok(())
}

/// Buffers must be in host memory.
pub fn mpix_query_cuda_support() -> i32 {
    0
}

pub fn mpix_query_rocm_support() -> i32 {
    0
}
