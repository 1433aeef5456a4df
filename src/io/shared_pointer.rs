//! The file pointer that all ranks share. On one host it is a word of shared memory; else the first rank serves it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::members::Turn;
use crate::buffer::Buffer;
use crate::coll::{Channel, Team};
use crate::consts::MPI_ANY_SOURCE;
use crate::engine::{self, Request};
use crate::error::Result;
use crate::transport::sm::Region;

const ASK: i32 = 0;
const ANSWER: i32 = 1;

pub enum SharedPointer {
    Mapped { region: Region, owner: bool },
    Served(Rc<Counter>),
}

pub struct Counter {
    team: Team,
    /// It matters only at the first rank.
    position: Cell<usize>,
    closed: Cell<bool>,
}

impl Counter {
    fn advance(&self, bytes: usize) -> usize {
        if self.team.rank == 0 {
            return self.position.replace(self.position.get().wrapping_add(bytes));
        }
        let (mut asked, mut answer) = ([bytes], [0]);
        let answered = Request::receive(self.team.pattern(Channel::User, 0, ANSWER), Buffer::of(&mut answer), None);
        let sent = Request::send(self.team.outgoing(Channel::User, 0, ASK), Buffer::of(&mut asked));
        sent.wait().1.and(answered.wait().1).expect("a word fits in a word");
        answer[0]
    }

    async fn serve(self: Rc<Self>) {
        let mut word = [0];
        loop {
            let ask =
                Request::receive(self.team.pattern(Channel::User, MPI_ANY_SOURCE, ASK), Buffer::of(&mut word), None);
            engine::until(|| !ask.is_pending() || self.closed.get()).await;
            if ask.is_pending() {
                return ask.cancel().expect("a receive can be cancelled");
            }
            word[0] = self.advance(word[0]);
            let answer = self.team.outgoing(Channel::User, ask.outcome().0.source as usize, ANSWER);
            Request::send(answer, Buffer::of(&mut word)).completion().await.1.expect("a send does not fail");
        }
    }
}

impl SharedPointer {
    /// A collective step.
    pub async fn create(turn: &Turn<'_>, position: usize) -> Result<Self> {
        let (team, owner) = (turn.team(), turn.is_first());
        if !team.shares_memory() {
            let team = Team::new(team.group.clone(), None, team.context.get());
            let counter = Rc::new(Counter { team, position: Cell::new(position), closed: Cell::new(false) });
            owner.then(|| engine::serve(counter.clone().serve()));
            return Ok(Self::Served(counter));
        }
        let id = turn.delegate(|| Region::reserve(size_of::<u64>())).await?;
        let pointer = Region::open(id, size_of::<u64>()).map(|region| Self::Mapped { region, owner });
        let set = pointer.as_ref().map(|pointer| owner.then(|| pointer.set(position)));
        turn.agree(set.map_err(Clone::clone)).await?;
        pointer
    }

    pub fn get(&self) -> usize {
        self.advance(0)
    }

    /// Only the first rank may.
    pub fn set(&self, position: usize) {
        match self {
            Self::Mapped { region, .. } => region.get::<AtomicU64>(0).store(position as u64, SeqCst),
            Self::Served(counter) => counter.position.set(position),
        }
    }

    /// Returns where it was.
    pub fn advance(&self, bytes: usize) -> usize {
        match self {
            Self::Mapped { region, .. } => region.get::<AtomicU64>(0).fetch_add(bytes as u64, SeqCst) as usize,
            Self::Served(counter) => counter.advance(bytes),
        }
    }

    /// Once no rank will use it again.
    pub fn discard(&self) {
        match self {
            Self::Mapped { region, owner } => _ = owner.then(|| region.discard()),
            Self::Served(counter) => counter.closed.set(true),
        }
    }
}
