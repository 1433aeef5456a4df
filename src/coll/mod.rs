//! Collective operations. Each is one `async fn`, which serves the blocking, nonblocking and persistent calls.
//!
//! The functions here choose an algorithm: from [`inter`] between two groups, from [`hierarchy`] across
//! hosts, from [`shared`] where the team has a board, and otherwise from [`messages`]. They choose only by values that are equal
//! on all ranks, and they ask for the board before they wait for anything else.

mod blocks;
mod board;
mod call;
mod hierarchy;
mod inter;
mod messages;
mod queue;
mod shared;
mod span;
mod team;

pub use blocks::Blocks;
pub use call::Call;
pub use inter::trade;
pub use messages::movement::{gather, neighbors, scatter};
pub use queue::{Place, Queue};
use span::Packed;
pub use team::{Channel, Team};

use crate::buffer::Buffer;
use crate::op::Reducer;

/// From here a broadcast over a network is cut up, so that the root sends it only once.
const LONG_BCAST: usize = 256 << 10;

/// A rank's part in an operation with a root.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Me,
    /// This rank of the group that we address.
    Peer(usize),
    /// Another rank of our side of an intercommunicator.
    Elsewhere,
}

impl Root {
    pub fn at(call: &Call, rank: usize) -> Self {
        if rank == call.rank() { Self::Me } else { Self::Peer(rank) }
    }

    /// The root's rank in an intracommunicator.
    fn rank(self, call: &Call) -> usize {
        if let Self::Peer(rank) = self { rank } else { call.rank() }
    }
}

pub async fn barrier(call: &Call<'_>) {
    if call.is_inter() {
        inter::barrier(call).await;
    } else if let Some(hosts) = call.hosts() {
        Box::pin(hosts.barrier(call)).await;
    } else if let Some(board) = call.board().await {
        shared::movement::barrier(&board).await;
    } else {
        messages::movement::barrier(call).await;
    }
}

pub async fn bcast(call: &Call<'_>, buffer: &Buffer, root: Root) {
    if call.is_inter() {
        inter::bcast(call, buffer, root).await;
    } else if let Some(hosts) = call.hosts() {
        Box::pin(hosts.bcast(call, buffer, root.rank(call))).await;
    } else if call.size() > 2 && buffer.len() >= LONG_BCAST && !call.team.shares_memory() {
        let is_root = root.rank(call) == call.rank();
        let data = if is_root { Packed::input(buffer) } else { Packed::output(buffer) };
        Box::pin(messages::halving::bcast(call, data.span, root.rank(call))).await;
        (!is_root).then(|| data.store());
    } else if call.size() > 2
        && let Some(board) = call.board().await
    {
        shared::movement::bcast(call, &board, buffer, root.rank(call)).await;
    } else {
        messages::movement::bcast(call, buffer, root.rank(call)).await;
    }
}

/// `send` is `None` when this rank's block is already in place.
pub async fn allgather(call: &Call<'_>, send: Option<&Buffer>, receive: &Blocks) {
    if let (true, Some(send)) = (call.is_inter(), send) {
        messages::movement::all_pairs(call, |_| send.clone(), receive).await;
    } else if let Some(hosts) = call.hosts().filter(|_| receive.longest() <= hierarchy::LONGEST_ALLGATHER / call.size())
    {
        Box::pin(hosts.allgather(call, send, receive)).await;
    } else if shared::pays(call.size() - 1, receive.longest())
        && let Some(board) = call.board().await
    {
        shared::movement::allgather(call, &board, send, receive).await;
    } else {
        messages::movement::allgather(call, send, receive).await;
    }
}

/// `send` is `None` when the blocks to send are in `receive`.
pub async fn alltoall(call: &Call<'_>, send: Option<&Blocks>, receive: &Blocks) {
    if let Blocks::Even { whole, .. } = receive
        && shared::pays(1, whole.len() / call.size())
        && whole.len() <= board::LONGEST_POST
        && let Some(board) = call.board().await
    {
        shared::movement::alltoall(call, &board, send.unwrap_or(receive), receive).await;
    } else if let Some(send) = send {
        messages::movement::all_pairs(call, |rank| send.get(rank), receive).await;
    } else {
        messages::movement::swap_in_place(call, receive).await;
    }
}

