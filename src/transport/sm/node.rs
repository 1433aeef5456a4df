//! The layout of the file that a host's ranks share, and the part of it that they all map.
//!
//! ```text
//! | lobby | desk of each rank | visitors of each rank | link of each pair | regions, as they are made ...
//! ```
//!
//! The file is sparse: only pages that are touched take memory.

use std::cell::OnceCell;
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use oxmpi_runtime::stall::Inquiry;
use rustix::thread::futex;

use super::link::Shape;
use crate::error::Result;
use crate::mca::params;
use crate::proc::Proc;
use crate::rte::{self, Job};
use crate::sys::lock::Guarded;
use crate::sys::mapping::{Mapping, Shareable};
use crate::sys::process::{self, Direction};

pub struct Node {
    job: &'static Job,
    seats: usize,
    common: Mapping,
    pub(super) link_shape: Shape,
    links_offset: u64,
    regions: std::ops::Range<u64>,
}

#[repr(C, align(128))]
struct Lobby {
    /// The launcher writes it, and needs it to come first.
    inquiry: AtomicU32,
    /// How many threads on the host are asleep in MPI, or about to be.
    sleepers: AtomicU32,
    region_bytes: AtomicU64,
}

/// Where a rank can be found. Its words seldom change, so they stay in every reader's cache.
#[repr(C, align(128))]
pub struct Desk {
    pub bell: Bell,
    /// Set after a bit among the rank's visitors.
    knocked: AtomicU32,
    /// Whether it holds so many unexpected bytes that it wants no more than it must take.
    congested: AtomicBool,
    pid: AtomicU32,
    /// A random number, and its address in the rank's own memory.
    cookie: AtomicU64,
    cookie_address: AtomicU64,
}

// SAFETY: both are made of atomics.
unsafe impl Shareable for Lobby {}
// SAFETY: as above.
unsafe impl Shareable for Desk {}

static NODE: Guarded<OnceCell<Node>> = Guarded::new(OnceCell::new());

/// Only after [`attach`].
#[inline(always)]
pub fn get() -> &'static Node {
    NODE.get().expect("the node is attached before it is used")
}

pub fn attach(job: &'static Job) -> Result<()> {
    let seats = job.placement.neighbours().len();
    let link_shape = Shape::for_ranks(seats);
    let len = visitors_offset(seats, seats).next_multiple_of(rustix::param::page_size());
    let regions_offset = (len + seats * (seats + 1) / 2 * link_shape.bytes()) as u64;
    let file_len = rustix::fs::fstat(&job.node_memory).map_or(0, |stat| stat.st_size as u64);
    ensure!(
        regions_offset <= file_len,
        MPI_ERR_NO_MEM,
        "shared memory needs a file size limit (ulimit -f) of {regions_offset} bytes"
    );
    let common = Mapping::new(job.node_memory.as_fd(), 0, len)
        .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot map shared memory: {cause}"))?;
    let regions = regions_offset..file_len;
    let node = NODE.get_or_init(|| Node { job, seats, common, link_shape, links_offset: len as u64, regions });

    let cookie: &u64 = Box::leak(Box::new(u64::from_ne_bytes(crate::sys::random())));
    let desk = node.desk(job.me);
    desk.cookie.store(*cookie, Relaxed);
    desk.cookie_address.store(std::ptr::from_ref(cookie) as u64, Relaxed);
    desk.pid.store(std::process::id(), Release);
    Ok(())
}

fn visitors_offset(ranks: usize, rank: usize) -> usize {
    size_of::<Lobby>() + ranks * size_of::<Desk>() + rank * ranks.div_ceil(64) * size_of::<u64>()
}

impl Node {
    #[inline(always)]
    fn lobby(&self) -> &Lobby {
        self.common.get(0)
    }

    fn seat(&self, rank: Proc) -> usize {
        self.job.placement.seat_of(rank).expect("only the ranks of this host are in its memory")
    }

    pub fn desk(&self, rank: Proc) -> &Desk {
        self.common.get(size_of::<Lobby>() + self.seat(rank) * size_of::<Desk>())
    }

    fn visitors(&self, rank: Proc, word: usize) -> &AtomicU64 {
        self.common.get(visitors_offset(self.seats, self.seat(rank)) + word * size_of::<u64>())
    }

    /// Tells `rank` to start listening to `visitor`.
    pub(super) fn knock(&self, rank: Proc, visitor: Proc) {
        let seat = self.seat(visitor);
        self.visitors(rank, seat / 64).fetch_or(1 << (seat % 64), Release);
        self.desk(rank).knocked.store(1, SeqCst);
    }

