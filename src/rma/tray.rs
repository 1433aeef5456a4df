//! The road to a program's own memory on this host.
//!
//! A target that is in MPI applies a batch sooner than the kernel can copy it. So the origin lays the batch in
//! the target's tray, and waits about as long as the system calls would take. If the target has not taken it by
//! then, the origin takes it back and makes them. Where the kernel refuses, the origin waits for the target.
//!
//! ```text
//! IDLE ── origin ──► POSTED ── target ──► TAKEN ── target ──► DONE        | state | records | reply |
//!   ◄──── origin ──────┘
//! ```

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::batch::{Batch, ROOM, Record};
use super::memory::{Block, View};
use super::{Action, Win};
use crate::engine::{self, until};
use crate::error::Result;
use crate::sys::process::{self, Direction};
use crate::transport::sm::node;
use crate::{rte, sys};

const IDLE: u64 = 0;
/// Above the low byte are the number of words, and from bit 32 the origin's rank.
const POSTED: u64 = 1;
const TAKEN: u64 = 2;
const DONE: u64 = 3;

/// About what one copy by the kernel costs, however short.
const SYSTEM_CALL: Duration = Duration::from_nanos(1500);
/// With more ranks than processors, the target must be scheduled first, which only a long batch is worth.
const CALLS_WORTH_A_SWITCH: usize = 16;
/// From here one copy by the kernel beats the three through a tray.
const LONG: usize = 8 << 10;

pub fn allocate() -> Result<Block> {
    Block::holding::<AtomicU64>(ROOM)
}

#[derive(Clone, Copy)]
struct Tray<'a>(&'a View);

impl<'a> Tray<'a> {
    fn state(self) -> &'a AtomicU64 {
        self.0.get()
    }

    fn word(self, index: usize) -> *mut u64 {
        self.0.start().cast::<u64>().wrapping_add(1 + index)
    }
}

/// The origin's state for one target.
#[derive(Default)]
pub struct Courier {
    /// One batch is delivered at a time, which keeps accumulates in order.
    out: Cell<bool>,
    /// The memory of the last batch and reply, for the next.
    spare: RefCell<(Batch, Vec<u8>)>,
    /// Once we know: the target's process, if the kernel copies to it for us.
    pid: Cell<Option<Option<u32>>>,
    /// How often in a row the target has left a batch lying, and how many more it will not be offered.
    misses: Cell<u32>,
    skips: Cell<u32>,
}

impl Courier {
    pub fn is_out(&self) -> bool {
        self.out.get()
    }

    fn is_worth_offering(&self, calls: usize) -> bool {
        let (job, skips) = (rte::job(), self.skips.replace(self.skips.get().saturating_sub(1)));
        calls >= CALLS_WORTH_A_SWITCH || (skips == 0 && job.size <= job.processors)
    }

    fn note_offer(&self, taken: bool) {
        self.misses.set(if taken { 0 } else { 6.min(self.misses.get() + 1) });
        self.skips.set((1 << self.misses.get()) / 2);
    }
}

/// Tells when `patience` has run out. A quick answer is not held up by reading the clock.
fn timer(patience: Option<Duration>) -> impl FnMut() -> bool {
    let (mut looks, mut deadline) = (0_u32, None);
    move || {
        looks = looks.saturating_add(1);
        patience.filter(|_| looks > 16).is_some_and(|patience| {
            let now = sys::now();
            now >= *deadline.get_or_insert(now + patience)
        })
    }
}

impl Win {
    fn pid_of(&self, rank: usize) -> Option<u32> {
        let known = &self.targets[rank].link().courier.pid;
        let pid = known.get().unwrap_or_else(|| node::get().desk(self.team.group.proc(rank)).verified_pid());
        known.set(Some(pid));
        pid
    }

    fn wake(&self, rank: usize) {
        node::get().wake(std::iter::once(self.team.group.proc(rank)));
    }

    /// Does a long put or get at once, if the kernel will.
    ///
    /// # Safety
    /// `len` bytes at `local` are the origin's buffer, and those at `remote` are in the target's window.
    pub(super) unsafe fn copy_if_long(
        &self,
        rank: usize,
        action: Action,
        local: *mut u8,
        remote: usize,
        len: usize,
    ) -> bool {
        let direction = if action.fetches { Direction::Read } else { Direction::Write };
        // SAFETY: by the contract.
        len >= LONG
            && self.pid_of(rank).is_some_and(|pid| unsafe { process::copy(pid, direction, local, remote, len) }.is_ok())
    }

