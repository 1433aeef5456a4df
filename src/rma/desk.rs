//! A rank's desk: the locks on its part of a window. With `osc sm`, origins work them themselves.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::sys::mapping::Shareable;

/// Each lock has two lines to itself, since processors fetch them in pairs.
#[repr(C)]
pub struct Desk {
    pub epoch: EpochLock,
    /// Held while an accumulate is applied, and while the list of attachments is read or changed.
    pub update: Latch,
    /// Held by the origin that is using the tray.
    pub tray: Latch,
    pub listing: super::exposed::Listing,
}

// SAFETY: it is atomics, and a listing that the update lock guards. Zeros are open locks and an empty list.
unsafe impl Shareable for Desk {}

#[repr(C, align(128))]
pub struct Latch(AtomicBool);

pub struct Held<'a>(&'a Latch);

impl Latch {
    #[inline(always)]
    pub fn try_hold(&self) -> Option<Held<'_>> {
        (!self.0.load(Relaxed) && !self.0.swap(true, Acquire)).then(|| Held(self))
    }

    /// For a latch whose holders never wait for anything.
    #[inline(always)]
    pub fn hold(&self) -> Held<'_> {
        if self.0.swap(true, Acquire) { self.hold_later() } else { Held(self) }
    }

    #[cold]
    fn hold_later(&self) -> Held<'_> {
        let mut attempts = 0_u64;
        loop {
            if let Some(held) = self.try_hold() {
                return held;
            }
            attempts += 1;
            if attempts < 256 { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }
}

impl Drop for Held<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.0.store(false, Release);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum LockKind {
    Shared,
    Exclusive,
}

impl LockKind {
    fn weight(self) -> u64 {
        if self == Self::Exclusive { 1 } else { 1 << 32 }
    }

    /// The bits that count the locks that it excludes.
    fn conflicts(self) -> u64 {
        if self == Self::Exclusive { u64::MAX } else { u32::MAX.into() }
    }
}

/// The lock of `MPI_Win_lock`, granted in the order asked so that nobody starves.
///
/// Both words count exclusive locks in their low half and shared ones in their high half, and may wrap.
#[repr(C, align(128))]
pub struct EpochLock {
    asked: AtomicU64,
    released: AtomicU64,
}

impl EpochLock {
    /// Joins the queue, and returns the test for having the lock.
    pub fn ask(&self, kind: LockKind) -> impl Fn(&Self) -> bool + use<> {
        let before = self.asked.fetch_add(kind.weight(), SeqCst);
        move |lock| (lock.released.load(Acquire) ^ before) & kind.conflicts() == 0
    }

    /// Returns whether that may let another rank in.
    pub fn release(&self, kind: LockKind) -> bool {
        let released = self.released.fetch_add(kind.weight(), SeqCst).wrapping_add(kind.weight());
        (self.asked.load(SeqCst) ^ released) & kind.conflicts() != 0
    }
}

#[cfg(test)]
mod tests {
    use super::LockKind::*;
    use super::*;

    #[test]
    fn readers_share_and_a_writer_waits_its_turn_even_as_the_counts_wrap() {
        for start in [0, u64::MAX, u32::MAX.into()] {
            let lock = EpochLock { asked: start.into(), released: start.into() };
            let queue = [Shared, Shared, Exclusive, Shared].map(|kind| lock.ask(kind));
            let granted = |from: usize| queue[from..].iter().map(|has| has(&lock)).collect::<Vec<_>>();
            assert_eq!(granted(0), [true, true, false, false]);
            lock.release(Shared);
            assert_eq!(granted(1), [true, false, false]);
            lock.release(Shared);
            assert_eq!(granted(2), [true, false]);
            assert!(lock.release(Exclusive));
            assert_eq!(granted(3), [true]);
            assert!(!lock.release(Shared));
        }
    }
}
