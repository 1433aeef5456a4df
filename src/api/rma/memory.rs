//! Memory for windows.

use crate::api::prelude::*;
use crate::rma::{self, memory};

pub fn alloc_mem(size: MPI_Aint, info: Option<Obj<Info>>, baseptr: PointerOut) -> Result<()> {
    ensure!(size >= 0, MPI_ERR_ARG, "size = {size}: it must not be negative");
    baseptr.0.required()?;
    baseptr.set(memory::lend(size as usize, rma::alignment(info.as_deref())?)?)
}

pub fn free_mem(base: *mut c_void) -> Result<()> {
    if base.is_null() { Ok(()) } else { memory::take_back(base as usize) }
}
