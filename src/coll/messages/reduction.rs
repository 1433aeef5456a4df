//! Reductions by messages. All but the scans follow the canonical tree (see [`Reducer`]).

use super::halving;
use super::movement::{self, distances, others};
use crate::buffer::pieces;
use crate::coll::call::Requests;
use crate::coll::span::Span;
use crate::coll::{Blocks, Call, Root, Shares};
use crate::op::Reducer;
use crate::sys::scratch::Scratch;

/// How much of a rank's share is folded at a time, so that the operands stay in its cache.
const SEGMENT: usize = 256 << 10;
/// The same over a network, where each message costs more.
const NETWORK_SEGMENT: usize = 2 << 20;
/// From here an allreduce shares out the folding.
const LONG_ALLREDUCE: usize = 64 << 10;

/// Whether it pays to share out the folding, at a message for every pair of ranks.
fn is_long(call: &Call, input: Span) -> bool {
    call.size() > 1 && input.len() >= (32 << 10) * call.size()
}

pub(super) async fn receive(call: &Call<'_>, from: usize, span: Span) {
    call.check_equal(from, call.receive(from, span.buffer()).await, span.len());
}

pub(super) async fn swap(call: &Call<'_>, partner: usize, ours: Span, theirs: Span) {
    call.check_equal(partner, call.exchange(partner, ours.buffer(), partner, theirs.buffer()).await, theirs.len());
}

/// Sets `out` from our partial result and the partner's, with the lower ranks on the left.
pub(super) fn merge(call: &Call, reducer: &Reducer, out: Span, ours: Span, partner: usize, theirs: Span) {
    if call.rank() < partner { out.combine(reducer, ours, theirs) } else { out.combine(reducer, theirs, ours) }
}

fn blocks(call: &Call, span: Span, shares: &Shares) -> Blocks {
    Blocks::Listed((0..call.size()).map(|rank| span.slice(shares.range(rank)).buffer()).collect())
}

pub async fn reduce(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, root: usize) {
    if !is_long(call, input) {
        return tree(call, input, output, reducer, root).await;
    }
    let shares = Shares::split(input.len(), call.size(), reducer);
    if call.rank() == root {
        pairwise(call, input, output.slice(shares.range(root)), reducer, &shares).await;
        movement::gather(call, None, &blocks(call, output, &shares), Root::Me).await;
    } else {
        let ours = Scratch::new(shares.range(call.rank()).len());
        pairwise(call, input, Span::over(&ours), reducer, &shares).await;
        call.send(root, Span::over(&ours).buffer()).await;
    }
}

/// Aligned blocks of ranks merge in pairs. A block's result is held by the root if it is there, else by its first rank.
async fn tree(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, root: usize) {
    let (rank, size) = (call.rank(), call.size());
    let holder =
        |member: usize, width: usize| if member / width == root / width { root } else { member / width * width };
    let (theirs, spare) = (Scratch::new(input.len()), Scratch::new(if rank == root { 0 } else { input.len() }));
    let (mut partial, merged) = (input, if rank == root { output } else { Span::over(&spare) });
    for width in distances(size) {
        let partner = holder(rank ^ width, width);
        if partner >= size {
            continue;
        } else if holder(rank, 2 * width) != rank {
            return call.send(partner, partial.buffer()).await;
        }
        receive(call, partner, Span::over(&theirs)).await;
        merge(call, reducer, merged, partial, partner, Span::over(&theirs));
        partial = merged;
    }
    output.copy_from(partial);
}

pub async fn allreduce(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer) {
    if call.size() == 1 {
        output.copy_from(input);
    } else if input.len() >= LONG_ALLREDUCE {
        let each = if call.team.shares_memory() { SEGMENT } else { NETWORK_SEGMENT };
        for segment in pieces(input.len(), reducer.whole_units(each * call.size())) {
            Box::pin(halving::allreduce(call, input.slice(segment.clone()), output.slice(segment), reducer)).await;
        }
    } else if call.size().is_power_of_two() {
        // Recursive doubling.
        let (theirs, mut partial) = (Scratch::new(input.len()), input);
        for partner in distances(call.size()).map(|width| call.rank() ^ width) {
            swap(call, partner, partial, Span::over(&theirs)).await;
            merge(call, reducer, output, partial, partner, Span::over(&theirs));
            partial = output;
        }
        output.copy_from(partial);
    } else {
        tree(call, input, output, reducer, 0).await;
        movement::bcast(call, &output.buffer(), 0).await;
    }
}

pub async fn reduce_scatter(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, shares: &Shares) {
    if call.size() <= 4 || is_long(call, input) {
        return pairwise(call, input, output, reducer, shares).await;
    }
    let whole = Scratch::new(input.len());
    allreduce(call, input, Span::over(&whole), reducer).await;
    output.copy_from(Span::over(&whole).slice(shares.range(call.rank())));
}

/// Each rank collects every operand of its share and folds them.
async fn pairwise(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, shares: &Shares) {
    let (own, room) = (input.slice(shares.range(call.rank())), output.len().next_multiple_of(16));
    let scratch = Scratch::new((call.size() - 1) * room);
    let operand = |rank: usize| {
        let at = (rank - usize::from(rank > call.rank())) * room;
        if rank == call.rank() { own } else { Span::over(&scratch).slice(at..at + own.len()) }
    };
    let receives: Vec<_> = others(call).map(|rank| (rank, call.start_receive(rank, operand(rank).buffer()))).collect();
    let sends: Requests =
        others(call).map(|rank| call.start_send(rank, input.slice(shares.range(rank)).buffer())).collect();
    for (rank, request) in receives {
        call.check_equal(rank, call.wait(request).await, own.len());
    }
    call.wait_all(sends).await;
    output.fold(reducer, call.size(), operand);
}

/// Recursive doubling. A rank keeps its block's total, and adds to its prefix the totals of blocks below it.
pub async fn scan(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, inclusive: bool) {
    let scratch = [(); 2].map(|()| Scratch::new(input.len()));
    let [total, theirs] = scratch.each_ref().map(Span::over);
    total.copy_from(input);
    let mut has_prefix = inclusive;
    if inclusive {
        output.copy_from(input);
    }
    for partner in distances(call.size()).map(|width| call.rank() ^ width).filter(|&partner| partner < call.size()) {
        swap(call, partner, total, theirs).await;
        merge(call, reducer, total, total, partner, theirs);
        if partner < call.rank() {
            if has_prefix {
                output.combine(reducer, theirs, output)
            } else {
                output.copy_from(theirs)
            }
            has_prefix = true;
        }
    }
}
