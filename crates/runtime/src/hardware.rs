//! Which processors share a core, a cache, a memory node or a package, as the kernel reports it.

use std::path::{Path, PathBuf};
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
    /// The data cache of that level, from 1.
    Cache(u8),
    Numa,
    Package,
}

impl Level {
    /// The lowest processor in `cpu`'s object of this level, which serves as the object's name.
    pub fn object_of(self, cpu: usize) -> io::Result<usize> {
        let folder = PathBuf::from(format!("/sys/devices/system/cpu/cpu{cpu}"));
        let file = match self {
            Self::Thread => return Ok(cpu),
            Self::Core => folder.join("topology/thread_siblings_list"),
            Self::Package => folder.join("topology/core_siblings_list"),
            Self::Numa => find(&folder, "node", |_| true)?.join("cpulist"),
            Self::Cache(level) => {
                let says = |cache: &Path, file, value: &str| read(&cache.join(file)).is_ok_and(|text| text == value);
                let is_it =
                    |cache: &Path| says(cache, "level", &level.to_string()) && !says(cache, "type", "Instruction");
                find(&folder.join("cache"), "index", is_it)?.join("shared_cpu_list")
            }
        };
        read(&file)?.split([',', '-']).next().unwrap_or_default().parse().map_err(io::Error::other)
    }
}

fn read(file: &Path) -> io::Result<String> {
    Ok(fs::read_to_string(file)?.trim().to_owned())
}

/// An entry of `folder` whose name starts with `prefix`.
fn find(folder: &Path, prefix: &str, wanted: impl Fn(&Path) -> bool) -> io::Result<PathBuf> {
    let named = fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    named.map(|entry| entry.path()).find(|path| wanted(path)).ok_or_else(|| io::ErrorKind::NotFound.into())
}
