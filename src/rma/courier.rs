//! The road to a program's own memory on this host.
//!
//! A target that is in MPI applies a batch sooner than the kernel can copy it. So the origin lays the batch in
//! the target's [tray](super::tray), and waits about as long as the system calls would take. If the target has
//! not taken it by then, the origin takes it back and makes them. Where the kernel refuses, the origin waits.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::batch::{Batch, Record};
use super::tray::Errand;
use super::{Action, Win, is_crowded};
use crate::engine::{self, until};
use crate::sys;
use crate::sys::process::{self, Direction};
use crate::transport::sm::node;

/// About what one copy by the kernel costs, however short.
const SYSTEM_CALL: Duration = Duration::from_nanos(1500);
/// With more ranks than processors, the target must be scheduled first, which only a long batch is worth.
const CALLS_WORTH_A_SWITCH: usize = 16;
/// From here one copy by the kernel beats the three through a tray.
const LONG: usize = 8 << 10;
/// From here it pays to have the target copy half.
const SHARED_OUT: usize = 64 << 10;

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
        let skips = self.skips.replace(self.skips.get().saturating_sub(1));
        calls >= CALLS_WORTH_A_SWITCH || (skips == 0 && !is_crowded())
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
        let Some(pid) = (len >= LONG).then(|| self.pid_of(rank)).flatten() else { return false };
        let direction = if action.fetches { Direction::Read } else { Direction::Write };
        // SAFETY: by the contract.
        let copy =
            |from, to| unsafe { process::copy(pid, direction, local.add(from), remote + from, to - from) }.is_ok();

        let half = len / 2;
        let second = [action.fetches.into(), local as usize + half, remote + half, len - half].map(|word| word as u64);
        let posted = (len >= SHARED_OUT && !is_crowded()).then(|| self.lay(rank, Errand::Copy, &second));
        let Some(posted) = posted.flatten() else { return copy(0, len) };
        let (copied_first, mut copied_second) = (copy(0, half), [0]);
        engine::block_on(posted.collect(&mut copied_second, || true));
        copied_first && (copied_second == [1] || copy(half, len))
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
        let (mut expired, mut posted) = (timer(patience), None);
        until(|| (posted = self.lay(rank, Errand::Batch, records), posted.is_some() || expired()).1).await;
        let Some(posted) = posted else { return false };
        let applied = posted.collect(reply, expired).await;
        if patience.is_none() {
            // Others may be asleep in the queue for the tray.
            self.wake_all();
        }
        applied
    }

    /// The target's side of [`Errand::Copy`].
    pub(super) fn copy_for(&self, origin: usize, words: &[u64]) -> bool {
        let &[fetches, theirs, ours, len] = words else { return false };
        let direction = if fetches != 0 { Direction::Write } else { Direction::Read };
        self.exposed.covers_bytes(ours as usize, len as usize)
            && self.pid_of(origin).is_some_and(|pid| {
                // SAFETY: our bytes are exposed, and the origin keeps its buffer until we are done.
                unsafe { process::copy(pid, direction, ours as *mut u8, theirs as usize, len as usize) }.is_ok()
            })
    }
}
