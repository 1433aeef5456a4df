//! One collective call in progress: the messages that its algorithm may exchange.

use std::cell::Cell;

use smallvec::SmallVec;

use super::board::Turn;
use super::hierarchy::{Clusters, Hierarchy};
use super::team::{Channel, Team};
use crate::buffer::Buffer;
use crate::engine::{self, Outgoing, Request};
use crate::error::Error;
use crate::group::Group;
use crate::object::Obj;

pub type Requests = SmallVec<[Obj<Request>; 8]>;

/// An algorithm always runs to its end, so that no peer is left waiting. The first error is kept for then.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(super) team: &'a Team,
    peers: &'a Group,
    channel: Channel,
    tag: i32,
    failure: &'a Cell<Option<Error>>,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(super) fn new(team: &'a Team, tag: i32, failure: &'a Cell<Option<Error>>) -> Self {
        Self { team, peers: &team.peers, channel: Channel::Collective, tag, failure }
    }

    /// The same call within our side of an intercommunicator.
    pub fn own_side(&self) -> Self {
        if self.team.inter { Self { peers: &self.team.group, channel: Channel::OwnSide, ..*self } } else { *self }
    }

    /// The same call among some of its ranks.
    pub(super) fn among(&self, team: &'a Team, channel: Channel) -> Self {
        Self { team, peers: &team.group, channel, ..*self }
    }

    #[inline(always)]
    fn hierarchy(&self) -> Option<&'a Hierarchy> {
        let hierarchy = self.team.hierarchy.as_ref().filter(|_| matches!(self.channel, Channel::Collective))?;
        Some(hierarchy.get_or_init(|| Box::new(Hierarchy::of(self.team))))
    }

    #[inline(always)]
    pub(super) fn hosts(&self) -> Option<&'a Clusters> {
        self.hierarchy()?.hosts.as_ref()
    }

    #[inline(always)]
    pub(super) fn subtrees(&self) -> Option<&'a Clusters> {
        self.hierarchy()?.subtrees.as_ref()
    }

    #[inline(always)]
    pub fn is_inter(&self) -> bool {
        self.team.inter && matches!(self.channel, Channel::Collective)
    }

    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.team.rank
    }

    /// The size of the group that it addresses.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.peers.size()
    }

    /// The team's board, once earlier calls are done with it. Nothing may be awaited before this.
    #[inline(always)]
    pub(super) fn board(&self) -> impl Future<Output = Option<Turn<'a>>> {
        self.team.board.take_turn(self)
    }

    #[cold]
    pub fn fail(&self, error: Error) {
        self.failure.set(self.failure.take().or(Some(error)));
    }

    /// Reports a block of `len` bytes from `rank` that does not fit in `room`.
    #[inline(always)]
    pub(super) fn check_fit(&self, rank: usize, len: usize, room: usize) {
        if len > room {
            self.fail(error!(MPI_ERR_TRUNCATE, "{len} bytes came from rank {rank}, and the buffer holds {room}"));
        }
    }

    /// Whether `rank` gave a reduction as many bytes as we did; an error if not.
    #[inline(always)]
    pub(super) fn check_equal(&self, rank: usize, theirs: usize, ours: usize) -> bool {
        if theirs != ours {
            self.fail(error!(MPI_ERR_TRUNCATE, "rank {rank} gave {theirs} bytes where this rank expects {ours}"));
        }
        theirs == ours
    }

    /// This rank's block for itself.
    #[inline]
    pub(super) fn copy(&self, from: &Buffer, to: &Buffer) {
        self.check_fit(self.rank(), from.len(), to.len());
        to.copy_from(from);
    }

    pub fn start_send(&self, to: usize, buffer: Buffer) -> Obj<Request> {
        let envelope = self.team.pattern(self.channel, self.rank() as i32, self.tag);
        Request::send(Outgoing { to: self.peers.proc(to), envelope, synchronous: false }, buffer)
    }

    pub fn start_receive(&self, from: usize, buffer: Buffer) -> Obj<Request> {
        Request::receive(self.team.pattern(self.channel, from as i32, self.tag), buffer, None)
    }

    /// Returns how many bytes were received.
    pub async fn wait(&self, request: Obj<Request>) -> usize {
        let (status, result) = request.completion().await;
        result.unwrap_or_else(|error| self.fail(error));
        status.bytes
    }

    /// All are started before the first is waited for.
    pub async fn wait_all(&self, requests: impl IntoIterator<Item = Obj<Request>>) {
        let requests: Requests = requests.into_iter().collect();
        for request in requests {
            self.wait(request).await;
        }
    }

    pub async fn send(&self, to: usize, buffer: Buffer) {
        self.wait(self.start_send(to, buffer)).await;
    }

    pub async fn receive(&self, from: usize, buffer: Buffer) -> usize {
        let pattern = self.team.pattern(self.channel, from as i32, self.tag);
        match engine::receive_directly(self.peers.proc(from), pattern, &buffer) {
            Some(status) => status.bytes,
            None => self.wait(Request::receive(pattern, buffer, None)).await,
        }
    }

    pub async fn exchange(&self, to: usize, send: Buffer, from: usize, receive: Buffer) -> usize {
        let sending = self.start_send(to, send);
        let received = self.receive(from, receive).await;
        self.wait(sending).await;
        received
    }
}
