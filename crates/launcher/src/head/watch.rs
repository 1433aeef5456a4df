//! Finding a deadlock, and gathering the picture of a job.
//!
//! A rank gives its pulse only when nothing in its own process can move it. Once all have, they are asked again. If
//! every pulse is unchanged, there was a moment between the two rounds at which all were idle, and each has looked
//! for work since. If no frame was on a network either, none will ever move. A rank that can move does not answer,
//! and the round stays open at no cost.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::mem;
use std::time::{Duration, Instant};

use oxmpi_runtime::stall::{Inquiry, Pulse};

use super::Head;
use super::ending::Phase;
use super::job::Cause;
use super::picture::Picture;
use crate::protocol::{Order, Sighting, Who};

/// A sleeping rank looks five times a second, and then its helper reads debug information.
const PATIENCE: Duration = Duration::from_secs(1);
/// In a deadlock every rank will answer.
const PATIENCE_IN_DEADLOCK: Duration = Duration::from_secs(30);

/// Why a picture is taken. A later one overrides an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occasion {
    Request,
    Deadlock,
    Quit,
    TimeLimit,
}

#[derive(Default)]
pub struct Watch {
    inquiry: Inquiry,
    pulses: BTreeMap<Who, Pulse>,
    earlier_pulses: BTreeMap<Who, Pulse>,
    sightings: BTreeMap<Who, Sighting>,
    /// The picture that is being taken, and when it is printed at the latest.
    exposure: Option<(Occasion, Instant)>,
    is_deadlocked: bool,
}

impl Watch {
    pub fn deadline(&self) -> Option<Instant> {
        self.exposure.map(|(_, deadline)| deadline)
    }

    /// One of its programs has begun or ended.
    pub fn forget(&mut self, who: Who) {
        self.is_deadlocked = false;
        self.pulses.remove(&who);
        self.sightings.remove(&who);
    }

    fn proves_deadlock(&self) -> bool {
        let jobs: BTreeSet<_> = self.pulses.values().map(|pulse| pulse.job).collect();
        self.pulses == self.earlier_pulses
            && self.pulses.values().fold(0, |sum, pulse| pulse.traffic.wrapping_add(sum)) == 0
            && self.pulses.values().flat_map(|pulse| &pulse.partners).all(|job| jobs.contains(job))
    }
}

impl Head {
    fn inquire(&mut self, wants_scene: bool) {
        let inquiry = self.watch.inquiry.next(wants_scene);
        (self.watch.inquiry, self.watch.earlier_pulses) = (inquiry, mem::take(&mut self.watch.pulses));
        self.watch.sightings.clear();
        self.tell_all(|| Order::Inquire(inquiry));
    }

    pub(super) fn on_pulse(&mut self, host: usize, who: Who, inquiry: Inquiry, pulse: Pulse) {
        if inquiry == self.watch.inquiry {
            self.watch.pulses.insert(who, pulse);
        } else {
            // Its memory may be newer than the inquiry.
            self.tell(host, Order::Inquire(self.watch.inquiry));
        }
    }

    pub(super) fn on_sighting(&mut self, who: Who, inquiry: Inquiry, sighting: Sighting) {
        if inquiry == self.watch.inquiry {
            self.watch.sightings.insert(who, sighting);
        }
    }

    pub(super) fn take_picture(&mut self, occasion: Occasion) {
        let deadline = Instant::now() + if occasion == Occasion::Deadlock { PATIENCE_IN_DEADLOCK } else { PATIENCE };
        self.watch.exposure = Some(match self.watch.exposure {
            Some((other, its_deadline)) => (occasion.max(other), deadline.min(its_deadline)),
            None => (self.inquire(true), (occasion, deadline)).1,
        });
    }

    /// Acts on the answers that have come.
    pub(super) fn keep_watch(&mut self) {
        let alive: usize = self.jobs.values().map(|job| job.alive).sum();
        if self.phase != Phase::Running {
            self.watch.exposure = None;
        } else if let Some((occasion, deadline)) = self.watch.exposure {
            let ranks = self.jobs.values().flat_map(|job| &job.ranks);
            if self.watch.sightings.len() >= ranks.filter(|it| it.alive && it.active).count()
                || deadline <= Instant::now()
            {
                self.show_picture(occasion);
            }
        } else if alive > 0 && self.watch.pulses.len() >= alive && !self.watch.is_deadlocked {
            self.watch.is_deadlocked = self.watch.proves_deadlock();
            if self.watch.is_deadlocked { self.take_picture(Occasion::Deadlock) } else { self.inquire(false) }
        }
    }

    fn show_picture(&mut self, occasion: Occasion) {
        let everyone = self.jobs.iter().flat_map(|(&job, it)| (0..).map(move |rank| Who { job, rank }).zip(&it.ranks));
        let picture = Picture::new(everyone, &self.watch.sightings, self.watch.is_deadlocked).to_string();
        if !(self.options.quiet && occasion == Occasion::TimeLimit) {
            // One write, so that the ranks' output does not cut in.
            let _ = io::stderr().write_all(picture.as_bytes());
        }
        self.watch.exposure = None;
        self.inquire(false);
        match occasion {
            Occasion::TimeLimit => {
                self.fail(Cause::Outside, libc::ETIMEDOUT as u8, "the job reached its time limit".into())
            }
            Occasion::Quit => self.end_by(libc::SIGQUIT),
            Occasion::Deadlock if self.options.abort_on_deadlock => {
                self.fail(Cause::Outside, libc::EDEADLK as u8, "the job was ended because of its deadlock".into());
            }
            Occasion::Deadlock | Occasion::Request => {}
        }
    }

    pub(super) fn is_quitting(&self) -> bool {
        self.watch.exposure.is_some_and(|(occasion, _)| occasion >= Occasion::Quit)
    }
}
