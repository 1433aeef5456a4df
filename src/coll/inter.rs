//! Collectives between two groups: each side works within itself, and rank 0 speaks for it.

use super::messages::{movement, reduction};
use super::span::Span;
use super::{Call, Root, Shares};
use crate::buffer::Buffer;
use crate::op::Reducer;
use crate::sys::scratch::Scratch;

/// The two ranks 0 swap, and each tells its side what it got.
pub async fn trade(call: &Call<'_>, ours: &Buffer, theirs: &Buffer) {
    if call.rank() == 0 {
        call.exchange(0, ours.clone(), 0, theirs.clone()).await;
    }
    movement::bcast(&call.own_side(), theirs, 0).await;
}

pub async fn barrier(call: &Call<'_>) {
    movement::barrier(&call.own_side()).await;
    trade(call, &Buffer::EMPTY, &Buffer::EMPTY).await;
}

pub async fn bcast(call: &Call<'_>, buffer: &Buffer, root: Root) {
    match root {
        Root::Me => call.send(0, buffer.clone()).await,
        Root::Elsewhere => {}
        Root::Peer(root) => {
            if call.rank() == 0 {
                call.receive(root, buffer.clone()).await;
            }
            movement::bcast(&call.own_side(), buffer, 0).await;
        }
    }
}

/// Our side's result, at its rank 0.
async fn reduce_own_side(call: &Call<'_>, input: Span, reducer: &Reducer) -> Scratch {
    let result = Scratch::new(if call.rank() == 0 { input.len() } else { 0 });
    reduction::reduce(&call.own_side(), input, Span::over(&result), reducer, 0).await;
    result
}

pub async fn reduce(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, root: Root) {
    match root {
        Root::Me => _ = call.check_equal(0, call.receive(0, output.buffer()).await, output.len()),
        Root::Elsewhere => {}
        Root::Peer(root) => {
            let result = reduce_own_side(call, input, reducer).await;
            if call.rank() == 0 {
                call.send(root, Buffer::over(&result)).await;
            }
        }
    }
}

pub async fn allreduce(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer) {
    let result = reduce_own_side(call, input, reducer).await;
    trade(call, &Buffer::over(&result), &output.buffer()).await;
}

pub async fn reduce_scatter(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, shares: &Shares) {
    let whole = Scratch::new(input.len());
    allreduce(call, input, Span::over(&whole), reducer).await;
    output.copy_from(Span::over(&whole).slice(shares.range(call.rank())));
}