    /// Calls `greet` for each rank that has knocked since the last time.
    pub fn admit_visitors(&self, mut greet: impl FnMut(Proc)) {
        self.desk(self.job.me).knocked.swap(0, SeqCst);
        for word in 0..self.seats.div_ceil(64) {
            let bits = self.visitors(self.job.me, word).swap(0, AcqRel);
            (0..64)
                .filter(|bit| bits >> bit & 1 == 1)
                .for_each(|bit| greet(self.job.placement.neighbours()[word * 64 + bit]));
        }
    }

    pub(super) fn map_pair(&self, a: Proc, b: Proc) -> Mapping {
        let (low, high, len) = (self.seat(a.min(b)), self.seat(a.max(b)), self.link_shape.bytes());
        let offset = self.links_offset + ((high * (high + 1) / 2 + low) * len) as u64;
        Mapping::new(self.job.node_memory.as_fd(), offset, len)
            .unwrap_or_else(|cause| rte::abort(1, format_args!("no address space is left for shared memory: {cause}")))
    }

    /// An offset in the file that nobody has used, for `len` bytes in whole pages.
    pub(super) fn claim(&self, len: u64) -> Option<u64> {
        let fits = |used: u64| used.checked_add(len).filter(|&total| total <= self.regions.end - self.regions.start);
        self.lobby().region_bytes.fetch_update(Relaxed, Relaxed, fits).ok().map(|used| self.regions.start + used)
    }

    /// Call this after changing shared memory that `ranks` may be waiting on.
    #[inline(always)]
    pub fn wake(&self, ranks: impl Iterator<Item = Proc>) {
        if self.lobby().sleepers.load(Relaxed) != 0 {
            self.ring_all(ranks);
        }
    }

    #[inline(never)]
    fn ring_all(&self, ranks: impl Iterator<Item = Proc>) {
        ranks.for_each(|rank| self.desk(rank).bell.ring());
    }

    pub fn inquiry(&self) -> Inquiry {
        Inquiry(self.lobby().inquiry.load(SeqCst))
    }

    pub fn count_sleeper(&self, asleep: bool) {
        self.lobby().sleepers.fetch_add(if asleep { 1 } else { u32::MAX }, SeqCst);
    }
}

impl Desk {
    pub fn set_congested(&self, congested: bool) {
        self.congested.store(congested, Relaxed);
    }

    #[inline(always)]
    pub fn is_congested(&self) -> bool {
        self.congested.load(Relaxed)
    }
    #[inline(always)]
    pub fn has_visitors(&self) -> bool {
        self.knocked.load(Relaxed) != 0
    }

    /// The rank's process id, if we can read its memory by it. In another PID namespace the id means someone else.
    pub fn verified_pid(&self) -> Option<u32> {
        if params::SINGLE_COPY.text() == "none" {
            return None;
        }
        let (pid, mut seen) = (self.pid.load(Acquire), 0_u64);
        let address = self.cookie_address.load(Relaxed) as usize;
        // SAFETY: `seen` has the room, and reading harms no process.
        unsafe { process::copy(pid, Direction::Read, (&raw mut seen).cast(), address, size_of::<u64>()) }.ok()?;
        (seen == self.cookie.load(Relaxed)).then_some(pid)
    }
}

/// A futex that is odd while a thread of its rank wants to be woken.
///
/// Ringing has no fence, to keep it off the cost of a send, so a store that is still on its way when
/// the bell is armed can be missed. The sleeper makes up for that by keeping its first sleep short.
#[repr(transparent)]
pub struct Bell(AtomicU32);

impl Bell {
    #[inline(always)]
    pub fn ring(&self) {
        std::sync::atomic::compiler_fence(SeqCst);
        let state = self.0.load(Relaxed);
        if state & 1 == 1 {
            self.wake(state);
        }
    }

    #[cold]
    fn wake(&self, state: u32) {
        if self.0.compare_exchange(state, state.wrapping_add(1), SeqCst, Relaxed).is_ok() {
            futex::wake(&self.0, futex::Flags::empty(), i32::MAX as u32).expect("the futex is mapped");
        }
    }

    /// The ticket for [`Self::sleep`]. Look for work once more between the two.
    pub fn arm(&self) -> u32 {
        self.0.fetch_or(1, SeqCst) | 1
    }

    /// Spares the next ringer its system call, when no thread is asleep.
    pub fn disarm(&self) {
        let _ = self.0.fetch_update(SeqCst, Relaxed, |state| (state & 1 == 1).then(|| state.wrapping_add(1)));
    }

    pub fn sleep(&self, ticket: u32, longest: Duration) {
        // A ring, a signal and the timeout all mean the same: look again.
        let _ = futex::wait(&self.0, futex::Flags::empty(), ticket, longest.try_into().ok().as_ref());
    }
}
