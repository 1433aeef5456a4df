//! Requests: operations that complete later.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::envelope::Envelope;
use super::outbound::{self, Outgoing};
use super::progress::stir;
use super::status::Status;
use super::{FROM_NOBODY, inbound, wait};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::object::{AnyObj, Obj, class};
use crate::sys::lock::Guarded;

pub struct Request {
    phase: Cell<Phase>,
    persistent: bool,
    status: Cell<Status>,
    error: Cell<Option<Error>>,
    pub work: Work,
    pub buffer: Buffer,
    /// Whose handler hears of its errors.
    pub owner: Option<AnyObj>,
}

class!(Request, "request", MPI_Request, MPI_REQUEST_NULL, MPI_ERR_REQUEST);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Inactive,
    Pending,
    Complete,
}

pub enum Work {
    Send(Outgoing),
    Receive(Envelope),
    /// A send to `MPI_PROC_NULL`, or a receive from it.
    Nothing,
    /// Whoever made it will complete it.
    External,
    Driven(Rc<dyn Driver>),
}

/// The behaviour of a request that the engine does not carry out itself. Any method may run user code.
pub trait Driver: std::any::Any {
    /// Begins the work, which ends in [`Request::complete`] or [`Request::fail`].
    fn start(self: Rc<Self>, _: &Obj<Request>) -> Result<()> {
        Ok(())
    }

    fn cancel(&self, _: &Obj<Request>) -> Result<()> {
        Ok(())
    }

    /// May change the status of a complete request, each time that it is read.
    fn query(&self, _: &mut Status) -> Result<()> {
        Ok(())
    }

    /// The program has given up its handle.
    fn release(&self, _: &Obj<Request>) -> Result<()> {
        Ok(())
    }
}

/// Stands for every send that completed within its call. Like a predefined object, it is never freed.
static FINISHED: Guarded<OnceCell<Obj<Request>>> = Guarded::new(OnceCell::new());

pub fn install_finished() {
    FINISHED.get_or_init(|| Request::new(Work::External, Buffer::EMPTY, None, Phase::Complete, false));
}

impl Request {
    #[inline(always)]
    fn new(work: Work, buffer: Buffer, owner: Option<AnyObj>, phase: Phase, persistent: bool) -> Obj<Self> {
        let (phase, status, error) = (Cell::new(phase), Cell::new(Status::EMPTY), Cell::new(None));
        Obj::new(Self { phase, persistent, status, error, work, buffer, owner })
    }

    #[inline(always)]
    pub fn finished() -> Obj<Self> {
        FINISHED.get().expect("it is installed with the predefined objects").clone()
    }

    /// A request for its maker to complete.
    pub fn pending(buffer: Buffer, owner: Option<AnyObj>) -> Obj<Self> {
        Self::new(Work::External, buffer, owner, Phase::Pending, false)
    }

    /// A request that completes with the outcome of a task, which starts now.
    pub fn task(owner: Option<AnyObj>, task: impl Future<Output = (Status, Result<()>)> + 'static) -> Obj<Self> {
        let request = Self::pending(Buffer::EMPTY, owner);
        request.complete_by(task);
        request
    }

    pub fn persistent(work: Work, buffer: Buffer, owner: Option<AnyObj>) -> Obj<Self> {
        Self::new(work, buffer, owner, Phase::Inactive, true)
    }

    pub fn started(work: Work, buffer: Buffer, owner: Option<AnyObj>) -> Result<Obj<Self>> {
        let request = Self::new(work, buffer, owner, Phase::Inactive, false);
        request.start()?;
        Ok(request)
    }

    #[inline(always)]
    pub fn send(outgoing: Outgoing, buffer: Buffer) -> Obj<Self> {
        if outbound::send_at_once(outgoing, &buffer) {
            return Self::finished();
        }
        Self::send_slowly(outgoing, buffer)
    }

    #[inline(never)]
    fn send_slowly(outgoing: Outgoing, buffer: Buffer) -> Obj<Self> {
        let request = Self::new(Work::Send(outgoing), buffer, None, Phase::Pending, false);
        outbound::start(&request, outgoing);
        request
    }

    #[inline(always)]
    pub fn receive(pattern: Envelope, buffer: Buffer, owner: Option<AnyObj>) -> Obj<Self> {
        let request = Self::new(Work::Receive(pattern), buffer, owner, Phase::Pending, false);
        inbound::start(&request, pattern);
        request
    }

