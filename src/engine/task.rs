//! Operations of several steps, written as futures. There are no wakers: the progress loop polls them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use super::{deputy, wait};
use crate::sys::lock::Guarded;

struct Task {
    future: Pin<Box<dyn Future<Output = ()>>>,
    is_service: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    All,
    Services,
}

static PARKED: Guarded<RefCell<VecDeque<Task>>> = Guarded::new(RefCell::new(VecDeque::new()));

static RUNNING: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));
static IN_SERVICE: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));

#[inline(always)]
fn step<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs a task as far as it goes now, and leaves the rest to the progress loop.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    resume(Task { future: Box::pin(task), is_service: IN_SERVICE.get() });
}

/// Like [`spawn`], for a task that must go on while the program is outside MPI. Neither it, nor a task that it
/// spawns, may block or call the program's code.
pub fn serve(task: impl Future<Output = ()> + 'static) {
    resume(Task { future: Box::pin(task), is_service: true });
    deputy::summon();
}

/// A task is out of the queue while it runs, since it may call user code that calls MPI.
fn resume(mut task: Task) {
    RUNNING.update(|count| count + 1);
    let outer = IN_SERVICE.replace(task.is_service);
    let pending = step(task.future.as_mut()).is_pending();
    IN_SERVICE.set(outer);
    RUNNING.update(|count| count - 1);
    if pending {
        PARKED.borrow_mut().push_back(task);
    }
}

pub fn any_services() -> bool {
    PARKED.borrow().iter().any(|task| task.is_service)
}

#[inline(always)]
pub fn any_unfinished() -> bool {
    RUNNING.get() > 0 || !PARKED.borrow().is_empty()
}

pub fn run_parked(which: Which) {
    let count = PARKED.borrow().len();
    for _ in 0..count {
        let Some(task) = PARKED.borrow_mut().pop_front() else { return };
        if which == Which::All || task.is_service { resume(task) } else { PARKED.borrow_mut().push_back(task) }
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
