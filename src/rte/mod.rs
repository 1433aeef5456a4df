//! The run-time environment: the only road to whatever started this process.

mod departure;
mod foreign;
mod launcher;
mod nursery;
mod placement;
mod pmi;
mod pmix;
mod singleton;

use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::{fmt, io};

use oxmpi_runtime::link::Link;
pub use oxmpi_runtime::messages::Spawn;
use oxmpi_runtime::messages::{Answer, FromRank, Request};
pub use placement::Placement;

use crate::consts::{MPI_ERR_NAME, MPI_ERR_OTHER, MPI_ERR_SERVICE, MPI_ERR_SPAWN};
use crate::error::{Error, Result};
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
    /// How many processes could usefully run, these included.
    pub universe: usize,
    /// The port that was given to the [`Job::spawn`] that started this job.
    pub parent: Option<String>,
    /// The file that the ranks of this host share.
    pub node_memory: OwnedFd,
    runtime: Box<dyn Runtime>,
}

/// What a component does after start-up. Any thread may call it, without the library's lock.
trait Runtime: Send + Sync {
    fn set_active(&self, active: bool);
    /// This process has finalised, and is exiting.
    fn leave(&self) {}
    /// Asks for the end of every rank.
    fn abort(&self, code: i32);
    fn publish_card(&self, card: &[u8]) -> io::Result<()>;
    fn ask(&self, request: Request) -> io::Result<Answer>;
    /// The link to a launcher that looks for deadlocks.
    fn watcher(&self) -> Option<&Link> {
        None
    }
}

pub static FRAMEWORK: Framework<(), Job> = Framework {
    filter: &params::RTE,
    verbose: &params::RTE_VERBOSE,
    components: &[launcher::COMPONENT, pmi::COMPONENT, pmix::COMPONENT, singleton::COMPONENT],
};

static JOB: OnceLock<Job> = OnceLock::new();

pub fn join() -> Result<&'static Job> {
    if let Some(job) = JOB.get() {
        return Ok(job);
    }
    let job = FRAMEWORK.select_best(&())?;
    departure::watch();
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
        departure::set_active(active);
    }

    pub fn is_watched(&self) -> bool {
        self.runtime.watcher().is_some()
    }

    /// Answers the launcher's inquiry. An answer that is lost costs only a report.
    pub fn confide(&self, answer: &FromRank) {
        self.runtime.watcher().map(|link| link.send(answer, &[]));
    }

    /// Gives the job this process's addresses. If one rank does so while MPI starts, all must, once.
    pub fn publish_card(&self, card: &[u8]) -> Result<()> {
        let published = self.runtime.publish_card(card);
        published.map_err(|cause| error!(MPI_ERR_OTHER, "cannot publish this rank's addresses: {cause}"))
    }

    /// Blocks until `rank` has published its card.
    pub fn card_of(&self, rank: Proc) -> Result<Vec<u8>> {
        self.ask(Request::Card(rank.0), MPI_ERR_OTHER)
    }

    /// Starts a new job whose `parent` is `port`, and returns how many ranks each program got.
    pub fn spawn_each(&self, programs: &[Spawn], port: &str) -> Result<Vec<usize>> {
        let folder = std::env::current_dir().unwrap_or_default().into();
        let request = Request::Spawn { programs: programs.to_vec(), port: port.into(), folder };
        Ok(self.ask(request, MPI_ERR_SPAWN)?.as_chunks().0.iter().map(|n| u32::from_le_bytes(*n) as usize).collect())
    }

    pub fn publish_name(&self, service: &str, port: &str) -> Result<()> {
        self.ask(Request::Publish { service: service.into(), port: port.into() }, MPI_ERR_SERVICE).map(drop)
    }

    pub fn unpublish_name(&self, service: &str) -> Result<()> {
        self.ask(Request::Unpublish(service.into()), MPI_ERR_SERVICE).map(drop)
    }

    pub fn lookup_name(&self, service: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.ask(Request::Lookup(service.into()), MPI_ERR_NAME)?).into_owned())
    }

    fn ask(&self, request: Request, class: i32) -> Result<Vec<u8>> {
        let answer = self.runtime.ask(request).unwrap_or_else(|cause| Err(cause.to_string()));
        answer.map_err(|why| Error::new(class, format_args!("{why}")))
    }
}

fn number_in(variable: &str) -> io::Result<u32> {
    let number = std::env::var(variable).ok().and_then(|text| text.parse().ok());
    number.ok_or_else(|| io::Error::other(format!("{variable} does not hold a number")))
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
