//! What an origin has under way to a target that it cannot reach by loads and stores, and how that completes.
//!
//! A batch leaves when it is full, when a call must complete it, or when the rank next serves its work.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use super::batch::Batch;
use super::courier::Courier;
use super::exposed::Mappings;
use super::messages::{Flights, Order};
use super::{Osc, Win};
use crate::engine::{self, Request, Status};
use crate::error::Result;
use crate::object::Obj;

/// How many batches may be in flight to one target before an operation waits.
const FLIGHTS: u64 = 8;

#[derive(Default)]
pub struct Link {
    pub batch: RefCell<Batch>,
    /// Whether the target has refused a record, and no call has said so yet.
    pub refused: Cell<bool>,
    /// Whether it is in [`Win::unsettled`].
    listed: Cell<bool>,
    pub courier: Courier,
    pub flights: Flights,
    pub mappings: RefCell<Mappings>,
}

impl Link {
    fn is_idle(&self) -> bool {
        self.batch.borrow().is_empty() && !self.courier.is_out() && self.flights.is_empty() && !self.refused.get()
    }
}

impl Win {
    pub(super) fn add_to_batch(&self, rank: usize, add: impl FnOnce(&mut Batch)) {
        let link = self.targets[rank].link();
        // Another thread may fill the next batch while this one waits.
        while link.batch.borrow().is_full() {
            engine::block_on(self.send_on(rank, FLIGHTS));
        }
        add(&mut link.batch.borrow_mut());
        self.unsent.set(true);
        if !link.listed.replace(true) {
            self.unsettled.borrow_mut().push(rank);
        }
    }

    /// Sends the batch, and waits for all but the last `spare` that have been sent.
    async fn send_on(&self, rank: usize, spare: u64) {
        match self.component {
            Osc::Sm => self.deliver(rank).await,
            Osc::Pt2pt => {
                self.launch(rank, Order::Nothing);
                self.targets[rank].link().land(spare).await;
            }
        }
    }

    /// Completes every operation so far on one target, but for the memory fence.
    pub(super) async fn settle(&self, rank: usize) -> Result<()> {
        self.send_on(rank, 0).await;
        let refused = self.targets[rank].link().refused.take();
        ensure!(!refused, MPI_ERR_RMA_RANGE, "an access was not all in memory that rank {rank} has attached");
        Ok(())
    }

    #[inline(always)]
    fn is_settled(&self, rank: usize) -> bool {
        self.targets[rank].link.get().is_none_or(|link| link.is_idle())
    }

    #[inline(always)]
    pub(super) fn complete(&self, rank: usize) -> Result<()> {
        if self.is_settled(rank) { Ok(()) } else { self.wait_until_settled(rank) }
    }

    #[inline(never)]
    fn wait_until_settled(&self, rank: usize) -> Result<()> {
        engine::block_on(self.settle(rank))
    }

    /// Operands are copied at once, so only results need waiting for.
    pub(super) fn complete_locally(&self, rank: usize) -> Result<()> {
        match self.targets[rank].link.get() {
            Some(link) if link.batch.borrow().fetches() || link.courier.is_out() || link.flights.any_fetches() => {
                self.complete(rank)
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn complete_all(&self) -> Result<()> {
        self.complete_all_by(Self::complete)
    }

    /// While it waits for the first target, the service sends to the others.
    #[inline(always)]
    pub(super) fn complete_all_by(&self, complete: fn(&Self, usize) -> Result<()>) -> Result<()> {
        if self.unsettled.borrow().is_empty() {
            return Ok(());
        }
        self.unsettled_where(|_| true).into_iter().map(|rank| complete(self, rank)).fold(Ok(()), Result::and)
    }

    fn unsettled_where(&self, wanted: impl Fn(&Link) -> bool) -> Vec<usize> {
        let mut unsettled = self.unsettled.borrow_mut();
        unsettled.retain(|&rank| {
            let link = self.targets[rank].link();
            link.listed.set(!link.is_idle());
            link.listed.get()
        });
        unsettled.iter().copied().filter(|&rank| wanted(self.targets[rank].link())).collect()
    }

    /// Makes our stores visible before anything that we load later.
    #[inline(always)]
    pub(super) fn fence_stores(&self) {
        if self.unfenced.take() {
            fence(SeqCst);
        }
    }
}

impl Obj<Win> {
    /// Starts every batch on its way.
    pub(super) fn send_all(&self) {
        for rank in self.unsettled_where(|link| !link.batch.borrow().is_empty()) {
            let win = self.clone();
            engine::spawn(async move { win.send_on(rank, u64::MAX).await });
        }
    }

    /// A request that completes once what has been fetched from `rank` is in its buffers.
    pub fn fetched(&self, rank: Option<usize>) -> Obj<Request> {
        self.breathe();
        let Some(rank) = rank.filter(|&rank| !self.is_settled(rank)) else { return Request::finished() };
        let win = self.clone();
        Request::task(Some(self.any().clone()), async move { (Status::EMPTY, win.settle(rank).await) })
    }
}
