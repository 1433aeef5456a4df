//! Synchronisation.

use crate::api::prelude::*;
use crate::rma::{LockKind, Win};

pub fn win_fence(assertions: Assertions, win: Obj<Win>) -> Result<()> {
    win.fence(assertions.has(MPI_MODE_NOSUCCEED))
}

pub fn win_post(group: Obj<Group>, _assertions: Assertions, win: Obj<Win>) -> Result<()> {
    win.post(&group)
}

pub fn win_start(group: Obj<Group>, _assertions: Assertions, win: Obj<Win>) -> Result<()> {
    win.start(&group)
}

pub fn win_complete(win: Obj<Win>) -> Result<()> {
    win.end_access()
}

pub fn win_wait(win: Obj<Win>) -> Result<()> {
    win.end_exposure(true).map(drop)
}

pub fn win_test(win: Obj<Win>, flag: Out<bool>) -> Result<()> {
    flag.required()?.set(win.end_exposure(false)?)
}

/// Nothing is done for `MPI_PROC_NULL`.
#[inline(always)]
fn with_rank(rank: Rank, win: &Win, act: impl FnOnce(usize) -> Result<()>) -> Result<()> {
    rank.or_nobody(win.size())?.map_or(Ok(()), act)
}

pub fn win_lock(lock_type: LockKind, rank: Rank, assertions: Assertions, win: Obj<Win>) -> Result<()> {
    with_rank(rank, &win, |rank| win.lock(rank, (!assertions.has(MPI_MODE_NOCHECK)).then_some(lock_type)))
}

pub fn win_unlock(rank: Rank, win: Obj<Win>) -> Result<()> {
    with_rank(rank, &win, |rank| win.unlock(rank))
}

pub fn win_lock_all(assertions: Assertions, win: Obj<Win>) -> Result<()> {
    win.lock_all(assertions.has(MPI_MODE_NOCHECK))
}

pub fn win_unlock_all(win: Obj<Win>) -> Result<()> {
    win.unlock_all()
}

#[inline(always)]
pub fn win_flush(rank: Rank, win: Obj<Win>) -> Result<()> {
    with_rank(rank, &win, |rank| win.flush(rank, false))
}

#[inline(always)]
pub fn win_flush_local(rank: Rank, win: Obj<Win>) -> Result<()> {
    with_rank(rank, &win, |rank| win.flush(rank, true))
}

pub fn win_flush_all(win: Obj<Win>) -> Result<()> {
    win.flush_all(false)
}

pub fn win_flush_local_all(win: Obj<Win>) -> Result<()> {
    win.flush_all(true)
}

pub fn win_sync(win: Obj<Win>) -> Result<()> {
    win.sync();
    Ok(())
}
