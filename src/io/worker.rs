//! Where system calls run: on the caller's thread, or for a nonblocking call on a thread of the library's.
//!
//! That thread never takes the library's lock, so a program with one thread keeps its cheap way in.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicBool, fence};
use std::sync::mpsc::{Sender, channel};

use crate::sys::lock::{self, Guarded};
use crate::transport::sm::node;
use crate::{engine, rte, sys};

#[derive(Clone, Copy, PartialEq)]
pub enum Thread {
    Caller,
    Worker,
}

struct Job {
    work: *mut dyn FnMut(),
    done: Arc<AtomicBool>,
}

// SAFETY: by the contract of `Thread::run`.
unsafe impl Send for Job {}

/// `None` if no thread could be started.
static QUEUE: Guarded<OnceCell<Option<Sender<Job>>>> = Guarded::new(OnceCell::new());

impl Thread {
    /// Runs `work` without the library's lock.
    ///
    /// # Safety
    /// `work` must touch no guarded state and no object's count, and the future must be run to its end.
    pub async unsafe fn run<R>(self, work: impl FnOnce() -> R) -> R {
        let Some(queue) = (self == Self::Worker).then(|| QUEUE.get_or_init(start).as_ref()).flatten() else {
            return lock::unlocked(work);
        };
        // On the heap, since polling borrows the whole future while the worker uses these.
        let mut state = Box::new((Some(work), None));
        let place = &raw mut *state;
        // SAFETY: nothing else uses `state` until the job is done.
        let call: Box<dyn FnMut()> = Box::new(move || unsafe { (*place).1 = (*place).0.take().map(|work| work()) });
        // SAFETY: only the lifetime changes, and what it borrows stays until the job is done.
        let work = unsafe { std::mem::transmute::<*mut (dyn FnMut() + '_), *mut dyn FnMut()>(Box::into_raw(call)) };
        let done = Arc::new(AtomicBool::new(false));
        queue.send(Job { work, done: done.clone() }).expect("the worker never ends");
        engine::until(|| done.load(Acquire)).await;
        engine::stir();
        // SAFETY: it came from a box, and the worker has finished with it.
        drop(unsafe { Box::from_raw(work) });
        state.1.take().expect("the job has run")
    }
}

fn start() -> Option<Sender<Job>> {
    let (sender, receiver) = channel::<Job>();
    let bell = &node::get().desk(rte::job().me).bell;
    let serve = move || {
        for job in receiver {
            // SAFETY: its sender keeps it alive and leaves it alone until `done`.
            unsafe { (*job.work)() };
            job.done.store(true, Release);
            fence(SeqCst);
            bell.ring();
        }
    };
    sys::spawn_thread("oxmpi-io", serve).ok().map(|_| sender)
}
