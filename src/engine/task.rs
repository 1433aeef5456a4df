//! Operations of several steps, written as futures. There are no wakers: the progress loop polls them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use super::wait;
use crate::sys::lock::Guarded;

type Task = Pin<Box<dyn Future<Output = ()>>>;

static PARKED: Guarded<RefCell<VecDeque<Task>>> = Guarded::new(RefCell::new(VecDeque::new()));

static RUNNING: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

#[inline(always)]
fn step<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a task as far as it goes now, and leaves the rest to the progress loop.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    resume(Box::pin(task));
}

/// A task is out of the queue while it runs, since it may call user code that calls MPI.
fn resume(mut task: Task) {
    RUNNING.update(|count| count + 1);
    let pending = step(task.as_mut()).is_pending();
    RUNNING.update(|count| count - 1);
    if pending {
        PARKED.borrow_mut().push_back(task);
    }
}

#[inline(always)]
pub fn any_unfinished() -> bool {
    RUNNING.get() > 0 || !PARKED.borrow().is_empty()
}

pub fn run_parked() {
    let count = PARKED.borrow().len();
    for _ in 0..count {
        let Some(task) = PARKED.borrow_mut().pop_front() else { return };
        resume(task);
    }
}

/// Runs a future to its end on the caller's stack.
#[inline(always)]
pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    let mut waiter = wait::Waiter::new();
    loop {
        if let Poll::Ready(output) = step(future.as_mut()) {
            return output;
        }
        waiter.turn(&|| true);
    }
}

/// Waits for a condition. Whoever makes it true must wake this rank, or [`super::stir`] within it.
#[inline(always)]
pub fn until(mut condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
    poll_fn(move |_| if condition() { Poll::Ready(()) } else { Poll::Pending })
}
