//! A running job: its ranks, what they tell us, and how it ends.

use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use oxmpi_runtime::link::Link;
use oxmpi_runtime::messages::{Answer, FromRank, Greeting, Welcome};
use oxmpi_runtime::node_memory;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};

use crate::directory::Directory;
use crate::signals::{self, Signals};

/// After a failure: how long the others have to report theirs, and then to act on `SIGTERM`.
const GRACE: Duration = Duration::from_millis(30);
const TERMINATION: Duration = Duration::from_secs(1);

struct Rank {
    /// `None` once it has been reaped.
    pid: Option<Pid>,
    program: u32,
    /// How many MPI programs it has run: a script may run several in turn.
    runs: usize,
    active: bool,
    _lifeline: PipeWriter,
}

struct Connection {
    link: Link,
    /// Known from its `Hello`, with the pipe that ties the process to us.
    rank: Option<(usize, PipeWriter)>,
}

/// Why a job failed. The one with the least cause gives the exit status.
pub struct Failure {
    cause: Cause,
    pub status: u8,
    pub text: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Outside,
    Abort,
    Exit(usize),
    Desertion(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Failing,
    Terminating,
    Killing,
}

pub struct Job {
    ranks: Vec<Rank>,
    connections: Vec<Connection>,
    /// One for each run, so that no program sees what an earlier one left.
    memories: Vec<OwnedFd>,
    processors: usize,
    id: u64,
    directory: Directory<usize>,
    phase: Phase,
    deadline: Option<Instant>,
    failure: Option<Failure>,
}

impl Job {
    pub fn new(id: u64, processors: usize, timeout: Option<Duration>) -> Self {
        let (ranks, connections, memories, failure, directory) = Default::default();
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        Self { ranks, connections, memories, processors, id, directory, phase: Phase::Running, deadline, failure }
    }

    pub fn add_rank(&mut self, pid: Pid, program: usize, lifeline: PipeWriter) {
        self.ranks.push(Rank { pid: Some(pid), program: program as u32, runs: 0, active: false, _lifeline: lifeline });
    }

    /// Returns when every rank has ended, and takes with it whatever they left running.
    pub fn supervise(mut self, signals: &Signals, listener: &OwnedFd) -> io::Result<Option<Failure>> {
        while self.ranks.iter().any(|rank| rank.pid.is_some()) {
            self.serve(signals, listener)?;
        }
        Ok(self.failure)
    }

    /// Waits for something to happen, and handles it.
    fn serve(&mut self, signals: &Signals, listener: &OwnedFd) -> io::Result<()> {
        let files =
            [signals.as_fd(), listener.as_fd()].into_iter().chain(self.connections.iter().map(|it| it.link.as_fd()));
        let mut files: Vec<_> = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)).collect();
        let timeout = self.deadline.and_then(|at| at.saturating_duration_since(Instant::now()).try_into().ok());
        rustix::io::retry_on_intr(|| poll(&mut files, timeout.as_ref()))?;
        let ready: Vec<_> = files.iter().map(|file| !file.revents().is_empty()).collect();

