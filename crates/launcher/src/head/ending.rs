//! How all the jobs end together: after a failure, a signal, the time limit or the loss of a host.

use std::io;
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGKILL, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGURG};
use rustix::process::{Signal, getpid, kill_process};

use super::Head;
use super::job::{Cause, Failure};
use super::watch::Occasion;
use crate::protocol::Order;
use crate::signals;

/// After a failure: how long the others have to report theirs, to act on `SIGTERM`, and to be reported dead.
const GRACE: Duration = Duration::from_millis(30);
const TERMINATION: Duration = Duration::from_secs(1);
const BURIAL: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Phase {
    Running,
    Failing,
    Terminating,
    Killing,
}

impl Head {
    /// What happens once we have signalled the ranks is our doing, and is not recorded.
    pub(super) fn record(&mut self, failure: Failure) {
        if self.phase <= Phase::Failing && self.failure.as_ref().is_none_or(|old| failure.cause < old.cause) {
            self.failure = Some(failure);
        }
    }

    pub(super) fn fail(&mut self, cause: Cause, status: u8, text: String) {
        self.record(Failure { cause, status, text });
        if self.phase == Phase::Running {
            (self.phase, self.deadline) = (Phase::Failing, Some(Instant::now() + GRACE));
        }
    }

    pub(super) fn on_signal(&mut self, number: i32) -> io::Result<()> {
        match number {
            SIGCHLD => self.local.reap()?,
            SIGTTIN => {}
            SIGTSTP => {
                self.signal_all(number);
                self.remotes.values().for_each(|remote| remote.agent.wire.pause());
                kill_process(getpid(), Signal::STOP)?;
            }
            SIGURG => self.take_picture(Occasion::Request),
            SIGQUIT if self.phase == Phase::Running && !self.is_quitting() => self.take_picture(Occasion::Quit),
            _ if signals::ENDING.contains(&number) => self.end_by(number),
            _ => self.signal_all(number),
        }
        Ok(())
    }

    pub(super) fn end_by(&mut self, signal: i32) {
        self.fail(Cause::Outside, 128 + signal as u8, format!("the job was ended by {}", signals::describe(signal)));
        if self.phase == Phase::Failing { self.terminate(signal) } else { self.escalate() }
    }

    pub(super) fn escalate(&mut self) {
        match self.phase {
            Phase::Running => {
                self.deadline = None;
                self.take_picture(Occasion::TimeLimit);
            }
            Phase::Failing => self.terminate(SIGTERM),
            Phase::Terminating => {
                self.signal_all(SIGKILL);
                (self.phase, self.deadline) = (Phase::Killing, Some(Instant::now() + BURIAL));
            }
            Phase::Killing => {
                // Once told to finish, a host has no ranks left, but may have output.
                if !self.finishing {
                    self.remotes.keys().copied().collect::<Vec<_>>().into_iter().for_each(|host| self.give_up(host));
                }
                self.deadline = None;
            }
        }
    }

    fn terminate(&mut self, signal: i32) {
        self.signal_all(signal);
        (self.phase, self.deadline) = (Phase::Terminating, Some(Instant::now() + TERMINATION));
        let unreached = self.remotes.iter().filter(|(_, remote)| !remote.has_answered).map(|(&host, _)| host);
        unreached.collect::<Vec<_>>().into_iter().for_each(|host| self.give_up(host));
    }

    fn signal_all(&mut self, signal: i32) {
        self.tell_all(|| Order::Signal(signal));
    }

    pub(super) fn on_loss(&mut self, host: usize, cause: &io::Error) {
        let Some(remote) = self.remotes.get_mut(&host) else { return };
        let (name, process) = (&self.hosts[host].name, &mut remote.agent.process);
        let is_closed = cause.kind() == io::ErrorKind::UnexpectedEof;
        let status = is_closed.then(|| process.wait_until(Instant::now() + Duration::from_millis(200))).flatten();
        let why = status.map_or(cause.to_string(), |status| format!("{} ended ({status})", process.name));
        if remote.has_answered {
            // Output may be lost even if its ranks have ended.
            let text = format!("lost the host {name}: {why}");
            self.fail(Cause::LostHost, 1, text);
        } else {
            let text = format!("cannot start a helper on {name}: {why}");
            self.on_unreachable(host, &text);
        }
        self.give_up(host);
    }

    /// Without its wire a helper exits, and its ranks die with it.
    pub(super) fn give_up(&mut self, host: usize) {
        self.remotes.remove(&host);
        for job in self.jobs.values_mut() {
            job.awaited.remove(&host);
            let ranks = job.ranks.iter_mut().filter(|rank| rank.host == host);
            job.alive -= ranks.map(|rank| usize::from(std::mem::take(&mut rank.alive))).sum::<usize>();
        }
    }
}
