//! Which ranks of the job share a host.

use crate::proc::Proc;

pub struct Placement {
    hosts: Box<[u32]>,
    /// The ranks on our host, in order.
    neighbours: Box<[Proc]>,
}

impl Placement {
    /// `hosts` has a number for each rank, equal for those that share the job's `node_memory`.
    pub fn new(hosts: Vec<u32>, me: Proc) -> Self {
        let neighbours = (0..hosts.len() as u32).map(Proc).filter(|rank| hosts[rank.index()] == hosts[me.index()]);
        Self { neighbours: neighbours.collect(), hosts: hosts.into() }
    }

    /// `None` for a process of another job.
    pub fn host_of(&self, proc: Proc) -> Option<u32> {
        self.hosts.get(proc.index()).copied()
    }

    pub fn neighbours(&self) -> &[Proc] {
        &self.neighbours
    }

    /// Its place among [`Self::neighbours`].
    pub fn seat_of(&self, proc: Proc) -> Option<usize> {
        self.neighbours.binary_search(&proc).ok()
    }

    pub fn is_one_host(&self) -> bool {
        self.neighbours.len() == self.hosts.len()
    }
}
