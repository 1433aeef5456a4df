//! The one anonymous file that holds all the shared memory of a job's ranks on a host.

use std::io;
use std::os::fd::OwnedFd;

use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::process::{Resource, getrlimit};

/// The file is sparse and its offsets are never reused, so it is as long as the system allows.
pub fn create() -> io::Result<OwnedFd> {
    let file = memfd_create("oxmpi", MemfdFlags::CLOEXEC)?;
    ftruncate(&file, getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX).min(1 << 62))?;
    Ok(file)
}
