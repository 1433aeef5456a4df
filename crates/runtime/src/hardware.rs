//! Which processors share a core, a cache or a package, as the kernel reports it.

use std::{fs, io};

use rustix::thread::{CpuSet, sched_getaffinity};

/// The processors that this process may run on.
pub fn allowed_cpus() -> io::Result<Vec<usize>> {
    let set = sched_getaffinity(None)?;
    Ok((0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect())
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Level {
    Thread,
    Core,
    Package,
}

impl Level {
    /// The lowest processor in `cpu`'s object of this level, which serves as the object's name.
    pub fn object_of(self, cpu: usize) -> io::Result<usize> {
        let file = match self {
            Self::Thread => return Ok(cpu),
            Self::Core => "topology/thread_siblings_list",
            Self::Package => "topology/core_siblings_list",
        };
        let list = fs::read_to_string(format!("/sys/devices/system/cpu/cpu{cpu}/{file}"))?;
        list.trim().split([',', '-']).next().unwrap_or_default().parse().map_err(io::Error::other)
    }
}
