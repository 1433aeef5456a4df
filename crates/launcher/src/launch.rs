//! From a command line to an exit status.

use std::io;
use std::time::Duration;

use oxmpi_runtime::{hardware, link, settings};
use rustix::process::{self, Resource, Rlimit};

use crate::binding;
use crate::job::Job;
use crate::options::{MOST_RANKS, Program};
use crate::output::Forwarder;
use crate::signals::Signals;
use crate::spawn::{self, Common, Prepared};

/// Returns the exit status.
pub fn run(programs: &[Program]) -> io::Result<u8> {
    let cpus = hardware::allowed_cpus()?;
    // Unlike the set of processors, this heeds a CPU quota.
    let processors = std::thread::available_parallelism()?.get();
    let counts: Vec<_> =
        programs.iter().map(|program| program.ranks.map_or(processors, |ranks| ranks as usize)).collect();
    let size: usize = counts.iter().sum();
    if size > MOST_RANKS as usize {
        return Err(io::Error::other(format!("{size} ranks were asked for, and a job may have {MOST_RANKS}")));
    }
    let bindings = binding::plan(binding_policy(programs).as_deref(), size, &cpus)?;
    let bound_to = bindings.iter().take(size).map(|set| set.count() as usize).sum::<usize>();

    let (signals, (listener, address)) = (Signals::capture()?, link::listen()?);
    let file_limit = process::getrlimit(Resource::Nofile);
    process::setrlimit(Resource::Nofile, Rlimit { current: file_limit.maximum, ..file_limit })?;
    let variables = spawn::job_variables(programs, size, size.max(processors), &address);
    let common = Common { variables, signal_mask: signals.original_mask, file_limit };
    let prepared = programs.iter().map(|program| Prepared::new(program, &common)).collect::<io::Result<Vec<_>>>()?;

    let timeout = programs.iter().find_map(|program| program.timeout).filter(|&seconds| seconds > 0);
    let usable = if (1..size).contains(&bound_to) { bound_to.min(processors) } else { processors };
    let mut job =
        Job::new(oxmpi_runtime::random()?, usable, timeout.map(|seconds| Duration::from_secs(seconds.into())));
    let mut sources = Vec::new();
    let program_of_rank = counts.iter().enumerate().flat_map(|(program, &count)| std::iter::repeat_n(program, count));
    for (rank, program) in program_of_rank.enumerate() {
        let cpus = rank.checked_rem(bindings.len()).map(|index| bindings[index]);
        let started = prepared[program].start(rank, cpus, &common);
        let (pid, outputs, lifeline) =
            started.map_err(|cause| io::Error::new(cause.kind(), format!("cannot start rank {rank}: {cause}")))?;
        sources.extend(outputs);
        job.add_rank(pid, program, lifeline);
    }
    let forwarder = Forwarder::start(sources, programs.iter().any(|program| program.tag_output))?;

    let failure = job.supervise(&signals, &listener)?;
    match forwarder.finish() {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(128 + libc::SIGPIPE as u8),
        result => result.map_err(|cause| io::Error::other(format!("cannot write the job's output: {cause}")))?,
    }
    let Some(failure) = failure else { return Ok(0) };
    if !programs.iter().any(|program| program.quiet) {
        eprintln!("mpirun: {}", failure.text);
    }
    Ok(failure.status)
}

fn binding_policy(programs: &[Program]) -> Option<String> {
    const NAME: &str = "hwloc_base_binding_policy";
    let by_flag = programs.iter().find_map(|program| program.bind_to.clone());
    let by_mca = || programs.iter().flat_map(|program| program.mca.chunks(2)).rfind(|pair| pair[0] == NAME);
    by_flag.or_else(|| by_mca().map(|pair| pair[1].clone())).or_else(|| settings::lookup(NAME))
}