    /// Has the batch for `rank` applied, after any that is already on its way.
    pub(super) async fn deliver(&self, rank: usize) {
        let link = self.targets[rank].link();
        let courier = &link.courier;
        until(|| !courier.is_out()).await;
        if link.batch.borrow().is_empty() {
            return;
        }
        courier.out.set(true);
        let (empty, mut reply) = courier.spare.take();
        let mut batch = link.batch.replace(empty);
        reply.resize(batch.reply_len(), 0);

        let (mut records, mut unanswered) = (&batch.records[..], &mut reply[..]);
        let mut done = false;
        if let Some(pid) = self.pid_of(rank) {
            if courier.is_worth_offering(batch.calls) {
                done = self.offer(rank, records, unanswered, Some(SYSTEM_CALL * batch.calls.min(500) as u32)).await;
                courier.note_offer(done);
            }
            done = done || self.apply_by_kernel(rank, pid, &mut records, &mut unanswered);
        }
        if !done {
            courier.pid.set(Some(None));
            self.offer(rank, records, unanswered, None).await;
        }

        link.refused.set(!batch.finish(&reply) | link.refused.get());
        courier.spare.replace((batch, reply));
        courier.out.set(false);
        engine::stir();
    }

    /// If the kernel refuses, it returns false and leaves what is still to be done and answered.
    fn apply_by_kernel(&self, rank: usize, pid: u32, records: &mut &[u64], reply: &mut &mut [u8]) -> bool {
        let mut rest = *records;
        while let Some(record) = Record::take(&mut rest) {
            // SAFETY: we checked the site before we made the record.
            if !unsafe { record.apply(Some(pid), self.targets[rank].desk(), &mut reply[..record.reply_len()]) } {
                return false;
            }
            *reply = &mut std::mem::take(reply)[record.reply_len()..];
            *records = rest;
        }
        reply[0] = 1;
        true
    }

    /// Returns whether the target applied the records. With no limit to our patience, it does.
    async fn offer(&self, rank: usize, records: &[u64], reply: &mut [u8], patience: Option<Duration>) -> bool {
        let (target, mut expired, mut held) = (&self.targets[rank], timer(patience), None);
        let tray = Tray(target.tray.as_ref().expect("a rank whose memory we cannot map has a tray"));
        until(|| (held = target.desk().tray.try_hold(), held.is_some() || expired()).1).await;
        let Some(held) = held else { return false };

        let posted = POSTED | (records.len() as u64) << 8 | (self.team.rank as u64) << 32;
        // SAFETY: a tray has room for any batch, and this one is ours.
        unsafe { sys::copy::bytes(records.as_ptr().cast(), tray.word(0).cast(), size_of_val(records)) };
        tray.state().store(posted, Release);
        if patience.is_none() {
            self.wake(rank);
        }
        let mut withdrawn = false;
        until(|| {
            let state = tray.state().load(Acquire);
            withdrawn =
                state == posted && expired() && tray.state().compare_exchange(posted, IDLE, Relaxed, Relaxed).is_ok();
            state == DONE || withdrawn
        })
        .await;
        if !withdrawn {
            // SAFETY: the reply follows the records.
            unsafe { sys::copy::bytes(tray.word(records.len()).cast(), reply.as_mut_ptr(), reply.len()) };
        }
        drop(held);
        if patience.is_none() {
            node::get().wake(self.team.group.procs());
        }
        !withdrawn
    }

    /// Applies the batch in our tray, if there is one.
    #[inline]
    pub(super) fn serve_tray(&self) {
        let Some(tray) = self.own().tray.as_ref().map(Tray) else { return };
        let state = tray.state().load(Relaxed);
        if state & 0xff == POSTED && tray.state().compare_exchange(state, TAKEN, Acquire, Relaxed).is_ok() {
            let words = (state as u32 >> 8) as usize;
            let room = ROOM.checked_sub(words * size_of::<u64>()).expect("a batch fits in a tray");
            // SAFETY: both are within the tray, which is ours until we say DONE.
            unsafe {
                let reply = std::slice::from_raw_parts_mut(tray.word(words).cast(), room);
                self.serve(std::slice::from_raw_parts(tray.word(0), words), reply);
            }
            tray.state().store(DONE, Release);
            self.wake((state >> 32) as usize);
            engine::stir();
        }
    }
}
