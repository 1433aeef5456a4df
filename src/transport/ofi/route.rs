//! The traffic with one peer, as a [`Line`].

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::{Rc, Weak};
use std::time::Duration;

use super::Ofi;
use super::library::{self, Registration, Verb};
use super::operation::{self, Operation};
use super::record::{self, Head};
use crate::proc::Proc;
use crate::sys;
use crate::sys::process::Direction;
use crate::transport::network::{self, Flag, Landing, Line};
use crate::transport::{Frame, Header};

/// How many operations may be under way to one peer.
const WINDOW: usize = 64;
/// How long a process that ends waits for a peer that may be gone, or outside MPI.
const LINGER: Duration = Duration::from_secs(1);

pub struct Route {
    ofi: &'static Ofi,
    this: Weak<Self>,
    peer: Proc,
    address: u64,
    pass: u64,
    sent: Cell<u64>,
    /// Operations that have not completed, and those of them that libfabric had no room for.
    unfinished: Cell<usize>,
    waiting: RefCell<VecDeque<Box<Operation>>>,
    consumed: Cell<u64>,
    arrived: RefCell<BTreeMap<u64, Box<Operation>>>,
    /// Memory for bulks, oldest first, and whether each has been written.
    landings: RefCell<VecDeque<(Registration, Flag)>>,
    /// When we said it, and whether it has been delivered.
    goodbye: RefCell<Option<(Duration, Flag)>>,
    pub heard_goodbye: Cell<bool>,
    broken: Cell<bool>,
}

impl Route {
    pub(super) fn new(ofi: &'static Ofi, peer: Proc, address: u64, pass: u64) -> Rc<Self> {
        let (sent, unfinished, waiting, consumed, arrived, landings, goodbye, heard_goodbye, broken) =
            Default::default();
        Rc::new_cyclic(|this| Self {
            ofi,
            this: this.clone(),
            peer,
            address,
            pass,
            sent,
            unfinished,
            waiting,
            consumed,
            arrived,
            landings,
            goodbye,
            heard_goodbye,
            broken,
        })
    }

    pub fn record(&self, verb: Verb, role: u8, header: Header, payload: &[u8]) -> Box<Operation> {
        let head = Head { pass: self.pass, role, number: self.sent.get(), header };
        self.sent.update(|count| count + u64::from(matches!(role, record::FRAME | record::BULK)));
        self.ofi.pool.take(&self.ofi.fabric, verb, [&head.to_bytes(), payload])
    }

    pub fn start(&self, mut operation: Box<Operation>) {
        (operation.order.peer, operation.route) = (self.address, self.this.upgrade());
        self.ofi.moved.update(|bytes| bytes + operation.order.len as u64);
        self.unfinished.update(|count| count + 1);
        self.ofi.unfinished.update(|count| count + 1);
        self.waiting.borrow_mut().push_back(operation);
        if self.waiting.borrow().len() == 1 && !self.post_waiting() {
            self.ofi.stalled.borrow_mut().extend(self.this.upgrade());
        }
        network::report_backlog();
    }

    /// Returns whether none is left.
    pub fn post_waiting(&self) -> bool {
        let mut waiting = self.waiting.borrow_mut();
        while let Some(operation) = waiting.pop_front() {
            match operation.post(&self.ofi.fabric) {
                Ok(None) => {}
                Ok(Some(refused)) => return (waiting.push_front(refused), false).1,
                Err(cause) => self.finish_one(Err(cause)),
            }
        }
        true
    }

    pub fn finish_one(&self, outcome: std::io::Result<()>) {
        self.unfinished.update(|count| count - 1);
        self.ofi.unfinished.update(|count| count - 1);
        // Once either end has said goodbye, the other may be gone.
        if let Err(cause) = outcome
            && !self.broken.replace(true)
            && !self.heard_goodbye.get()
            && self.goodbye.borrow().is_none()
        {
            network::lost(self.peer, &cause);
        }
    }

    pub fn accept(&self, number: u64, receive: Box<Operation>) {
        self.arrived.borrow_mut().insert(number, receive);
    }

