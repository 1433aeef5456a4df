//! MPI may start again after it has ended, so a process leaves its job only as it exits.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// A process that we fork has our exit handlers too.
static MEMBER: AtomicU32 = AtomicU32::new(0);
static ACTIVE: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

pub fn watch() {
    extern "C" fn at_exit() {
        EXITING.store(MEMBER.load(SeqCst) == std::process::id(), SeqCst);
        set_active(ACTIVE.load(SeqCst));
    }
    MEMBER.store(std::process::id(), SeqCst);
    // SAFETY: the handler may run at any time.
    unsafe { libc::atexit(at_exit) };
}

/// A handler of the program's, which runs after ours, may be the one to finalise.
pub fn set_active(active: bool) {
    ACTIVE.store(active, SeqCst);
    if !active && EXITING.swap(false, SeqCst) {
        super::job().runtime.leave();
    }
}
