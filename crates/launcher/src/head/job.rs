//! What the head knows of a job's ranks, and which of their doings are failures.

use std::collections::BTreeSet;

use super::directory::Cards;
use crate::protocol::{News, Who};
use crate::signals;

/// Why a job failed. The one with the least cause gives the exit status.
pub struct Failure {
    pub cause: Cause,
    pub status: u8,
    pub text: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Outside,
    Launch,
    LostHost,
    Abort,
    Exit(Who),
    Desertion(Who),
}

pub struct Rank {
    pub host: usize,
    pub alive: bool,
    /// How many MPI programs it has run: a script may run several in turn.
    pub runs: usize,
    /// Whether it is between initialising and finalising.
    pub active: bool,
    /// Whether its latest program has got as far as that.
    has_been_active: bool,
}

impl Rank {
    pub fn set_active(&mut self, active: bool) {
        self.active = active;
        self.has_been_active |= active;
    }
}

#[derive(Default)]
pub struct Job {
    pub ranks: Vec<Rank>,
    pub alive: usize,
    /// The most that any rank has run, or is awaited to.
    runs: usize,
    pub cards: Cards,
    /// The hosts that have yet to say that they started their part.
    pub awaited: BTreeSet<usize>,
    /// The rank that is spawning it, and each program's number of ranks.
    pub asker: Option<(Who, Vec<u32>)>,
}

impl Job {
    pub fn new(hosts: impl Iterator<Item = usize>, asker: Option<(Who, Vec<u32>)>) -> Self {
        let ranks: Vec<_> =
            hosts.map(|host| Rank { host, alive: true, runs: 0, active: false, has_been_active: false }).collect();
        // A parent waits for its children to call MPI_Init.
        Self { alive: ranks.len(), ranks, runs: asker.is_some().into(), asker, ..Self::default() }
    }

    /// Returns a failure, and whether it strands other ranks.
    pub fn hear(&mut self, who: Who, host: &str, news: &News) -> Option<(Failure, bool)> {
        let rank = &mut self.ranks[who.rank as usize];
        let (status, text) = match *news {
            News::Joined => {
                (rank.runs, rank.has_been_active) = (rank.runs + 1, false);
                let is_first = rank.runs > self.runs;
                self.runs = self.runs.max(rank.runs);
                let mut ranks = (0..self.ranks.len() as u32).take_while(|_| is_first);
                return ranks.find_map(|rank| self.absence(Who { rank, ..who }));
            }
            News::Said(_) => return None,
            News::Left => return self.desertion(who),
            News::Exited(code) => (code, format!("exited with status {code}")),
            News::Killed(signal) => (128 + signal, format!("was killed by {}", signals::describe(signal))),
        };
        self.alive -= usize::from(std::mem::take(&mut rank.alive));
        if status == 0 {
            return self.desertion(who).or_else(|| self.absence(who));
        }
        // Nobody waits for a rank that has finalised, and the others may still be saving their results.
        let has_finalised = rank.runs == self.runs && rank.has_been_active && !rank.active;
        let text = format!("{who} on {host} {text}");
        Some((Failure { cause: Cause::Exit(who), status: status as u8, text }, !has_finalised))
    }

    fn desertion(&self, who: Who) -> Option<(Failure, bool)> {
        self.ranks[who.rank as usize].active.then(|| deserted(who, "MPI_Finalize"))
    }

    /// A rank that has exited can never join the program that the others have started.
    fn absence(&self, who: Who) -> Option<(Failure, bool)> {
        let rank = &self.ranks[who.rank as usize];
        (!rank.alive && rank.runs < self.runs).then(|| deserted(who, "MPI_Init, which the others did"))
    }
}

fn deserted(who: Who, call: &str) -> (Failure, bool) {
    (Failure { cause: Cause::Desertion(who), status: 1, text: format!("{who} ended without calling {call}") }, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_death_strands_the_others_unless_the_rank_has_finalised() {
        for (states, strands) in [(&[][..], true), (&[true], true), (&[true, false], false)] {
            let (mut job, who) = (Job::new([0, 0].into_iter(), None), Who { job: 1, rank: 0 });
            job.hear(who, "here", &News::Joined);
            states.iter().for_each(|&active| job.ranks[0].set_active(active));
            assert_eq!(job.hear(who, "here", &News::Killed(9)).unwrap().1, strands, "{states:?}");
        }
    }
}