/// In the reductions `send` may be `receive`. Here `receive` matters only at the root.
pub async fn reduce(call: &Call<'_>, send: &Buffer, receive: &Buffer, reducer: &Reducer, root: Root) {
    let (input, output) = (Packed::input(send), Packed::output(receive));
    if call.is_inter() {
        inter::reduce(call, input.span, output.span, reducer, root).await;
    } else if let Some(subtrees) = call.subtrees() {
        Box::pin(subtrees.reduce(call, input.span, output.span, reducer, Some(root.rank(call)))).await;
    } else if let Some(board) = shared::reduction::board_for(call, reducer).await {
        shared::reduction::reduce(call, &board, input.span, output.span, reducer, Some(root.rank(call))).await;
    } else {
        messages::reduction::reduce(call, input.span, output.span, reducer, root.rank(call)).await;
    }
    output.store();
}

pub async fn allreduce(call: &Call<'_>, send: &Buffer, receive: &Buffer, reducer: &Reducer) {
    let (input, output) = (Packed::input(send), Packed::output(receive));
    if call.is_inter() {
        inter::allreduce(call, input.span, output.span, reducer).await;
    } else if let Some(subtrees) = call.subtrees() {
        Box::pin(subtrees.reduce(call, input.span, output.span, reducer, None)).await;
    } else if shared::pays(call.size() - 1, send.len())
        && let Some(board) = shared::reduction::board_for(call, reducer).await
    {
        shared::reduction::reduce(call, &board, input.span, output.span, reducer, None).await;
    } else {
        messages::reduction::allreduce(call, input.span, output.span, reducer).await;
    }
    output.store();
}

/// Rank `r` of our group gets the packed bytes `shares.range(r)` of the result.
pub async fn reduce_scatter(call: &Call<'_>, send: &Buffer, receive: &Buffer, reducer: &Reducer, shares: &Shares) {
    let input = Packed::input(send);
    // In place, the result would overwrite what other ranks have yet to get.
    let in_place = send.contiguous().is_some() && send.contiguous() == receive.contiguous();
    let output = if in_place { Packed::apart(receive) } else { Packed::output(receive) };
    if call.is_inter() {
        inter::reduce_scatter(call, input.span, output.span, reducer, shares).await;
    } else if shared::pays(1, send.len() / call.size())
        && let Some(board) = shared::reduction::board_for(call, reducer).await
    {
        shared::reduction::reduce_scatter(call, &board, input.span, output.span, reducer, shares).await;
    } else {
        messages::reduction::reduce_scatter(call, input.span, output.span, reducer, shares).await;
    }
    output.store();
}

pub async fn scan(call: &Call<'_>, send: &Buffer, receive: &Buffer, reducer: &Reducer, inclusive: bool) {
    let (input, output) = (Packed::input(send), Packed::output(receive));
    messages::reduction::scan(call, input.span, output.span, reducer, inclusive).await;
    if inclusive || call.rank() > 0 {
        output.store();
    }
}

/// Sets `inout = input op inout`.
pub fn reduce_local(input: &Buffer, inout: &Buffer, reducer: &Reducer) {
    let (left, right) = (Packed::input(input), Packed::input(inout));
    right.span.combine(reducer, left.span, right.span);
    right.store();
}

/// How a run of packed bytes is shared out among ranks, in their order.
pub enum Shares {
    /// `each` bytes apiece while `total` lasts.
    Even { each: usize, total: usize },
    /// Where each rank's share ends.
    Listed(Vec<usize>),
}

impl Shares {
    /// Nearly equal shares in whole units.
    fn split(total: usize, ranks: usize, reducer: &Reducer) -> Self {
        Self::Even { each: total.div_ceil(ranks).next_multiple_of(reducer.unit()), total }
    }

    #[inline]
    pub fn range(&self, rank: usize) -> std::ops::Range<usize> {
        match self {
            Self::Even { each, total } => (rank * each).min(*total)..((rank + 1) * each).min(*total),
            Self::Listed(ends) => rank.checked_sub(1).map_or(0, |before| ends[before])..ends[rank],
        }
    }
}
