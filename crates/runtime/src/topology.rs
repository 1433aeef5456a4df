//! A host's processors as hwloc sees them. A program of its own asks hwloc, so that only jobs that need it load it.

use std::io;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// Finer objects come first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Debug)]
pub enum Object {
    Thread,
    Core,
    L1,
    L2,
    L3,
    Numa,
    Package,
    Host,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Thread {
    /// The kernel's number for it.
    pub cpu: usize,
    /// For each kind of [`Object`], a number for the one that holds it.
    pub within: [u32; 8],
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Topology {
    /// Those that we may use, in hwloc's logical order.
    pub threads: Vec<Thread>,
    /// False if hwloc was told to describe some other machine, when nothing can be bound.
    pub is_real: bool,
}

impl Topology {
    pub fn load() -> io::Result<Self> {
        let program = crate::install::libdir().unwrap_or_default().join("oxmpi/oxmpi-topology");
        let output = Command::new(&program).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
        let loaded = output.and_then(|output| postcard::from_bytes(&output.stdout).map_err(io::Error::other));
        loaded.map_err(|cause| io::Error::other(format!("cannot get the topology from {}: {cause}", program.display())))
    }

    /// The processors of each object of that kind.
    pub fn objects(&self, kind: Object) -> Vec<Vec<usize>> {
        let groups = self.threads.chunk_by(|a, b| a.within[kind as usize] == b.within[kind as usize]);
        groups.map(|group| group.iter().map(|thread| thread.cpu).collect()).collect()
    }
}
