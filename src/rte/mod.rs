//! The run-time environment: the only road to whatever started this process.

mod launcher;
mod placement;
mod singleton;

use std::fmt;
use std::os::fd::OwnedFd;
use std::sync::OnceLock;

pub use placement::Placement;

use crate::error::Result;
use crate::mca::{Framework, params};
use crate::proc::Proc;
use crate::sys;

/// This process's place in its job. It is set up once and lasts, however often MPI starts and ends.
pub struct Job {
    /// The same on all its ranks, and all but surely different in every other job.
    pub id: u64,
    pub me: Proc,
    pub size: usize,
    pub placement: Placement,
    /// Which of the launcher's programs this is.
    pub program: u32,
    /// How many processors the job has on this host.
    pub processors: usize,
    /// The file that the ranks of this host share.
    pub node_memory: OwnedFd,
    runtime: Box<dyn Runtime>,
}

/// What a component does after start-up. Any thread may call it, without the library's lock.
trait Runtime: Send + Sync {
    fn set_active(&self, active: bool);
    /// Asks for the end of every rank.
    fn abort(&self, code: i32);
}

static FRAMEWORK: Framework<(), Job> = Framework {
    filter: &params::RTE,
    verbose: &params::RTE_VERBOSE,
    components: &[launcher::COMPONENT, singleton::COMPONENT],
};

static JOB: OnceLock<Job> = OnceLock::new();

pub fn join() -> Result<&'static Job> {
    if let Some(job) = JOB.get() {
        return Ok(job);
    }
    let job = FRAMEWORK.select_best(&())?;
    Ok(JOB.get_or_init(|| job))
}

/// Only after [`join`].
#[inline]
pub fn job() -> &'static Job {
    JOB.get().expect("the job is joined before it is used")
}

impl Job {
    /// Says whether this process is now using MPI, so that its exit would leave the others waiting.
    pub fn set_active(&self, active: bool) {
        self.runtime.set_active(active);
    }
}

/// Says why on standard error and ends the whole job. It needs no lock.
pub fn abort(code: i32, why: fmt::Arguments) -> ! {
    sys::process::flush_c_streams();
    let who = JOB.get().map_or_else(|| format!("process {}", std::process::id()), |job| format!("rank {}", job.me.0));
    let line = format!("oxmpi: {who} on {}: {why}\n", sys::host_name());
    // One write, so that the lines of several ranks do not mix. There is nowhere to report its failure.
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    if let Some(job) = JOB.get() {
        job.runtime.abort(code);
    }
    sys::process::exit(code)
}