        for index in (0..self.connections.len()).rev().filter(|index| ready[2 + index]) {
            self.listen_to(index)?;
        }
        if ready[1] {
            self.connections.extend(Link::accept(listener)?.map(|link| Connection { link, rank: None }));
        }
        while let Some(signal) = signals.next() {
            self.on_signal(signal)?;
        }
        self.look_for_absentees();
        if self.deadline.is_some_and(|at| at <= Instant::now()) {
            self.escalate();
        }
        Ok(())
    }

    /// Handles all that a connection has to say, and drops it if it has closed.
    fn listen_to(&mut self, index: usize) -> io::Result<()> {
        loop {
            let speaker = self.connections[index].rank.as_ref().map(|(rank, _)| *rank);
            match (self.connections[index].link.receive(), speaker) {
                (Ok((FromRank::Hello { rank }, _)), None) => self.greet(index, rank as usize)?,
                (Ok((FromRank::Active(active), _)), Some(rank)) => self.ranks[rank].active = active,
                (Ok((FromRank::Abort { code }, _)), Some(rank)) => {
                    self.fail(Cause::Abort, code as u8, format!("rank {rank} aborted the job with code {code}"));
                }
                (Ok((FromRank::Card(card), _)), Some(rank)) => {
                    let key = (self.id.wrapping_add(self.ranks[rank].runs as u64), rank as u32);
                    for asker in self.directory.add_card(key, card.clone()) {
                        self.answer(asker, Ok(card.clone()));
                    }
                }
                (Ok((FromRank::Ask(request), _)), Some(rank)) => {
                    let id = self.id.wrapping_add(self.ranks[rank].runs as u64);
                    if let Some(answer) = self.directory.serve(rank, id, request) {
                        self.answer(rank, answer);
                    }
                }
                (Err(error), _) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
                _ => {
                    self.connections.swap_remove(index);
                    speaker.inspect(|&rank| self.check_desertion(rank));
                    return Ok(());
                }
            }
        }
    }

    fn answer(&self, rank: usize, answer: Answer) {
        self.connection_of(rank).map(|index| self.connections[index].link.send(&answer, &[]));
    }

    fn connection_of(&self, rank: usize) -> Option<usize> {
        self.connections.iter().position(|it| it.rank.as_ref().is_some_and(|(other, _)| *other == rank))
    }

    fn greet(&mut self, index: usize, rank: usize) -> io::Result<()> {
        let link = &self.connections[index].link;
        // A failed send means that the process has died, which we hear of in its own way.
        if self.ranks.get(rank).is_none_or(|state| state.active) {
            let refusal = format!("rank {rank} is already running MPI; start this program with an mpirun of its own");
            let _ = link.send(&Greeting::Err(refusal), &[]);
            return Ok(());
        }
        let (size, state) = (self.ranks.len() as u32, &mut self.ranks[rank]);
        if state.runs == self.memories.len() {
            self.memories.push(node_memory::create()?);
        }
        let (watched, lifeline) = io::pipe()?;
        let welcome = Welcome {
            id: self.id.wrapping_add(state.runs as u64),
            hosts: vec![0; size as usize],
            universe: size.max(self.processors as u32),
            parent: None,
            program: state.program,
            processors: self.processors as u32,
            launcher_pid: std::process::id(),
        };
        let _ = link.send(&Greeting::Ok(welcome), &[self.memories[state.runs].as_fd(), watched.as_fd()]);
        state.runs += 1;
        self.connections[index].rank = Some((rank, lifeline));
        Ok(())
    }

    fn on_signal(&mut self, number: i32) -> io::Result<()> {
        let signal = Signal::from_named_raw(number).expect("only named signals are captured");
        match signal {
            Signal::CHILD => {
                while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG) {
                    self.on_exit(pid, status)?;
                }
            }
            Signal::TTIN => {}
            Signal::TSTP => {
                self.signal_all(signal);
                process::kill_process(process::getpid(), Signal::STOP)?;
            }
            _ if signals::ENDING.contains(&number) => {
                self.fail(
                    Cause::Outside,
                    128 + number as u8,
                    format!("the job was ended by {}", signals::describe(number)),
                );
                if self.phase == Phase::Failing { self.terminate(signal) } else { self.escalate() }
            }
            _ => self.signal_all(signal),
        }
        Ok(())
    }

    fn on_exit(&mut self, pid: Pid, status: WaitStatus) -> io::Result<()> {
        let Some(rank) = self.ranks.iter().position(|rank| rank.pid == Some(pid)) else { return Ok(()) };
        self.ranks[rank].pid = None;
        // Its last words may not have been read yet.
        self.connection_of(rank).map(|index| self.listen_to(index)).transpose()?;
        let (status, text) = match (status.terminating_signal(), status.exit_status()) {
            (Some(signal), _) => (128 + signal, format!("was killed by {}", signals::describe(signal))),
            (_, Some(code @ 1..)) => (code, format!("exited with status {code}")),
            _ => {
                self.check_desertion(rank);
                return Ok(());
            }
        };
        let (host, state) = (rustix::system::uname().nodename().to_string_lossy().into_owned(), &self.ranks[rank]);
        let failure =
            Failure { cause: Cause::Exit(rank), status: status as u8, text: format!("rank {rank} on {host} {text}") };
        // Nobody waits for a rank that has finalised, and the others may still be saving their results.
        if state.runs == self.memories.len() && state.runs > 0 && !state.active {
            self.record(failure);
        } else {
            self.fail(failure.cause, failure.status, failure.text);
        }
        Ok(())
    }

    fn check_desertion(&mut self, rank: usize) {
        if self.ranks[rank].active {
            self.fail(Cause::Desertion(rank), 1, format!("rank {rank} ended without calling MPI_Finalize"));
        }
    }

    /// A rank that has exited can never join the program that the others have started.
    fn look_for_absentees(&mut self) {
        if let Some(rank) = self.ranks.iter().position(|rank| rank.pid.is_none() && rank.runs < self.memories.len()) {
            self.fail(
                Cause::Desertion(rank),
                1,
                format!("rank {rank} ended without calling MPI_Init, which the others did"),
            );
        }
    }

    /// What happens once we have signalled the ranks is our doing, and is not recorded.
    fn record(&mut self, failure: Failure) {
        let supersedes = |old: &Failure| failure.cause < old.cause;
        if matches!(self.phase, Phase::Running | Phase::Failing) && self.failure.as_ref().is_none_or(supersedes) {
            self.failure = Some(failure);
        }
    }

    fn fail(&mut self, cause: Cause, status: u8, text: String) {
        self.record(Failure { cause, status, text });
        if self.phase == Phase::Running {
            (self.phase, self.deadline) = (Phase::Failing, Some(Instant::now() + GRACE));
        }
    }

    fn escalate(&mut self) {
        match self.phase {
            Phase::Running => self.fail(Cause::Outside, libc::ETIMEDOUT as u8, "the job reached its time limit".into()),
            Phase::Failing => self.terminate(Signal::TERM),
            Phase::Terminating | Phase::Killing => {
                self.signal_all(Signal::KILL);
                (self.phase, self.deadline) = (Phase::Killing, None);
            }
        }
    }

    fn terminate(&mut self, signal: Signal) {
        self.signal_all(signal);
        (self.phase, self.deadline) = (Phase::Terminating, Some(Instant::now() + TERMINATION));
    }

    fn signal_all(&self, signal: Signal) {
        for pid in self.ranks.iter().filter_map(|rank| rank.pid) {
            // It fails only for a rank that has left its group.
            let _ = process::kill_process_group(pid, signal).or_else(|_| process::kill_process(pid, signal));
        }
    }
}