    pub fn say_goodbye(&self) {
        let (mut operation, done) = (self.record(Verb::SendSurely, record::GOODBYE, Header::BLANK, &[]), Rc::default());
        operation.done = Some(Rc::clone(&done));
        self.goodbye.replace(Some((sys::now(), done)));
        self.start(operation);
    }

    pub fn is_drained(&self) -> bool {
        let Some((since, delivered)) = &*self.goodbye.borrow() else { return true };
        let (only_goodbye, may_be_gone) =
            (self.unfinished.get() <= usize::from(!delivered.get()), self.heard_goodbye.get());
        self.unfinished.get() == 0
            || self.broken.get()
            || if sys::now() - *since < LINGER { only_goodbye && may_be_gone } else { only_goodbye || may_be_gone }
    }

    /// The next record, unless it is a bulk's and the bulk has not come.
    fn next_record<R>(&self, read: impl FnOnce(Head, &[u8]) -> R) -> Option<R> {
        let arrived = self.arrived.borrow();
        let (head, payload) = Head::parse(arrived.get(&self.consumed.get())?.bytes())?;
        let has_landed = || self.landings.borrow().front().is_some_and(|(_, written)| written.get());
        (head.role != record::BULK || has_landed()).then(|| read(head, payload))
    }
}

impl Line for Route {
    fn has_room(&self) -> bool {
        self.unfinished.get() < WINDOW
    }

    fn send(&self, header: Header, payload: &[u8]) {
        self.start(self.record(Verb::Send, record::FRAME, header, payload));
    }

    fn peek(&self) -> Option<Frame> {
        self.next_record(|head, payload| Frame::new(head.header, payload))
    }

    fn consume(&self) {
        if self.next_record(|head, _| head.role) == Some(record::BULK) {
            self.landings.borrow_mut().pop_front();
        }
        let number = self.consumed.replace(self.consumed.get() + 1);
        self.ofi.receive_again(self.arrived.borrow_mut().remove(&number).expect("it was peeked at"));
    }

    fn frames(&self) -> [u64; 2] {
        [self.sent.get(), self.consumed.get()]
    }

    unsafe fn expect(&self, to: *mut u8, len: usize) -> Option<Landing> {
        let fabric = Some(&self.ofi.fabric).filter(|fabric| fabric.facts.rma && len <= fabric.facts.longest)?;
        // SAFETY: by the contract.
        let registration = unsafe { fabric.register(to, len, library::WRITTEN_BY_PEERS) }.ok()?;
        let (landing, written) = (fabric.landing(&registration, to), Rc::new(Cell::new(false)));
        self.ofi.expect(mark_of(landing), &written).then(|| {
            self.landings.borrow_mut().push_back((registration, written));
            landing
        })
    }

    unsafe fn deliver(&self, header: Header, from: *const u8, len: usize, landing: Landing) -> Flag {
        // SAFETY: by the contract.
        let write = unsafe { Operation::on(&self.ofi.fabric, Verb::WriteAndTell, from.cast_mut(), len) };
        let mut write = write.unwrap_or_else(|cause| operation::refuse_memory(len, &cause));
        (write.order.remote, write.order.data) = (landing, mark_of(landing).into());
        let done = write.done.insert(Flag::default()).clone();
        self.start(write);
        self.start(self.record(Verb::Send, record::BULK, header, &[]));
        done
    }

    unsafe fn access(&self, direction: Direction, local: *mut u8, len: usize, remote: Landing) -> Option<Flag> {
        let verb = if matches!(direction, Direction::Read) { Verb::Read } else { Verb::WriteSurely };
        let fabric = Some(&self.ofi.fabric).filter(|fabric| fabric.facts.rma && len <= fabric.facts.longest)?;
        // SAFETY: by the contract.
        let (mut operation, done) = (unsafe { Operation::on(fabric, verb, local, len) }.ok()?, Rc::default());
        (operation.order.remote, operation.done) = (remote, Some(Rc::clone(&done)));
        self.start(operation);
        Some(done)
    }

    fn is_closed(&self) -> bool {
        self.broken.get() && self.peek().is_none()
    }
}

/// What a write tells its target, in the four bytes that every provider carries.
fn mark_of(landing: Landing) -> u32 {
    sys::digest(landing) as u32
}
