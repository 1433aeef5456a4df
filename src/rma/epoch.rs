//! Epochs: when a rank may access whom, and the calls that complete operations.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use super::messages::{Order, Tag};
use super::{LockKind, Target, Win};
use crate::buffer::Buffer;
use crate::coll;
use crate::engine::{self, Request, until};
use crate::error::Result;
use crate::group::Group;
use crate::object::Obj;

/// The kind of access epoch that is open.
#[derive(Clone, Copy, PartialEq, Default)]
enum Access {
    #[default]
    None,
    /// It also gives way to any other kind, since a fence need not say that it is the last.
    Fence,
    Started,
    /// So many ranks, each by `MPI_Win_lock`.
    Locks(usize),
    LockAll,
}

/// Why we may access one target, other than by a fence.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    None,
    Started,
    /// With the lock that we took, which is none under `MPI_MODE_NOCHECK`.
    Locked(Option<LockKind>),
}

#[derive(Default)]
pub struct Epochs {
    access: Cell<Access>,
    started: RefCell<Vec<usize>>,
    /// After `MPI_Win_post`: the receives for the origins that have yet to complete.
    exposure: RefCell<Option<Vec<Obj<Request>>>>,
    /// How many more calls go by before one serves the rank's other work.
    breath: Cell<u32>,
}

impl Win {
    #[inline(always)]
    pub(super) fn require_access(&self, rank: usize, target: &Target) -> Result<()> {
        let open = target.hold.get() != Hold::None || self.epochs.access.get() == Access::Fence;
        ensure!(open, MPI_ERR_RMA_SYNC, "target_rank = {rank}: no fence, start or lock has opened an epoch to it");
        Ok(())
    }

    fn require_no_epoch(&self) -> Result<()> {
        let opener = match self.epochs.access.get() {
            Access::None | Access::Fence => return Ok(()),
            Access::Started => "MPI_Win_start",
            Access::Locks(_) => "MPI_Win_lock",
            Access::LockAll => "MPI_Win_lock_all",
        };
        Err(error!(MPI_ERR_RMA_SYNC, "win: the epoch of {opener} is still open"))
    }

    fn require_no_exposure(&self) -> Result<()> {
        let posted = self.epochs.exposure.borrow().is_some();
        ensure!(!posted, MPI_ERR_RMA_SYNC, "win: the epoch of MPI_Win_post is still open");
        Ok(())
    }

    /// No epoch is open, but for that of a fence.
    #[inline(always)]
    pub fn require_rest(&self) -> Result<()> {
        self.require_no_epoch()?;
        self.require_no_exposure()
    }

    /// Completes all operations of all ranks.
    #[inline(always)]
    pub(super) fn quiesce(&self) -> Result<()> {
        let completed = self.complete_all();
        self.team.run_blocking(coll::barrier).and(completed)
    }

    pub fn fence(&self, is_last: bool) -> Result<()> {
        self.require_rest()?;
        let completed = self.quiesce();
        self.epochs.access.set(if is_last { Access::None } else { Access::Fence });
        completed
    }

    fn ranks_of(&self, group: &Group) -> Result<Vec<usize>> {
        let ranks: Option<_> = group.procs().map(|proc| self.team.group.rank_of(proc)).collect();
        ranks.ok_or_else(|| error!(MPI_ERR_GROUP, "group: it has a process that the window has not"))
    }

    /// The sends are complete on return, so that the peers do not depend on our next call.
    fn signal(&self, ranks: &[usize], tag: Tag) -> Result<()> {
        ranks.iter().try_for_each(|&rank| self.send(rank, tag, Buffer::EMPTY).wait().1)
    }

    pub fn post(&self, group: &Group) -> Result<()> {
        self.require_no_exposure()?;
        let origins = self.ranks_of(group)?;
        let ends = origins.iter().map(|&rank| self.receive(rank as i32, Tag::Complete, Buffer::EMPTY));
        self.epochs.exposure.replace(Some(ends.collect()));
        self.signal(&origins, Tag::Post)
    }

    pub fn start(&self, group: &Group) -> Result<()> {
        self.require_no_epoch()?;
        let targets = self.ranks_of(group)?;
        self.epochs.access.set(Access::Started);
        for &rank in &targets {
            self.receive(rank as i32, Tag::Post, Buffer::EMPTY).wait().1?;
            self.targets[rank].hold.set(Hold::Started);
        }
        self.epochs.started.replace(targets);
        Ok(())
    }

    /// `MPI_Win_complete`.
    pub fn end_access(&self) -> Result<()> {
        let started = self.epochs.access.get() == Access::Started;
        ensure!(started, MPI_ERR_RMA_SYNC, "win: MPI_Win_start has not opened an epoch");
        let (completed, targets) = (self.complete_all(), self.epochs.started.take());
        targets.iter().for_each(|&rank| self.targets[rank].hold.set(Hold::None));
        self.epochs.access.set(Access::None);
        self.signal(&targets, Tag::Complete).and(completed)
    }

    /// `MPI_Win_wait`, or `MPI_Win_test` if it must not block. Returns whether the epoch has ended.
    pub fn end_exposure(&self, blocking: bool) -> Result<bool> {
        let exposure = &self.epochs.exposure;
        ensure!(exposure.borrow().is_some(), MPI_ERR_RMA_SYNC, "win: MPI_Win_post has not opened an epoch");
        let all_complete = || exposure.borrow().iter().flatten().all(|end| !end.is_pending());
        if blocking {
            engine::wait_for(|| all_complete().then_some(()));
        } else {
            engine::poll(all_complete);
        }
        Ok(all_complete() && exposure.take().is_some())
    }

