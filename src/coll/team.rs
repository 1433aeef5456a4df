//! A team: the processes of a communicator, its context, and the count of its collective calls.

use std::cell::{Cell, OnceCell};

use super::board::BoardSlot;
use super::call::Call;
use super::hierarchy::Hierarchy;
use crate::engine::{self, Context, Envelope, Outgoing};
use crate::error::Result;
use crate::group::Group;
use crate::object::Obj;
use crate::proc::Proc;
use crate::{rte, transport};

/// A team's context is a multiple of [`Channel::SPAN`], and each kind of traffic adds its own number.
#[derive(Clone, Copy)]
pub enum Channel {
    User,
    Collective,
    /// Collective steps within one side of an intercommunicator.
    OwnSide,
    CreateGroup,
    CreateIntercomm,
    /// Where a partitioned send meets its receive.
    Partitioned,
    /// The two levels of a collective across hosts.
    Inner,
    Outer,
}

impl Channel {
    pub const SPAN: u64 = 8;

    /// The team's context and the channel that a message's context is made of.
    pub fn split(context: Context) -> (Context, Self) {
        use Channel::*;
        let all: [_; Self::SPAN as usize] =
            [User, Collective, OwnSide, CreateGroup, CreateIntercomm, Partitioned, Inner, Outer];
        (Context(context.0 & !(Self::SPAN - 1)), all[(context.0 % Self::SPAN) as usize])
    }
}

pub struct Team {
    pub group: Obj<Group>,
    /// The group whose ranks calls name: the remote one in an intercommunicator, else `group`.
    pub peers: Obj<Group>,
    pub rank: usize,
    pub inter: bool,
    /// It changes only while `MPI_Comm_idup` is making the team.
    pub context: Cell<Context>,
    /// Each call's messages have a tag of their own: `calls`, unless the team is a fork with its one tag.
    calls: Cell<u32>,
    forks: Cell<u32>,
    fork_tag: Option<i32>,
    pub(super) board: BoardSlot,
    /// `None` in a job on one host.
    pub(super) hierarchy: Option<OnceCell<Box<Hierarchy>>>,
}

impl Team {
    /// This process is in `group`.
    pub fn new(group: Obj<Group>, remote: Option<Obj<Group>>, context: Context) -> Self {
        let rank = group.rank_of(rte::job().me).expect("a team includes the process that makes it");
        let (inter, peers) = (remote.is_some(), remote.unwrap_or_else(|| group.clone()));
        let board = BoardSlot::new(!inter && group.size() > 1);
        let hierarchy = (!rte::job().placement.is_one_host()).then(OnceCell::new);
        let (context, calls, forks) = (Cell::new(context), Cell::new(0), Cell::new(0));
        Self { group, peers, rank, inter, context, calls, forks, fork_tag: None, board, hierarchy }
    }

    /// Whether messages between all of `group` go through shared memory.
    pub fn shares_memory(&self) -> bool {
        self.group.procs().all(transport::shares_memory)
    }

    pub fn remote(&self) -> Option<Obj<Group>> {
        self.inter.then(|| self.peers.clone())
    }

    /// A team for one persistent operation: those may be started in a different order on each rank.
    pub fn fork(&self) -> Self {
        // Negative, but never MPI_ANY_TAG.
        let tag = i32::MIN + (self.forks.replace(self.forks.get().wrapping_add(1)) % (1 << 30)) as i32;
        Self { fork_tag: Some(tag), ..Self::new(self.group.clone(), self.remote(), self.context.get()) }
    }

    /// The pattern for a receive. `source` and `tag` may be wildcards.
    #[inline(always)]
    pub fn pattern(&self, channel: Channel, source: i32, tag: i32) -> Envelope {
        Envelope { context: Context(self.context.get().0 + channel as u64), source, tag }
    }

    /// A standard send to a rank of `peers`.
    #[inline(always)]
    pub fn outgoing(&self, channel: Channel, to: usize, tag: i32) -> Outgoing {
        Outgoing { to: self.peers.proc(to), envelope: self.pattern(channel, self.rank as i32, tag), synchronous: false }
    }

    /// The tag of the collective call that began last, or -1.
    pub fn latest_tag(&self) -> i32 {
        self.calls.get().checked_sub(1).map_or(-1, |number| number as i32 & i32::MAX)
    }

    /// The team of one level of the collective call that is under way across hosts.
    fn level(&self, channel: Channel) -> Option<&Self> {
        self.hierarchy.as_ref()?.get()?.level_in_use(channel)
    }

    /// Whom the source of an envelope stands for, if that can be told.
    pub fn sender(&self, channel: Channel, source: usize) -> Option<Proc> {
        let group = match channel {
            Channel::OwnSide => &self.group,
            Channel::Inner | Channel::Outer => &self.level(channel)?.group,
            _ => &self.peers,
        };
        (source < group.size()).then(|| group.proc(source))
    }

    /// The member that a call is waiting for at a board.
    pub fn awaited_at_board(&self) -> Option<Proc> {
        self.board.awaited().or_else(|| self.level(Channel::Inner)?.board.awaited())
    }

    /// Runs the team's next collective operation. Its place in the order is that of its first poll.
    #[inline(always)]
    pub async fn run(&self, operation: impl AsyncFnOnce(&Call<'_>)) -> Result<()> {
        let number = self.calls.replace(self.calls.get().wrapping_add(1));
        let failure = Cell::new(None);
        operation(&Call::new(self, self.fork_tag.unwrap_or(number as i32 & i32::MAX), &failure)).await;
        failure.into_inner().map_or(Ok(()), Err)
    }

    #[inline(always)]
    pub fn run_blocking(&self, operation: impl AsyncFnOnce(&Call<'_>)) -> Result<()> {
        engine::block_on(self.run(operation))
    }
}
