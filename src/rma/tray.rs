//! A rank's tray: shared memory in which one origin at a time leaves an errand, and finds the reply.
//!
//! ```text
//! | state | words | reply |       a short errand and its reply are one cache line
//!
//! POSTED ── target ──► TAKEN ── target ──► DONE
//!    └───── origin ──► WITHDRAWN
//! ```

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::Win;
use super::batch::ROOM;
use super::desk::Held;
use super::memory::{Block, View};
use crate::engine::{self, until};
use crate::error::Result;
use crate::sys::copy;
use crate::transport::sm::node;

const DONE: u64 = 0;
const TAKEN: u64 = 1;
const WITHDRAWN: u64 = 2;

/// The low byte of a posted state. Above it is the number of words, and from bit 32 the origin's rank.
#[derive(Clone, Copy)]
pub enum Errand {
    Batch = 3,
    /// Part of a long put or get, for the target to have the kernel copy.
    Copy,
}

pub fn allocate() -> Result<Block> {
    Block::holding::<AtomicU64>(ROOM)
}

#[derive(Clone, Copy)]
struct Tray<'a>(&'a View);

impl<'a> Tray<'a> {
    fn state(self) -> &'a AtomicU64 {
        self.0.get()
    }

    fn advance(self, from: u64, to: u64) -> bool {
        self.state().compare_exchange(from, to, Acquire, Relaxed).is_ok()
    }

    fn word(self, index: usize) -> *mut u64 {
        self.0.start().cast::<u64>().wrapping_add(1 + index)
    }
}

/// An errand that lies in a tray.
pub struct Posted<'a> {
    tray: Tray<'a>,
    state: u64,
    words: usize,
    _held: Held<'a>,
}

impl Posted<'_> {
    /// Waits for the reply. It returns false if `give_up` said so before the target took the errand.
    pub async fn collect(self, reply: &mut [u8], mut give_up: impl FnMut() -> bool) -> bool {
        let mut withdrawn = false;
        until(|| {
            let state = self.tray.state().load(Acquire);
            withdrawn = state == self.state && give_up() && self.tray.advance(state, WITHDRAWN);
            withdrawn || state == DONE
        })
        .await;
        if !withdrawn {
            // SAFETY: the reply follows the words.
            unsafe { copy::bytes(self.tray.word(self.words).cast(), reply.as_mut_ptr(), reply.len()) };
        }
        !withdrawn
    }
}

impl Win {
    fn wake(&self, rank: usize) {
        node::get().wake(std::iter::once(self.team.group.proc(rank)));
    }

    /// Posts an errand, unless the tray is in use.
    pub(super) fn lay(&self, rank: usize, errand: Errand, words: &[u64]) -> Option<Posted<'_>> {
        let target = &self.targets[rank];
        let tray = Tray(target.tray.as_ref().expect("a rank whose memory we cannot map has a tray"));
        let held = target.desk().tray.try_hold()?;
        let state = errand as u64 | (words.len() as u64) << 8 | (self.team.rank as u64) << 32;
        assert!(size_of_val(words) <= ROOM);
        // SAFETY: it has the room, and it is ours.
        unsafe { copy::bytes(words.as_ptr().cast(), tray.word(0).cast(), size_of_val(words)) };
        tray.state().store(state, Release);
        self.wake(rank);
        Some(Posted { tray, state, words: words.len(), _held: held })
    }

    /// Runs the errand in our tray, if there is one.
    #[inline]
    pub(super) fn serve_tray(&self) {
        let Some(tray) = self.own().tray.as_ref().map(Tray) else { return };
        match tray.state().load(Relaxed) {
            DONE => return,
            // We came too late. The stir keeps us awake for the next one.
            WITHDRAWN => _ = tray.advance(WITHDRAWN, DONE),
            state if tray.advance(state, TAKEN) => self.run_errand(tray, state),
            _ => {}
        }
        engine::stir();
    }

    fn run_errand(&self, tray: Tray, state: u64) {
        let (count, origin) = ((state as u32 >> 8) as usize, (state >> 32) as usize);
        let room = ROOM.checked_sub(count * size_of::<u64>()).expect("an errand fits in a tray");
        // SAFETY: both are within the tray, which is ours until we say DONE.
        let (words, reply) = unsafe {
            (
                std::slice::from_raw_parts(tray.word(0), count),
                std::slice::from_raw_parts_mut(tray.word(count).cast(), room),
            )
        };
        if state as u8 == Errand::Copy as u8 {
            reply[0] = self.copy_for(origin, words).into();
        } else {
            self.serve(words, reply);
        }
        tray.state().store(DONE, Release);
        self.wake(origin);
    }
}
