//! The events that tools can listen for. `docs/tools.md` describes them.

use std::cell::RefCell;
use std::rc::Rc;

use crate::sys::lock::Guarded;

pub trait Listener {
    /// May run user code.
    fn hear(&self, values: &[i32]);
}

pub struct Event {
    pub name: &'static str,
    pub description: &'static str,
    /// The names of the integers that come with it.
    pub elements: &'static [&'static str],
    pub listeners: Guarded<RefCell<Vec<Rc<dyn Listener>>>>,
}

impl Event {
    const fn new(name: &'static str, description: &'static str, elements: &'static [&'static str]) -> Self {
        Self { name, description, elements, listeners: Guarded::new(RefCell::new(Vec::new())) }
    }

    /// Only where the program may make any MPI call, since its callbacks run at once.
    pub fn raise(&self, values: &[i32]) {
        debug_assert_eq!(values.len(), self.elements.len());
        let listeners = self.listeners.borrow().clone();
        listeners.iter().for_each(|listener| listener.hear(values));
    }
}

const OF_COMM: &[&str] = &["rank", "size", "remote_size"];

pub static COMM_CREATED: Event = Event::new("mpi_comm_created", "This process has joined a new communicator.", OF_COMM);
pub static COMM_FREED: Event = Event::new("mpi_comm_freed", "A communicator is being freed or disconnected.", OF_COMM);
pub static ERROR_RAISED: Event = Event::new("mpi_error_raised", "An error handler is about to be called.", &["code"]);

pub static ALL: [&Event; 3] = [&COMM_CREATED, &COMM_FREED, &ERROR_RAISED];