    /// Those whose lock we hold or have asked for.
    pub fn locked_ranks(&self) -> impl Iterator<Item = usize> {
        (0..self.size()).filter(|&rank| matches!(self.targets[rank].hold.get(), Hold::Locked(Some(_))))
    }

    /// Whether we work that rank's lock ourselves.
    fn has_desk(&self, rank: usize) -> bool {
        self.targets[rank].desk.is_some()
    }

    fn acquire(&self, rank: usize, kind: Option<LockKind>) {
        self.targets[rank].hold.set(Hold::Locked(kind));
        let Some(kind) = kind else { return };
        if self.has_desk(rank) {
            let lock = &self.targets[rank].desk().epoch;
            let granted = lock.ask(kind);
            engine::block_on(until(|| granted(lock)));
        } else {
            self.launch(rank, Order::Lock(kind));
            engine::block_on(self.targets[rank].link().land(0));
        }
    }

    /// Over messages the release travels with the last batch.
    fn send_release(&self, rank: usize) {
        if let Hold::Locked(Some(kind)) = self.targets[rank].hold.get()
            && !self.has_desk(rank)
        {
            self.launch(rank, Order::Unlock(kind));
        }
    }

    fn finish_release(&self, rank: usize) -> Result<()> {
        let completed = self.complete(rank);
        if let Hold::Locked(Some(kind)) = self.targets[rank].hold.replace(Hold::None)
            && self.has_desk(rank)
            && self.targets[rank].desk().epoch.release(kind)
        {
            self.wake_all();
        }
        completed
    }

    /// `kind` is `None` if the program promises that no lock conflicts.
    pub fn lock(&self, rank: usize, kind: Option<LockKind>) -> Result<()> {
        let others = match self.epochs.access.get() {
            Access::Locks(count) => count,
            _ => self.require_no_epoch().map(|()| 0)?,
        };
        ensure!(self.targets[rank].hold.get() == Hold::None, MPI_ERR_RMA_SYNC, "rank = {rank}: it is already locked");
        self.epochs.access.set(Access::Locks(others + 1));
        self.acquire(rank, kind);
        Ok(())
    }

    pub fn unlock(&self, rank: usize) -> Result<()> {
        let locked =
            matches!(self.epochs.access.get(), Access::Locks(_)) && self.targets[rank].hold.get() != Hold::None;
        ensure!(locked, MPI_ERR_RMA_SYNC, "rank = {rank}: MPI_Win_lock has not locked it");
        self.send_release(rank);
        let completed = self.finish_release(rank);
        self.epochs.access.update(|access| match access {
            Access::Locks(count @ 2..) => Access::Locks(count - 1),
            _ => Access::None,
        });
        self.after_flush(false);
        completed
    }

    /// The locks are taken in the order of the ranks, so that two such calls cannot block each other.
    pub fn lock_all(&self, unchecked: bool) -> Result<()> {
        self.require_no_epoch()?;
        self.epochs.access.set(Access::LockAll);
        (0..self.size()).for_each(|rank| self.acquire(rank, (!unchecked).then_some(LockKind::Shared)));
        Ok(())
    }

    pub fn unlock_all(&self) -> Result<()> {
        ensure!(
            self.epochs.access.get() == Access::LockAll,
            MPI_ERR_RMA_SYNC,
            "win: MPI_Win_lock_all has not locked it"
        );
        (0..self.size()).for_each(|rank| self.send_release(rank));
        let completed = (0..self.size()).map(|rank| self.finish_release(rank)).fold(Ok(()), Result::and);
        self.epochs.access.set(Access::None);
        self.after_flush(false);
        completed
    }

    /// A local flush leaves out the memory fence, and waits only if something is fetched.
    #[inline(always)]
    pub fn flush(&self, rank: usize, local: bool) -> Result<()> {
        let locked = matches!(self.targets[rank].hold.get(), Hold::Locked(_));
        ensure!(locked, MPI_ERR_RMA_SYNC, "rank = {rank}: it is not locked");
        let completed = if local { self.complete_locally(rank) } else { self.complete(rank) };
        self.after_flush(local);
        completed
    }

    #[inline(always)]
    pub fn flush_all(&self, local: bool) -> Result<()> {
        let locked = matches!(self.epochs.access.get(), Access::Locks(_) | Access::LockAll);
        ensure!(locked, MPI_ERR_RMA_SYNC, "win: no rank is locked");
        let completed = self.complete_all_by(if local { Self::complete_locally } else { Self::complete });
        self.after_flush(local);
        completed
    }

    #[inline(always)]
    fn after_flush(&self, local: bool) {
        if !local {
            self.fence_stores();
        }
        self.breathe();
    }

    /// Programs poll their window around this call, so it lets updates in.
    pub fn sync(&self) {
        engine::poll(|| false);
        fence(SeqCst);
    }

    /// A program may spin on calls that never wait, while another rank needs its service or its processor.
    #[inline(always)]
    pub(super) fn breathe(&self) {
        match self.epochs.breath.get().checked_sub(1) {
            Some(left) => self.epochs.breath.set(left),
            None => self.serve_others(),
        }
    }

    #[cold]
    fn serve_others(&self) {
        self.epochs.breath.set(if self.has_service {
            0
        } else if engine::is_crowded() {
            7
        } else {
            255
        });
        engine::poll(|| false);
    }
}
