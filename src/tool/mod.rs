//! The tool information interface. It is counted apart from the runtime, and works before and after it.

pub mod catalog;
pub mod events;
pub mod performance;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::consts::MPI_T_ERR_INVALID_HANDLE;
use crate::error::{Error, Result};
use crate::mca::Param;
use crate::sys::lock::Guarded;

static USERS: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

pub fn is_initialized() -> bool {
    USERS.get() > 0
}

pub fn retain() {
    USERS.update(|users| users + 1);
}

/// The last user takes all handles with it.
pub fn release() {
    USERS.update(|users| users - 1);
    if USERS.get() == 0 {
        CONTROLS.take_all();
        performance::SESSIONS.take_all();
        events::REGISTRATIONS.take_all().iter().for_each(|registration| registration.stop());
    }
}

/// A control variable, and how many elements its value has room for.
pub struct Control(pub &'static Param, pub usize);

pub static CONTROLS: Guarded<Handles<Control>> = Guarded::new(Handles::new(MPI_T_ERR_INVALID_HANDLE));

/// Things by handle. A handle is a number that is never used again, so a stale one is always noticed.
pub struct Handles<T> {
    live: RefCell<BTreeMap<usize, Rc<T>>>,
    /// The code for a bad handle.
    error: i32,
}

impl<T> Handles<T> {
    const fn new(error: i32) -> Self {
        Self { live: RefCell::new(BTreeMap::new()), error }
    }

    /// `make` is told the handle.
    pub fn insert(&self, make: impl FnOnce(usize) -> Rc<T>) -> usize {
        // The standard ABI keeps lower numbers for constants.
        static LAST: Guarded<Cell<usize>> = Guarded::new(Cell::new(4095));
        LAST.update(|last| last + 1);
        self.live.borrow_mut().insert(LAST.get(), make(LAST.get()));
        LAST.get()
    }

    pub fn get(&self, handle: usize) -> Result<Rc<T>> {
        let found = self.live.borrow().get(&handle).cloned();
        found.ok_or_else(|| Error::new(self.error, format_args!("{handle:#x} is no live handle")))
    }

    pub fn remove(&self, handle: usize) -> Result<Rc<T>> {
        self.get(handle).inspect(|_| _ = self.live.borrow_mut().remove(&handle))
    }

    pub fn all(&self) -> Vec<Rc<T>> {
        self.live.borrow().values().cloned().collect()
    }

    fn take_all(&self) -> Vec<Rc<T>> {
        self.live.take().into_values().collect()
    }
}
