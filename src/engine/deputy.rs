//! The deputy: a thread that makes progress while the program is outside MPI.
//!
//! It is on duty only while a peer may be waiting for us: for bytes that a network holds, or for a
//! [service](super::task::serve). It runs none of the program's code.

use std::cell::{Cell, OnceCell};
use std::thread::{self, Thread};
use std::time::Duration;

use spin::Yield;
use spin::mutex::SpinMutex;

use super::{outbound, progress, task, wait};
use crate::sys::lock::{self, Guarded};
use crate::transport::network;
use crate::transport::sm::node::{self, Bell};
use crate::{rte, sys};

/// How often it looks whether the program has left MPI.
const TICK: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_millis(20);

static THREAD: Guarded<OnceCell<(Thread, &'static Bell)>> = Guarded::new(OnceCell::new());
static ON_DUTY: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));

enum Next {
    Again,
    Tick,
    /// On the bell, with this ticket.
    Nap(u32, Duration),
    Park,
}

pub fn summon() {
    let (thread, bell) = THREAD.get_or_init(|| {
        // SAFETY: the handlers last as long as this library.
        unsafe { libc::pthread_atfork(Some(hold_still), Some(carry_on), Some(carry_on)) };
        let bell = &node::get().desk(rte::job().me).bell;
        let thread = sys::spawn_thread("oxmpi-progress", move || deputise(bell));
        (thread.unwrap_or_else(|cause| rte::abort(1, format_args!("cannot start a thread: {cause}"))), bell)
    });
    if !ON_DUTY.replace(true) {
        thread.unpark();
    } else if !lock::is_borrowed() {
        bell.ring();
    }
}

/// A child that was forked in the middle of a round would find the library locked for ever.
static AT_WORK: SpinMutex<(), Yield> = SpinMutex::new(());

extern "C" fn hold_still() {
    std::mem::forget(AT_WORK.lock());
}

extern "C" fn carry_on() {
    // SAFETY: `hold_still` locked it.
    unsafe { AT_WORK.force_unlock() }
}

fn deputise(bell: &Bell) {
    loop {
        thread::park();
        let mut next = Next::Tick;
        loop {
            match next {
                Next::Again => {}
                Next::Tick => thread::sleep(TICK),
                Next::Nap(ticket, length) => bell.sleep(ticket, length),
                Next::Park => break,
            }
            next = AT_WORK.try_lock().and_then(|_working| lock::borrow(|| round(bell))).unwrap_or(Next::Tick);
        }
    }
}

fn round(bell: &Bell) -> Next {
    if !task::any_services() && !outbound::any_awaiting() && !progress::any_busy() && !network::has_backlog() {
        ON_DUTY.set(false);
        return Next::Park;
    } else if wait::is_anyone_waiting() {
        return Next::Tick;
    }
    let (ticket, before) = (bell.arm(), progress::activity());
    progress::pass_as_deputy();
    if progress::activity() != before {
        return Next::Again;
    }
    Next::Nap(ticket, if network::watch() { NAP } else { wait::LONGEST_BLIND_SLEEP })
}
