//! Buffered sends. The copy is in our own memory; the attached buffer only sets how much may be held.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::buffer::Buffer;
use crate::engine::{self, Outgoing, Request};
use crate::error::Result;
use crate::sys::lock::Guarded;

/// Where a buffer can be attached: the process, a communicator or a session.
#[derive(Default)]
pub struct BufferSlot(RefCell<Option<Rc<Attached>>>);

pub static PROCESS_BUFFER: Guarded<BufferSlot> = Guarded::new(BufferSlot::new());

pub struct Attached {
    pub address: usize,
    /// `None` for `MPI_BUFFER_AUTOMATIC`.
    pub size: Option<usize>,
    used: Cell<usize>,
    issued: Cell<u64>,
    /// The numbers of the sends that are under way.
    pending: RefCell<BTreeSet<u64>>,
}

impl BufferSlot {
    pub const fn new() -> Self {
        Self(RefCell::new(None))
    }

    pub fn attach(&self, address: usize, size: Option<usize>) -> Result<()> {
        ensure!(self.get().is_none(), MPI_ERR_BUFFER, "a buffer is already attached");
        let (used, issued, pending) = Default::default();
        self.0.replace(Some(Rc::new(Attached { address, size, used, issued, pending })));
        Ok(())
    }

    pub fn get(&self) -> Option<Rc<Attached>> {
        self.0.borrow().clone()
    }

    /// Completes when the messages that are buffered now have gone.
    pub fn flushed(&self) -> impl Future<Output = ()> + use<> {
        let mark = self.get().map(|attached| (attached.issued.get(), attached));
        engine::until(move || {
            mark.as_ref().is_none_or(|(last, it)| it.pending.borrow().range(..=last).next().is_none())
        })
    }

    /// Waits for the buffered messages to go.
    pub fn detach(&self) -> Option<Rc<Attached>> {
        engine::block_on(self.flushed());
        self.0.take()
    }
}

impl Attached {
    pub fn send(self: Rc<Self>, outgoing: Outgoing, buffer: &Buffer) -> Result<()> {
        let len = buffer.len();
        let free = || self.size.map_or(usize::MAX, |size| size - self.used.get());
        if len > free() {
            engine::poll(|| false);
        }
        ensure!(len <= free(), MPI_ERR_BUFFER, "{len} bytes do not fit in the {} free in the attached buffer", free());
        if engine::send_at_once(outgoing, buffer) {
            return Ok(());
        }
        let copy = buffer.to_scratch();
        self.issued.update(|count| count + 1);
        self.used.update(|used| used + len);
        let number = self.issued.get();
        self.pending.borrow_mut().insert(number);
        engine::spawn(async move {
            // A send has no way to fail.
            let _ = Request::send(outgoing, Buffer::over(&copy)).completion().await;
            self.used.update(|used| used - len);
            self.pending.borrow_mut().remove(&number);
            engine::stir();
        });
        Ok(())
    }
}
