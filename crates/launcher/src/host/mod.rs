//! The ranks of one host. It obeys the head's orders and reports what happens, and it judges nothing.

mod launch;
mod output;
mod rpath;
mod source;
mod start;

use std::collections::BTreeMap;
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::mpsc;
use std::time::Instant;

use oxmpi_runtime::link::{self, Link};
use oxmpi_runtime::messages::{FromRank, Greeting, Welcome};
use oxmpi_runtime::node_memory;
use oxmpi_runtime::topology::Topology;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

use self::output::Source;
use self::source::Binaries;
use self::start::Inheritance;
use crate::inbox::Post;
use crate::protocol::{ADOPTED, Launch, News, Order, Report, Sighting, Who, output_cost};

/// How much output may be on its way. Beyond that a slow reader holds up the ranks' writes, and nothing else.
pub const OUTPUT_WINDOW: usize = 1 << 19;

struct Job {
    launch: Launch,
    ranks: BTreeMap<u32, Rank>,
    processors: usize,
    /// One for each run, so that no program sees what an earlier one left.
    memories: Vec<OwnedFd>,
}

#[derive(Default)]
struct Rank {
    /// `None` once it has been reaped.
    pid: Option<Pid>,
    program: u32,
    /// How many MPI programs it has run: a script may run several in turn.
    runs: usize,
    active: bool,
    _lifeline: Option<PipeWriter>,
}

struct Connection {
    link: Link,
    /// Known from its `Hello`, with the pipe that ties the process to us.
    rank: Option<(Who, PipeWriter)>,
}

pub struct Host {
    report: Post<Report>,
    inheritance: Inheritance,
    /// Whether our own standard input is the job's.
    has_input: bool,
    input: Option<mpsc::Sender<Vec<u8>>>,
    listener: OwnedFd,
    address: String,
    jobs: BTreeMap<u32, Job>,
    connections: Vec<Connection>,
    sources: Vec<Source>,
    credit: isize,
    binaries: Binaries,
}

impl Host {
    pub fn new(report: Post<Report>, signal_mask: libc::sigset_t, has_input: bool) -> io::Result<Self> {
        let ((listener, address), file_limit) = (link::listen()?, process::getrlimit(Resource::Nofile));
        process::setrlimit(Resource::Nofile, Rlimit { current: file_limit.maximum, ..file_limit })?;
        let (inheritance, credit) = (Inheritance { signal_mask, file_limit }, OUTPUT_WINDOW as isize);
        let (input, jobs, connections, sources, binaries) = Default::default();
        Ok(Self {
            report,
            inheritance,
            has_input,
            input,
            listener,
            address,
            jobs,
            connections,
            sources,
            credit,
            binaries,
        })
    }

