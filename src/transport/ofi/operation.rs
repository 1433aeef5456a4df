//! Operations, with the memory that they need until they complete.

use std::cell::RefCell;
use std::io;
use std::ptr::null_mut;
use std::rc::Rc;

use super::library::{self, Fabric, Order, Registration, Verb};
use super::route::Route;
use crate::rte;
use crate::transport::network::Flag;

/// The order comes first, so that a completion leads back to the whole.
#[repr(C)]
pub struct Operation {
    pub order: Order,
    pub route: Option<Rc<Route>>,
    pub done: Option<Flag>,
    /// It goes before the memory that it covers.
    registration: Option<Registration>,
    /// Empty if the memory is the program's.
    room: Vec<u8>,
}

impl Operation {
    /// # Safety
    /// The memory must stay valid for as long as the operation lasts.
    pub unsafe fn on(fabric: &Fabric, verb: Verb, start: *mut u8, len: usize) -> io::Result<Box<Self>> {
        let uses = if matches!(verb, Verb::Receive | Verb::Read) { library::WRITTEN_HERE } else { library::READ_HERE };
        // SAFETY: by the contract.
        let registration =
            fabric.facts.registers_local.then(|| unsafe { fabric.register(start, len, uses) }).transpose()?;
        let descriptor = registration.as_ref().map_or(null_mut(), |it| it.descriptor);
        let order = Order { context: [0; 8], verb, start, len, descriptor, peer: 0, remote: [0; 2], data: 0 };
        Ok(Box::new(Self { order, route: None, done: None, registration, room: Vec::new() }))
    }

    pub fn with_room(fabric: &Fabric, verb: Verb, len: usize) -> Box<Self> {
        let mut room = vec![0; len];
        // SAFETY: the operation keeps the memory.
        let made = unsafe { Self::on(fabric, verb, room.as_mut_ptr(), len) };
        let mut operation = made.unwrap_or_else(|cause| refuse_memory(len, &cause));
        operation.room = room;
        operation
    }

    /// What has been received.
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.order.len]
    }

    pub fn make_empty(&mut self) {
        self.order.len = self.room.len();
    }

    /// Gives it to libfabric, or back if there is no room now.
    pub fn post(self: Box<Self>, fabric: &Fabric) -> io::Result<Option<Box<Self>>> {
        let operation = Box::into_raw(self);
        // SAFETY: it stays on the heap until its completion is reaped, unless it was not taken.
        unsafe {
            let posted = fabric.post(operation.cast());
            let refused = (!matches!(posted, Ok(true))).then(|| Box::from_raw(operation));
            posted.map(|_| refused)
        }
    }
}

pub fn refuse_memory(len: usize, cause: &io::Error) -> ! {
    rte::abort(1, format_args!("libfabric cannot register {len} bytes: {cause}; is locked memory limited (ulimit -l)?"))
}

/// Sends whose memory is registered already, by its size.
#[derive(Default)]
pub struct Pool(RefCell<[Vec<Box<Operation>>; 18]>);

impl Pool {
    /// A send of these parts, one after the other.
    pub fn take(&self, fabric: &Fabric, verb: Verb, [head, payload]: [&[u8]; 2]) -> Box<Operation> {
        let (len, size) = (head.len() + payload.len(), payload.len().max(512).next_power_of_two());
        let spare = self.0.borrow_mut()[size.ilog2() as usize].pop();
        let mut operation = spare.unwrap_or_else(|| Operation::with_room(fabric, verb, head.len() + size));
        operation.room[..head.len()].copy_from_slice(head);
        operation.room[head.len()..len].copy_from_slice(payload);
        (operation.order.verb, operation.order.len) = (verb, len);
        operation
    }

    pub fn give_back(&self, operation: Box<Operation>) {
        if let Some(class) = operation.room.len().checked_ilog2() {
            self.0.borrow_mut()[class as usize].push(operation);
        }
    }
}
