//! The one lock around the library, which costs next to nothing until a second thread calls MPI.
//!
//! The first thread to call is *favoured*: it enters with plain stores. A second thread ends that for
//! good. It marks the lock shared, has the kernel put a memory barrier into every running thread, and
//! waits for the favoured one to leave. From then on everyone takes a mutex. A thread of the
//! library's own [`borrow`]s the lock in the same way, but gives the favour back.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};

use rustix::thread::{MembarrierCommand, membarrier, membarrier_query};
use spin::mutex::SpinMutex;

const UNCLAIMED: usize = 0;
const SHARED: usize = 1;
const LENT: usize = 2;

/// The favoured thread, or one of the values above.
static FAVOURED: AtomicUsize = AtomicUsize::new(UNCLAIMED);
static FAVOURED_INSIDE: AtomicBool = AtomicBool::new(false);
static MUTEX: SpinMutex<()> = SpinMutex::new(());
/// How the holder got in. Only the holder touches it.
static BY_MUTEX: AtomicBool = AtomicBool::new(false);
static BORROWED: AtomicBool = AtomicBool::new(false);

/// State that only the holder of the lock touches.
pub struct Guarded<T>(T);

// SAFETY: every entry into the library takes the lock, and no reference leaves with the caller.
unsafe impl<T> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Guarded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Guard(());

#[inline(always)]
pub fn enter() -> Guard {
    acquire();
    Guard(())
}

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        release();
    }
}

/// Runs `work` without the lock: a user's callback, or a system call that may block.
///
/// Any guarded state may change meanwhile, so the caller must hold no `RefCell` borrow.
pub fn unlocked<R>(work: impl FnOnce() -> R) -> R {
    if is_borrowed() {
        return work();
    }
    release();
    let result = work();
    acquire();
    result
}

/// Runs `work` with the lock, unless another thread has it now.
pub fn borrow<R>(work: impl FnOnce() -> R) -> Option<R> {
    let _mutex = if FAVOURED_INSIDE.load(Relaxed) { None } else { MUTEX.try_lock() }?;
    let favoured = FAVOURED.load(Relaxed);
    if favoured != SHARED {
        withdraw_favour(LENT);
    }
    let result = (!FAVOURED_INSIDE.load(Acquire)).then(|| {
        BORROWED.store(true, Relaxed);
        (work(), BORROWED.store(false, Relaxed)).0
    });
    FAVOURED.store(favoured, Release);
    result
}

/// Whether the caller has the lock through [`borrow`].
pub fn is_borrowed() -> bool {
    BORROWED.load(Relaxed)
}

/// Whether other threads may be waiting for the lock.
#[inline]
pub fn is_shared() -> bool {
    FAVOURED.load(Relaxed) == SHARED
}

#[inline(always)]
fn acquire() {
    let me = thread_id();
    if FAVOURED.load(Relaxed) == me {
        FAVOURED_INSIDE.store(true, Relaxed);
        compiler_fence(SeqCst);
        if FAVOURED.load(Acquire) == me {
            return;
        }
        FAVOURED_INSIDE.store(false, Release);
    }
    acquire_mutex();
}

#[inline(always)]
fn release() {
    if BY_MUTEX.load(Relaxed) {
        // SAFETY: this thread locked the mutex in `acquire_mutex` and forgot the guard.
        unsafe { MUTEX.force_unlock() }
    } else {
        FAVOURED_INSIDE.store(false, Release);
    }
}

#[inline(never)]
fn acquire_mutex() {
    let mut attempts = 0;
    let guard = loop {
        if !MUTEX.is_locked()
            && let Some(guard) = MUTEX.try_lock()
        {
            break guard;
        }
        attempts += 1;
        if attempts < 64 { std::hint::spin_loop() } else { std::thread::yield_now() }
    };
    match FAVOURED.load(Relaxed) {
        SHARED => {}
        favoured if favoured == thread_id() => return FAVOURED_INSIDE.store(true, Relaxed),
        UNCLAIMED if membarrier_query().contains_command(MembarrierCommand::PrivateExpedited) => {
            FAVOURED.store(thread_id(), Relaxed);
            FAVOURED_INSIDE.store(true, Relaxed);
            return;
        }
        UNCLAIMED => FAVOURED.store(SHARED, Relaxed),
        _ => end_favour(),
    }
    BY_MUTEX.store(true, Relaxed);
    std::mem::forget(guard);
}

/// After this, the favoured thread is either seen to be inside, or will not get in.
fn withdraw_favour(state: usize) {
    FAVOURED.store(state, SeqCst);
    membarrier(MembarrierCommand::RegisterPrivateExpedited)
        .and_then(|()| membarrier(MembarrierCommand::PrivateExpedited))
        .expect("the kernel said that it has membarrier");
}

#[cold]
fn end_favour() {
    withdraw_favour(SHARED);
    while FAVOURED_INSIDE.load(Acquire) {
        std::thread::yield_now();
    }
}

/// A number above 2 that no other live thread has.
#[inline(always)]
pub fn thread_id() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        let id;
        // SAFETY: the TLS ABI keeps the thread's own address at fs:0.
        unsafe { std::arch::asm!("mov {}, fs:0", out(reg) id, options(nostack, pure, nomem, preserves_flags)) };
        id
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: pthread_self has no preconditions.
    unsafe {
        libc::pthread_self() as usize
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn no_update_is_lost_when_threads_join_in() {
        static COUNTER: Guarded<Cell<u64>> = Guarded::new(Cell::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..100_000 {
                        let _guard = enter();
                        COUNTER.set(std::hint::black_box(COUNTER.get()) + 1);
                    }
                });
            }
        });
        assert_eq!(COUNTER.get(), 400_000);
    }
}
