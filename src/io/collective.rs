//! Chooses how a collective transfer moves.
//!
//! Aggregating takes messages, which move only while the program is in MPI. So a nonblocking call gives
//! the worker a *head start* on its own pieces, and the ranks aggregate what is left when all are back.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;

use super::File;
use super::aggregate::Plan;
use super::direct::Transfer;
use super::disk::Moved;
use super::hints::Tuning;
use super::members::Turn;
use super::worker::Thread;
use crate::engine::until;
use crate::error::Result;

/// How much the worker moves between its looks at whether the ranks are back.
const RUNS_AT_ONCE: usize = 32;
const MOST_AT_ONCE: usize = 1 << 20;

pub async fn run(file: &File, transfer: &Transfer<'_>, thread: Thread) -> Result<Moved> {
    let tuning = file.tuning.get();
    if thread == Thread::Caller {
        return finish(file.members.turn().await, transfer, tuning, thread).await;
    }
    if transfer.atomic || !file.prospect.get().allows(transfer.direction, &tuning) {
        return Ok(transfer.run_on(thread).await);
    }
    let ((early, ended), turn) = both(head_start(file, transfer), meet(file)).await;
    let (first, end) = (transfer.range.start + early.bytes, transfer.range.end);
    let rest = transfer.part(if ended { end..end } else { first..end });
    Ok(early.then(finish(turn?, &rest, tuning, thread).await?))
}

async fn finish(turn: Turn<'_>, transfer: &Transfer<'_>, tuning: Tuning, thread: Thread) -> Result<Moved> {
    if let Some(plan) = Plan::agree(&turn, transfer, tuning).await? {
        return plan.run(&turn, transfer, thread).await;
    }
    drop(turn);
    Ok(transfer.run_on(thread).await)
}

/// Also says whether an error or the end of the file leaves nothing more to do.
async fn head_start(file: &File, transfer: &Transfer<'_>) -> (Moved, bool) {
    let len = transfer.range.len();
    if len == 0 {
        return (Moved::default(), true);
    }
    let each = (len / transfer.view.runs_in(len)).saturating_mul(RUNS_AT_ONCE).min(MOST_AT_ONCE);
    // A meeting for an earlier call counts too: that call needs the worker now.
    let (meetings, before) = (&file.meetings, file.meetings.load(Relaxed));
    let alone = || {
        let ended = Cell::new(false);
        let step = |part: Range<usize>| {
            let moved = transfer.part(part.clone()).run();
            ended.set(moved.bytes < part.len());
            moved
        };
        (transfer.in_parts(each, || meetings.load(Relaxed) == before, step), ended.get())
    };
    // SAFETY: as in `Transfer::run_on`.
    unsafe { Thread::Worker.run(alone) }.await
}

/// Waits until every rank has entered MPI again since it started the call.
async fn meet(file: &File) -> Result<Turn<'_>> {
    let (turn, mut polled) = (file.members.turn().await, false);
    until(|| std::mem::replace(&mut polled, true)).await;
    turn.barrier().await?;
    file.meetings.fetch_add(1, Relaxed);
    Ok(turn)
}

async fn both<A: Future, B: Future>(a: A, b: B) -> (A::Output, B::Output) {
    let (mut first, mut second) = (None, None);
    {
        let (mut a, mut b) = (pin!(async { first = Some(a.await) }), pin!(async { second = Some(b.await) }));
        let (mut a_done, mut b_done) = (false, false);
        poll_fn(|context| {
            a_done = a_done || a.as_mut().poll(context).is_ready();
            b_done = b_done || b.as_mut().poll(context).is_ready();
            if a_done && b_done { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
    first.zip(second).expect("both have ended")
}