    #[inline(always)]
    pub fn is_persistent(&self) -> bool {
        self.persistent
    }

    /// Started, and not yet retired.
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.phase.get() != Phase::Inactive
    }

    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.phase.get() == Phase::Pending
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.phase.get() == Phase::Complete
    }

    #[inline(always)]
    pub fn complete(&self, status: Status) {
        self.status.set(status);
        self.phase.set(Phase::Complete);
        stir();
    }

    #[cold]
    pub fn fail(&self, status: Status, error: Error) {
        self.complete(Status { error: error.code(), ..status });
        self.error.set(Some(error.raised_on(self.owner.clone())));
    }

    /// A message of `len` bytes has been written to the buffer, as far as it fits.
    #[inline(always)]
    pub(super) fn complete_receive(&self, envelope: Envelope, len: usize) {
        if len <= self.buffer.len() {
            self.complete(inbound::status_of(envelope, len));
        } else {
            self.truncate(envelope, len);
        }
    }

    #[cold]
    fn truncate(&self, envelope: Envelope, len: usize) {
        let (room, source) = (self.buffer.len(), envelope.source);
        let error = error!(MPI_ERR_TRUNCATE, "{len} bytes came from rank {source}, and the buffer holds {room}");
        self.fail(inbound::status_of(envelope, room), error);
    }

    /// The status and result of a complete request.
    #[inline(always)]
    pub fn outcome(&self) -> (Status, Result<()>) {
        let status = self.status.get();
        if status.error == 0 && !matches!(self.work, Work::Driven(_)) {
            (status, Ok(()))
        } else {
            self.unusual_outcome()
        }
    }

    #[inline(never)]
    fn unusual_outcome(&self) -> (Status, Result<()>) {
        let mut status = self.status.get();
        let error = self.error.take();
        self.error.set(error.clone());
        let queried = if let Work::Driven(driver) = &self.work { driver.query(&mut status) } else { Ok(()) };
        (status, error.map_or(queried, Err))
    }

    /// Makes a complete persistent request ready to start again.
    pub fn deactivate(&self) {
        self.error.set(None);
        self.phase.set(Phase::Inactive);
    }

    #[inline(always)]
    pub fn wait_until_complete(&self) {
        if self.is_pending() {
            wait::wait_until(|| !self.is_pending());
        }
    }

    #[inline(always)]
    pub fn wait(&self) -> (Status, Result<()>) {
        self.wait_until_complete();
        self.outcome()
    }

    /// Its driver, if that is a `D`.
    pub fn driver<D: Driver>(&self) -> Option<&D> {
        if let Work::Driven(driver) = &self.work { (&**driver as &dyn std::any::Any).downcast_ref() } else { None }
    }

    /// [`Self::wait`], for a task.
    pub async fn completion(&self) -> (Status, Result<()>) {
        std::future::poll_fn(|_| if self.is_pending() { std::task::Poll::Pending } else { self.outcome().into() }).await
    }
}

impl Obj<Request> {
    /// The request must be inactive.
    pub fn start(&self) -> Result<()> {
        self.phase.set(Phase::Pending);
        match &self.work {
            Work::Send(outgoing) => outbound::start(self, *outgoing),
            Work::Receive(pattern) => inbound::start(self, *pattern),
            Work::Nothing => self.complete(FROM_NOBODY),
            Work::External => {}
            Work::Driven(driver) => driver.clone().start(self).inspect_err(|_| self.deactivate())?,
        }
        Ok(())
    }

    pub fn complete_by(&self, task: impl Future<Output = (Status, Result<()>)> + 'static) {
        let request = self.clone();
        super::spawn(async move {
            match task.await {
                (status, Ok(())) => request.complete(status),
                (status, Err(error)) => request.fail(status, error),
            }
        });
    }

    pub fn cancel(&self) -> Result<()> {
        match &self.work {
            Work::Driven(driver) => return driver.cancel(self),
            Work::Send(outgoing) if self.is_pending() => outbound::cancel(self, *outgoing),
            Work::Receive(_) if self.is_pending() => inbound::cancel(self),
            _ => {}
        }
        Ok(())
    }

    /// Takes the program's handle back. An operation under way carries on.
    #[inline(always)]
    pub fn release(&self) -> Result<()> {
        self.free_handle()?;
        if let Work::Driven(driver) = &self.work { driver.release(self) } else { Ok(()) }
    }
}
