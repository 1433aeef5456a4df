//! Memory that one rank makes and any rank of the host can map.

use std::ops::Deref;
use std::os::fd::AsFd;

use rustix::fs::{FallocateFlags, fallocate};

use super::node;
use crate::error::Result;
use crate::rte;
use crate::sys::mapping::Mapping;

/// Dropping it only unmaps it. One of its users calls [`Region::discard`] when all are done.
pub struct Region {
    mapping: Mapping,
    id: u64,
    len: usize,
}

impl Region {
    /// Sets aside `len` bytes of zeros, and returns the id by which to open them. It is never zero.
    pub fn reserve(len: usize) -> Result<u64> {
        let id = node::get().claim(whole_pages(len) as u64);
        id.ok_or_else(|| error!(MPI_ERR_NO_MEM, "the file size limit leaves no room for {len} bytes of shared memory"))
    }

    pub fn open(id: u64, len: usize) -> Result<Self> {
        let len = whole_pages(len);
        let mapping = Mapping::new(rte::job().node_memory.as_fd(), id, len)
            .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot map {len} bytes of shared memory: {cause}"))?;
        Ok(Self { mapping, id, len })
    }

    /// Gives its pages back to the system.
    pub fn discard(&self) {
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        fallocate(&rte::job().node_memory, flags, self.id, self.len as u64).expect("a memfd can have holes");
    }
}

fn whole_pages(len: usize) -> usize {
    len.max(1).next_multiple_of(rustix::param::page_size())
}

impl Deref for Region {
    type Target = Mapping;

    #[inline(always)]
    fn deref(&self) -> &Mapping {
        &self.mapping
    }
}
