//! Starting this host's part of a job.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::process::Stdio;

use oxmpi_runtime::{hardware, link};

use super::output::Source;
use super::start::Prepared;
use super::{Host, Job, Rank};
use crate::protocol::{Launch, Report, Stream, Who};
use crate::{about, input};

impl Host {
    pub(super) fn launch(&mut self, launch: Launch) {
        let number = launch.job;
        let mut job = Job { launch, ranks: BTreeMap::new(), processors: 0, memories: Vec::new() };
        let started = self.bind(&mut job).and_then(|()| self.start(&mut job));
        let bindings = job.launch.seats.iter().map(|seat| seat.cpus.clone()).collect();
        self.jobs.insert(number, job);
        let failure = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => (127, error.to_string()),
            io::ErrorKind::PermissionDenied => (126, error.to_string()),
            _ => (1, error.to_string()),
        };
        (self.report)(Report::Launched(number, started.map(|()| bindings).map_err(failure)));
    }

    /// Unasked, only a job that exactly fills its processors is bound. A smaller one may have threads or neighbours.
    fn bind(&self, job: &mut Job) -> io::Result<()> {
        let (seats, cpus) = (&mut job.launch.seats, hardware::allowed_cpus()?);
        if job.launch.may_bind && !job.launch.is_imagined && seats.len() == cpus.len() {
            seats.iter_mut().zip(&cpus).for_each(|(seat, &cpu)| seat.cpus = vec![cpu]);
        }
        let usable: BTreeSet<_> =
            seats.iter().flat_map(|seat| if seat.cpus.is_empty() { &cpus } else { &seat.cpus }).collect();
        // Unlike the set of processors, this heeds a CPU quota.
        let unused = std::thread::available_parallelism()?.get().saturating_sub(self.living().count());
        job.processors = unused.min(usable.len()).max(1);
        Ok(())
    }

    fn start(&mut self, Job { launch, ranks, .. }: &mut Job) -> io::Result<()> {
        let (mut programs, others) = (BTreeMap::new(), self.living().count());
        for index in launch.seats.iter().map(|seat| seat.program).collect::<BTreeSet<_>>() {
            programs.insert(index, Prepared::new(&launch.programs[index as usize])?);
        }
        for (index, seat) in launch.seats.iter().enumerate() {
            let who = Who { job: launch.job, rank: seat.rank };
            let variables = [
                (link::ADDRESS_VARIABLE, self.address.clone()),
                (link::JOB_VARIABLE, who.job.to_string()),
                (link::RANK_VARIABLE, who.rank.to_string()),
                ("OMPI_COMM_WORLD_SIZE", launch.hosts.len().to_string()),
                ("OMPI_COMM_WORLD_LOCAL_RANK", index.to_string()),
                ("OMPI_COMM_WORLD_LOCAL_SIZE", launch.seats.len().to_string()),
                ("OMPI_COMM_WORLD_NODE_RANK", (others + index).to_string()),
                ("OMPI_UNIVERSE_SIZE", launch.universe.to_string()),
            ];
            let cpus = if launch.is_imagined { &[][..] } else { &seat.cpus };
            let streams = self.streams(who, launch.reader == Some(who.rank));
            let started = streams.and_then(|it| programs[&seat.program].start(&variables, it, cpus, self.inheritance));
            let (pid, lifeline) = started.map_err(about(format_args!("cannot start {who}")))?;
            let rank = Rank { pid: Some(pid), program: seat.program, _lifeline: Some(lifeline), ..Rank::default() };
            ranks.insert(who.rank, rank);
        }
        Ok(())
    }

    fn streams(&mut self, who: Who, reads: bool) -> io::Result<[Stdio; 3]> {
        let (out, err) = (Source::open(who, Stream::Out)?, Source::open(who, Stream::Err)?);
        self.sources.extend([out.0, err.0]);
        let stdin = match (reads, self.has_input) {
            (false, _) => Stdio::null(),
            (true, true) => input::for_local_rank()?,
            (true, false) => {
                let report = self.report.clone();
                let (pipe, parts) = input::receive(move || report(Report::InputTaken))?;
                self.input = Some(parts);
                pipe.into()
            }
        };
        Ok([stdin, out.1.into(), err.1.into()])
    }
}
