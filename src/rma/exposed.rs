//! The memory that a rank exposes: one stretch, or those attached to a dynamic window.
//!
//! The list is kept in a block that the rank's desk points to. So with `osc sm` an origin can check an access,
//! and find whether it can map the memory, while the target computes.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::batch::Run;
use super::desk::Desk;
use super::memory::{self, Block, Share, View};
use super::{Osc, Win};
use crate::consts::MPI_WIN_FLAVOR_DYNAMIC;
use crate::error::Result;

#[derive(Clone, Copy)]
#[repr(C)]
struct Stretch {
    start: usize,
    end: usize,
    share: Share,
}

/// Stretches that do not overlap, in the order of their addresses.
#[derive(Clone, Copy)]
pub struct List<'a>(&'a [Stretch]);

impl<'a> List<'a> {
    fn holding(self, address: usize) -> Option<&'a Stretch> {
        self.0.get(self.0.partition_point(|stretch| stretch.end <= address)).filter(|found| found.start <= address)
    }

    fn covers_bytes(self, (mut address, len): (usize, usize)) -> bool {
        let Some(end) = address.checked_add(len) else { return false };
        while address < end {
            let Some(stretch) = self.holding(address) else { return false };
            address = stretch.end;
        }
        true
    }

    pub fn covers(self, runs: &[Run]) -> bool {
        let covers = |bytes| self.covers_bytes(bytes);
        runs.iter().all(|run| run.hull().is_some_and(covers) || run.pieces().all(covers))
    }
}

/// Where a rank's list is. Its update lock guards this and the list.
#[repr(C)]
pub struct Listing {
    place: Cell<Share>,
    len: Cell<usize>,
    /// How often memory has been detached, so that origins know to drop their mappings of it.
    detaches: Cell<u64>,
}

/// Our own list.
#[derive(Default)]
pub struct Exposed {
    stretches: RefCell<Vec<Stretch>>,
    /// The copy that origins read, and how many it has room for.
    published: RefCell<Option<(Block, usize)>>,
}

impl Exposed {
    pub fn fixed(start: usize, len: usize) -> Self {
        let whole = Stretch { start, end: start.saturating_add(len), share: Share::default() };
        Self { stretches: RefCell::new(vec![whole]), published: RefCell::default() }
    }

    pub fn covers(&self, runs: &[Run]) -> bool {
        List(&self.stretches.borrow()).covers(runs)
    }

    pub fn covers_bytes(&self, start: usize, len: usize) -> bool {
        List(&self.stretches.borrow()).covers_bytes((start, len))
    }

    /// Copies the stretches from `changed` on.
    fn publish(&self, desk: &Desk, mut changed: usize, detached: bool) -> Result<()> {
        let (stretches, mut published) = (self.stretches.borrow(), self.published.borrow_mut());
        let _held = desk.update.hold();
        if published.as_ref().is_none_or(|(_, room)| *room < stretches.len()) {
            let room = 2 * stretches.len();
            let block = Block::new(room * size_of::<Stretch>(), align_of::<Stretch>())?;
            ensure!(block.share().region != 0, MPI_ERR_RMA_ATTACH, "no shared memory is left to list the memory in");
            desk.listing.place.set(block.share());
            (*published, changed) = (Some((block, room)), 0);
        }
        if let (Some((block, _)), tail) = (&*published, &stretches[changed..]) {
            // SAFETY: the block has room for all.
            unsafe { block.start().cast::<Stretch>().add(changed).copy_from(tail.as_ptr(), tail.len()) };
        }
        desk.listing.len.set(stretches.len());
        desk.listing.detaches.update(|count| count + u64::from(detached));
        Ok(())
    }
}

/// What an origin has mapped of a target's list and attached memory, by region.
#[derive(Default)]
pub struct Mappings {
    regions: FxHashMap<u64, (Share, View)>,
    detaches: u64,
}

impl Mappings {
    fn address(&mut self, share: Share) -> Option<*mut u8> {
        let (known, view) = match self.regions.entry(share.region) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((share, share.view()?)),
        };
        Some(view.start().wrapping_offset(share.distance_from(*known)))
    }
}

/// Where an origin finds some bytes of a dynamic window.
pub enum Found {
    /// At this address of ours.
    Mapped(*mut u8),
    /// In one stretch that we cannot map.
    Private,
    /// Not in any one stretch.
    Apart,
}

impl Win {
    pub(super) fn is_dynamic(&self) -> bool {
        self.facts.flavor == MPI_WIN_FLAVOR_DYNAMIC
    }

    fn require_dynamic(&self) -> Result<()> {
        ensure!(self.is_dynamic(), MPI_ERR_RMA_FLAVOR, "win: MPI_Win_create_dynamic did not make it");
        Ok(())
    }

    fn publish(&self, changed: usize, detached: bool) -> Result<()> {
        if self.component == Osc::Sm { self.exposed.publish(self.own().desk(), changed, detached) } else { Ok(()) }
    }

    pub fn attach(&self, start: usize, len: usize) -> Result<()> {
        self.require_dynamic()?;
        let (end, mut stretches) = (start.saturating_add(len), self.exposed.stretches.borrow_mut());
        let place = stretches.partition_point(|stretch| stretch.end <= start);
        if let Some(next) = stretches.get(place).filter(|next| next.start < end) {
            let other = next.start;
            return Err(error!(MPI_ERR_RMA_ATTACH, "base = {start:#x}: it overlaps the memory attached at {other:#x}"));
        }
        stretches.insert(place, Stretch { start, end, share: memory::share_of(start, len) });
        drop(stretches);
        self.publish(place, false).inspect_err(|_| _ = self.exposed.stretches.borrow_mut().remove(place))
    }

    pub fn detach(&self, start: usize) -> Result<()> {
        self.require_dynamic()?;
        let mut stretches = self.exposed.stretches.borrow_mut();
        let place = stretches.partition_point(|stretch| stretch.start < start);
        let attached = stretches.get(place).is_some_and(|stretch| stretch.start == start);
        ensure!(attached, MPI_ERR_BASE, "base = {start:#x}: no memory is attached there");
        stretches.remove(place);
        drop(stretches);
        self.publish(place, true)
    }

    /// Shows `look` the list of our own rank or, with `osc sm`, of any. It must not wait.
    pub(super) fn with_list<R>(&self, rank: usize, look: impl FnOnce(List) -> R) -> R {
        if rank == self.team.rank {
            return look(List(&self.exposed.stretches.borrow()));
        }
        let (desk, mut mappings) = (self.targets[rank].desk(), self.targets[rank].link().mappings.borrow_mut());
        let _held = desk.update.hold();
        if std::mem::replace(&mut mappings.detaches, desk.listing.detaches.get()) != mappings.detaches {
            mappings.regions.retain(|_, (share, _)| share.is_in_arena());
        }
        let Some(first) = mappings.address(desk.listing.place.get()) else { return look(List(&[])) };
        // SAFETY: the target keeps that many stretches there while we hold the lock.
        look(List(unsafe { std::slice::from_raw_parts(first.cast(), desk.listing.len.get()) }))
    }

    pub(super) fn find(&self, rank: usize, start: usize, len: usize) -> Found {
        let stretch = self.with_list(rank, |list| list.holding(start).copied());
        match stretch.filter(|stretch| len <= stretch.end - start) {
            None => Found::Apart,
            Some(_) if rank == self.team.rank => Found::Mapped(start as *mut u8),
            Some(stretch) => {
                let share = stretch.share.shifted(start - stretch.start);
                self.targets[rank].link().mappings.borrow_mut().address(share).map_or(Found::Private, Found::Mapped)
            }
        }
    }
}
