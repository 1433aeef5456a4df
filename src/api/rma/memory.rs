//! Memory for windows.

use crate::api::prelude::*;

pub fn alloc_mem(size: MPI_Aint, _info: Option<Obj<Info>>, baseptr: PointerOut) -> Result<()> {
    ensure!(size >= 0, MPI_ERR_ARG, "size = {size}: it must not be negative");
    baseptr.0.required()?;
    let mut memory = std::ptr::null_mut();
    // SAFETY: the alignment is a power of two and a multiple of a pointer's size.
    let failed = unsafe { libc::posix_memalign(&mut memory, 64, size as usize) } != 0;
    ensure!(!failed, MPI_ERR_NO_MEM, "size = {size}: there is not that much memory");
    baseptr.set(memory as usize)
}

pub fn free_mem(base: *mut c_void) -> Result<()> {
    // SAFETY: the program vouches that MPI_Alloc_mem gave it.
    unsafe { libc::free(base) };
    Ok(())
}
