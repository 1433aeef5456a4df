//! Delivering events to a tool's callbacks.
//!
//! A callback runs in the thread that caused the event, and may make any MPI call. Once several threads
//! have called MPI it must be thread-safe; an event with no callback that is safe enough is dropped.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Handles;
use crate::consts::*;
use crate::error::Result;
use crate::mca::event::{Event, Listener};
use crate::sys;
use crate::sys::lock::{self, Guarded};

pub static REGISTRATIONS: Guarded<Handles<Registration>> = Guarded::new(Handles::new(MPI_T_ERR_INVALID_HANDLE));
/// Each lives while its callback runs.
pub static OCCURRENCES: Guarded<Handles<Occurrence>> = Guarded::new(Handles::new(MPI_T_ERR_INVALID_HANDLE));

/// The time of the one source, in nanoseconds.
pub fn timestamp() -> i64 {
    sys::now().as_nanos() as i64
}

pub struct Occurrence {
    pub timestamp: i64,
    pub values: Vec<i32>,
}

/// A tool's function. It takes an occurrence's handle or a count of dropped ones, then the registration's
/// handle, the level of safety that is needed, and the tool's state.
pub type Notify = Rc<dyn Fn(usize, usize, i32, usize)>;

/// It takes the handle and the level of safety.
type Farewell = Box<dyn FnOnce(usize, i32)>;

const SAFETIES: [i32; 4] = [
    MPI_T_CB_REQUIRE_NONE,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    MPI_T_CB_REQUIRE_THREAD_SAFE,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
];

pub struct Registration {
    event: &'static Event,
    handle: usize,
    /// With their states, by level of safety.
    callbacks: [RefCell<Option<(Notify, usize)>>; SAFETIES.len()],
    pub on_drop: RefCell<Option<Notify>>,
    dropped: Cell<usize>,
    /// Called once it is stopped and no callback of it is running.
    pub on_free: Cell<Option<Farewell>>,
}

fn needed_safety() -> i32 {
    if lock::is_shared() { MPI_T_CB_REQUIRE_THREAD_SAFE } else { MPI_T_CB_REQUIRE_NONE }
}

impl Registration {
    pub fn start(event: &'static Event, handle: usize) -> Rc<Self> {
        let (callbacks, on_drop, dropped, on_free) = Default::default();
        let registration = Rc::new(Self { event, handle, callbacks, on_drop, dropped, on_free });
        event.listeners.borrow_mut().push(registration.clone());
        registration
    }

    pub fn callback(&self, safety: i32) -> Result<&RefCell<Option<(Notify, usize)>>> {
        let found = SAFETIES.iter().position(|&level| level == safety).map(|index| &self.callbacks[index]);
        found.ok_or_else(|| error!(MPI_T_ERR_INVALID, "{safety} is no level of safety"))
    }

    /// The least demanding callback that is at least that safe.
    fn safe_enough(&self, safety: i32) -> Option<(Notify, usize)> {
        self.callbacks[SAFETIES.partition_point(|&level| level < safety)..]
            .iter()
            .find_map(|callback| callback.borrow().clone())
    }

    pub fn report_dropped(&self) {
        let on_drop = self.on_drop.borrow().clone();
        if let (count @ 1.., Some(notify)) = (self.dropped.take(), on_drop) {
            let state = self.safe_enough(MPI_T_CB_REQUIRE_NONE).map_or(0, |(_, state)| state);
            notify(count, self.handle, needed_safety(), state);
        }
    }

    pub fn stop(&self) {
        self.event.listeners.borrow_mut().retain(|listener| !std::ptr::addr_eq(Rc::as_ptr(listener), self));
        self.callbacks.iter().for_each(|callback| _ = callback.take());
    }
}

impl Listener for Registration {
    fn hear(&self, values: &[i32]) {
        let safety = needed_safety();
        let Some((notify, state)) = self.safe_enough(safety) else {
            let is_wanted = self.safe_enough(MPI_T_CB_REQUIRE_NONE).is_some();
            return self.dropped.update(|count| count + usize::from(is_wanted));
        };
        let occurrence = OCCURRENCES.insert(|_| Rc::new(Occurrence { timestamp: timestamp(), values: values.into() }));
        self.report_dropped();
        notify(occurrence, self.handle, safety, state);
        OCCURRENCES.remove(occurrence).expect("only this removes it");
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(on_free) = self.on_free.take() {
            on_free(self.handle, needed_safety());
        }
    }
}
