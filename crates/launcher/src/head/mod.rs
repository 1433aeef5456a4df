//! The one place that knows all jobs and all hosts. It is a loop over their reports, and blocks on none of them.

mod directory;
mod ending;
mod environment;
mod job;
mod launching;
mod picture;
mod printer;
mod spawning;
mod watch;

use std::collections::BTreeMap;
use std::os::fd::AsFd;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, mem};

use oxmpi_runtime::link::Link;
use oxmpi_runtime::messages::{Answer, FromRank, Request};

use self::directory::Names;
use self::ending::Phase;
use self::job::{Cause, Failure, Job};
use self::launching::Wish;
use self::printer::Printer;
use self::watch::Watch;
use crate::about;
use crate::agent::{Agent, Process};
use crate::host::Host;
use crate::inbox::{self, Inbox, Post};
use crate::options::Program;
use crate::place::{Hosts, LOCAL};
use crate::protocol::{ADOPTED, News, Order, Report, Who};
use crate::signals::Signals;

enum Event {
    Heard(usize, io::Result<Report>),
    /// An order from one of our own threads.
    Relay(usize, Order),
}

struct Remote {
    agent: Agent,
    has_answered: bool,
}

struct Head {
    /// The options for the whole job.
    options: Program,
    hosts: Hosts,
    local: Host,
    remotes: BTreeMap<usize, Remote>,
    /// Agents whose helpers have finished.
    leaving: Vec<Process>,
    post: Post<Event>,
    /// Jobs that have no places yet.
    wishes: Vec<Wish>,
    jobs: BTreeMap<u32, Job>,
    last_job: u32,
    names: Names,
    printer: Option<Printer>,
    input_in_flight: Option<mpsc::Receiver<()>>,
    one_rank: bool,
    phase: Phase,
    deadline: Option<Instant>,
    failure: Option<Failure>,
    finishing: bool,
    watch: Watch,
}

/// Runs a command line's job, and returns the exit status.
pub fn run(programs: Vec<Program>) -> io::Result<u8> {
    environment::set_parameters(&programs)?;
    let (mut head, signals, inbox) = Head::new(Program::for_whole_job(&programs))?;
    let wish = Wish::new(programs, &mut head.hosts)?;
    head.wishes.push(wish);
    head.supervise(&signals, &inbox)
}

/// Serves the process that started us, whose link is our standard input, and the jobs that it spawns.
pub fn adopt() -> io::Result<u8> {
    let (mut head, signals, inbox) = Head::new(Program::default())?;
    head.local.adopt(Link::from_file(io::stdin().as_fd().try_clone_to_owned()?)?);
    head.jobs.insert(ADOPTED.job, Job::new([LOCAL].into_iter(), None));
    head.last_job = 1;
    head.supervise(&signals, &inbox)
}

impl Head {
    fn new(options: Program) -> io::Result<(Self, Signals, Inbox<Event>)> {
        let (hosts, signals, (post, inbox)) = (Hosts::new(&options)?, Signals::capture()?, inbox::open()?);
        let to_us = post.clone();
        let report = Arc::new(move |report| to_us(Event::Heard(LOCAL, Ok(report))));
        let timeout = options.timeout.filter(|&seconds| seconds > 0);
        let head = Self {
            options,
            hosts,
            local: Host::new(report, signals.original_mask, true)?,
            remotes: BTreeMap::new(),
            leaving: Vec::new(),
            post,
            wishes: Vec::new(),
            jobs: BTreeMap::new(),
            last_job: 0,
            names: Names::default(),
            printer: None,
            input_in_flight: None,
            one_rank: false,
            phase: Phase::Running,
            deadline: timeout.map(|seconds| Instant::now() + Duration::from_secs(seconds.into())),
            failure: None,
            finishing: false,
            watch: Watch::default(),
        };
        Ok((head, signals, inbox))
    }

    fn supervise(mut self, signals: &Signals, inbox: &Inbox<Event>) -> io::Result<u8> {
        loop {
            for event in inbox.take() {
                self.handle(event);
            }
            if self.finishing && self.remotes.is_empty() {
                return self.conclude();
            }
            self.keep_watch();
            self.grant_wishes();
            self.jobs.retain(|_, job| job.alive > 0 || !job.awaited.is_empty());
            if self.jobs.is_empty() && self.wishes.is_empty() && !mem::replace(&mut self.finishing, true) {
                self.tell_all(|| Order::Finish);
                continue;
            }
            let deadline = self.deadline.into_iter().chain(self.watch.deadline()).min();
            self.local.serve([signals.as_fd(), inbox.as_fd()], deadline)?;
            while let Some(signal) = signals.next() {
                self.on_signal(signal)?;
            }
            if self.deadline.is_some_and(|at| at <= Instant::now()) {
                self.escalate();
            }
        }
    }