    /// Takes our parent as a job of one rank, which lasts as long as `link`.
    pub fn adopt(&mut self, link: Link) {
        let ranks = [(ADOPTED.rank, Rank { pid: process::getppid(), ..Rank::default() })].into();
        self.jobs.insert(ADOPTED.job, Job { launch: Launch::default(), ranks, processors: 1, memories: Vec::new() });
        self.connections.push(Connection { link, rank: None });
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Survey => (self.report)(Report::Surveyed(Topology::load().map_err(|error| error.to_string()))),
            Order::Launch(launch) => self.launch(*launch),
            Order::Cancel(job) => self.signal(|who| who.job == job, Signal::KILL),
            // A failed send means that the process has died, which we hear of in its own way.
            Order::Answer(who, answer) => {
                _ = self.connection_of(who).map(|at| self.connections[at].link.send(&answer, &[]))
            }
            Order::Signal(number) => _ = Signal::from_named_raw(number).map(|signal| self.signal(|_| true, signal)),
            Order::Inquire(inquiry) => {
                self.jobs.values().flat_map(|job| &job.memories).for_each(|it| _ = inquiry.post(it))
            }
            Order::Input(part) => _ = self.input.as_ref().map(|input| input.send(part)),
            Order::Credit(amount) => self.credit += amount as isize,
            Order::Finish => {
                for source in std::mem::take(&mut self.sources) {
                    // A process that a rank left behind may write for ever; no pipe holds more than this.
                    let limit = self.credit - (1 << 20);
                    while self.credit > limit && Self::forward(&source, &self.report, &mut self.credit) == Some(true) {}
                }
                (self.report)(Report::Finished);
            }
        }
    }

    /// Waits until `deadline` for something to happen here or on `others`, and handles what happened here.
    pub fn serve(&mut self, others: [BorrowedFd; 2], deadline: Option<Instant>) -> io::Result<()> {
        let links = self.connections.iter().map(|it| it.link.as_fd());
        let sources = self.sources.iter().filter(|_| self.credit > 0).map(|it| it.file.as_fd());
        let files = others.into_iter().chain([self.listener.as_fd()]).chain(links).chain(sources);
        let mut files: Vec<_> = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
        let timeout = deadline.and_then(|at| at.saturating_duration_since(Instant::now()).try_into().ok());
        rustix::io::retry_on_intr(|| poll(&mut files, timeout.as_ref()))?;
        let ready: Vec<_> = files[others.len()..].iter().map(|file| !file.revents().is_empty()).collect();
        let (links, sources) = ready[1..].split_at(self.connections.len());

        let mut sources = sources.iter();
        self.sources.retain(|source| {
            sources.next() != Some(&true) || Self::forward(source, &self.report, &mut self.credit) != Some(false)
        });
        for index in (0..links.len()).rev().filter(|&index| links[index]) {
            self.listen_to(index)?;
        }
        if ready[0] {
            self.connections.extend(Link::accept(&self.listener)?.map(|link| Connection { link, rank: None }));
        }
        Ok(())
    }

    /// `None` if the source has nothing now, or else whether it is still open.
    fn forward(source: &Source, report: &Post<Report>, credit: &mut isize) -> Option<bool> {
        let bytes = source.read()?;
        let is_open = !bytes.is_empty();
        *credit -= output_cost(&bytes) as isize;
        report(Report::Output(source.who, source.stream, bytes));
        Some(is_open)
    }

    /// Handles all that a connection has to say, and drops it if it has closed.
    fn listen_to(&mut self, index: usize) -> io::Result<()> {
        loop {
            let speaker = self.connections[index].rank.as_ref().map(|(who, _)| *who);
            match (self.connections[index].link.receive(), speaker) {
                (Ok((FromRank::Hello { job, rank }, _)), None) => self.greet(index, Who { job, rank })?,
                (Ok((FromRank::Scene(inquiry, mut scene), _)), Some(who)) => {
                    let calls = scene.stacks.drain(..).map(|stack| self.binaries.call_of(&stack)).collect();
                    (self.report)(Report::Sighted(who, inquiry, Sighting { calls, scene }));
                }
                (Ok((message, _)), Some(who)) => {
                    if let (FromRank::Active(active), Some(rank)) = (&message, self.rank(who)) {
                        rank.active = *active;
                    }
                    (self.report)(Report::Rank(who, News::Said(message)));
                }
                (Err(error), _) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
                _ => {
                    self.connections.swap_remove(index);
                    speaker.inspect(|&who| (self.report)(Report::Rank(who, News::Left)));
                    if speaker == Some(ADOPTED) {
                        self.bury(ADOPTED, News::Exited(0));
                    }
                    return Ok(());
                }
            }
        }
    }

    fn rank(&mut self, who: Who) -> Option<&mut Rank> {
        self.jobs.get_mut(&who.job)?.ranks.get_mut(&who.rank)
    }

    fn connection_of(&self, who: Who) -> Option<usize> {
        self.connections.iter().position(|it| it.rank.as_ref().is_some_and(|(other, _)| *other == who))
    }

    fn greet(&mut self, index: usize, who: Who) -> io::Result<()> {
        if self.rank(who).is_none_or(|rank| rank.active) {
            let refusal = format!("{who} is already running MPI; start this program with an mpirun of its own");
            let _ = self.connections[index].link.send(&Greeting::Err(refusal), &[]);
            return Ok(());
        }
        let job = self.jobs.get_mut(&who.job).expect("the rank is known");
        let rank = job.ranks.get_mut(&who.rank).expect("the rank is known");
        if rank.runs == job.memories.len() {
            job.memories.push(node_memory::create()?);
        }
        let (memory, (watched, lifeline)) = (job.memories[rank.runs].as_fd(), io::pipe()?);
        rank.runs += 1;
        let welcome = Welcome {
            id: job.launch.id.wrapping_add(rank.runs as u64),
            hosts: job.launch.hosts.clone(),
            program: rank.program,
            processors: job.processors as u32,
            universe: job.launch.universe,
            parent: job.launch.parent.clone(),
            launcher_pid: std::process::id(),
        };
        let _ = self.connections[index].link.send(&Greeting::Ok(welcome), &[memory, watched.as_fd()]);
        self.connections[index].rank = Some((who, lifeline));
        (self.report)(Report::Rank(who, News::Joined));
        Ok(())
    }

    fn living(&self) -> impl Iterator<Item = (Who, Pid)> {
        let ranks =
            self.jobs.iter().flat_map(|(&job, it)| it.ranks.iter().map(move |(&rank, it)| (Who { job, rank }, it)));
        ranks.filter_map(|(who, rank)| Some((who, rank.pid?)))
    }

    /// Call it after `SIGCHLD`. It leaves other children, such as agents, to their owners.
    pub fn reap(&mut self) -> io::Result<()> {
        let ended = |(who, pid)| Some((who, process::waitpid(Some(pid), WaitOptions::NOHANG).ok()??.1));
        for (who, status) in self.living().filter_map(ended).collect::<Vec<_>>() {
            // Its last words may not have been read yet.
            self.connection_of(who).map(|index| self.listen_to(index)).transpose()?;
            self.bury(
                who,
                status.terminating_signal().map_or(News::Exited(status.exit_status().unwrap_or(0)), News::Killed),
            );
        }
        Ok(())
    }

    /// The last of a job's ranks takes with it whatever they left running.
    fn bury(&mut self, who: Who, news: News) {
        self.rank(who).map(|rank| rank.pid.take());
        self.jobs.retain(|_, job| job.ranks.values().any(|rank| rank.pid.is_some()));
        (self.report)(Report::Rank(who, news));
    }

    fn signal(&self, chosen: impl Fn(Who) -> bool, signal: Signal) {
        for (who, pid) in self.living().filter(|(who, _)| chosen(*who)) {
            // An adopted parent's group is not its own, and a rank may have left its group.
            if who == ADOPTED || process::kill_process_group(pid, signal).is_err() {
                let _ = process::kill_process(pid, signal);
            }
        }
    }
}