    fn conclude(mut self) -> io::Result<u8> {
        let deadline = Instant::now() + Duration::from_secs(2);
        self.leaving.iter_mut().for_each(|process| _ = process.wait_until(deadline));
        match self.printer.map_or(Ok(()), Printer::finish) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(128 + libc::SIGPIPE as u8),
            result => result.map_err(about("cannot write the job's output"))?,
        }
        let Some(failure) = self.failure else { return Ok(0) };
        if !self.options.quiet || failure.cause == Cause::Launch {
            eprintln!("mpirun: {}", failure.text);
        }
        Ok(failure.status)
    }

    fn tell(&mut self, host: usize, order: Order) {
        match self.remotes.get(&host) {
            Some(remote) => remote.agent.wire.send(order),
            None if host == LOCAL => self.local.obey(order),
            None => {}
        }
    }

    fn tell_all(&mut self, order: impl Fn() -> Order) {
        self.remotes.values().for_each(|remote| remote.agent.wire.send(order()));
        self.local.obey(order());
    }

    fn answer(&mut self, who: Who, answer: Answer) {
        if let Some(job) = self.jobs.get(&who.job) {
            self.tell(job.ranks[who.rank as usize].host, Order::Answer(who, answer));
        }
    }

    fn handle(&mut self, event: Event) {
        let (host, report) = match event {
            Event::Relay(host, order) => return self.tell(host, order),
            Event::Heard(host, Err(cause)) => return self.on_loss(host, &cause),
            Event::Heard(host, Ok(report)) => (host, report),
        };
        self.remotes.entry(host).and_modify(|remote| remote.has_answered = true);
        match report {
            Report::Surveyed(Ok(topology)) => self.hosts[host].topology = Some(topology),
            Report::Surveyed(Err(why)) => self.on_unreachable(host, &format!("on {}: {why}", self.hosts[host].name)),
            Report::Launched(job, outcome) => self.on_launched(host, job, outcome),
            Report::Rank(who, news) => self.on_news(host, who, news),
            Report::Sighted(who, inquiry, sighting) => self.on_sighting(who, inquiry, sighting),
            Report::Output(who, stream, bytes) => self.printer().print(host, (who, stream), bytes),
            Report::InputTaken => _ = self.input_in_flight.as_ref().map(mpsc::Receiver::try_recv),
            Report::Finished => self.leaving.extend(self.remotes.remove(&host).map(|remote| remote.agent.process)),
        }
    }

    fn printer(&mut self) -> &Printer {
        self.printer.get_or_insert_with(|| {
            let post = self.post.clone();
            Printer::start(&self.options, self.one_rank, move |host, len| post(Event::Relay(host, Order::Credit(len))))
        })
    }

    fn on_news(&mut self, host: usize, who: Who, news: News) {
        let Some(job) = self.jobs.get_mut(&who.job) else { return };
        let News::Said(message) = news else {
            self.watch.forget(who);
            return match job.hear(who, &self.hosts[host].name, &news) {
                Some((failure, true)) => self.fail(failure.cause, failure.status, failure.text),
                Some((failure, false)) => self.record(failure),
                None => {}
            };
        };
        let run = job.ranks[who.rank as usize].runs;
        let answer = match message {
            FromRank::Hello { .. } | FromRank::Scene(..) => return,
            FromRank::Pulse(inquiry, pulse) => return self.on_pulse(host, who, inquiry, pulse),
            FromRank::Active(active) => return job.ranks[who.rank as usize].set_active(active),
            FromRank::Abort { code } => {
                return self.fail(Cause::Abort, code as u8, format!("{who} aborted the job with code {code}"));
            }
            FromRank::Card(card) => {
                let askers = job.cards.add((run, who.rank), card.clone());
                return askers.into_iter().for_each(|asker| self.answer(asker, Ok(card.clone())));
            }
            FromRank::Ask(Request::Card(rank)) => job.cards.get((run, rank), who).map(Ok),
            FromRank::Ask(Request::Publish { service, port }) => Some(self.names.publish(service, port)),
            FromRank::Ask(Request::Unpublish(service)) => Some(self.names.unpublish(&service)),
            FromRank::Ask(Request::Lookup(service)) => Some(self.names.lookup(&service)),
            FromRank::Ask(Request::Spawn { programs, port, folder }) => {
                let wish = self.wish_to_spawn(who, programs, port, folder);
                wish.map(|wish| self.wishes.push(wish)).err().map(|error| Err(error.to_string()))
            }
        };
        answer.into_iter().for_each(|answer| self.answer(who, answer));
    }
}
