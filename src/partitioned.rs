//! Partitioned communication. The two sides are matched once, when they are made:
//!
//! ```text
//! MPI_Psend_init   Terms ──────────► MPI_Precv_init   by source and tag, on a channel of their own
//! MPI_Pready       partition n ────► MPI_Start        a message with tag n, in the context of the Terms
//! ```
//!
//! The receiver takes the sender's partitions as *pieces*, however it has divided its own buffer.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use crate::buffer::Buffer;
use crate::coll::{Channel, Team};
use crate::comm;
use crate::engine::{self, Context, Driver, Envelope, FROM_NOBODY, Outgoing, Request, Status};
use crate::error::Result;
use crate::object::Obj;
use crate::proc::Proc;
use crate::sys::scratch::Scratch;

/// A buffer in equal parts.
pub struct Partitions {
    pub buffer: Buffer,
    pub count: usize,
}

impl Partitions {
    fn each(&self) -> usize {
        self.buffer.len().checked_div(self.count).unwrap_or(0)
    }

    fn check(&self, partition: usize) -> Result<()> {
        ensure!(partition < self.count, MPI_ERR_ARG, "partition = {partition}: the request has {}", self.count);
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Terms {
    context: u64,
    pieces: usize,
    each: usize,
}

impl Terms {
    fn envelope(self, piece: usize) -> Envelope {
        Envelope { context: Context(self.context), source: 0, tag: piece as i32 }
    }

    fn range(self, piece: usize) -> Range<usize> {
        piece * self.each..(piece + 1) * self.each
    }
}

pub struct Sender {
    data: Partitions,
    /// `None` for `MPI_PROC_NULL`.
    to: Option<Proc>,
    terms: Terms,
    ready: RefCell<Vec<bool>>,
    unready: Cell<usize>,
    under_way: RefCell<Vec<Obj<Request>>>,
}

impl Sender {
    pub fn new(data: Partitions, team: &Team, dest: Option<usize>, tag: i32) -> Rc<Self> {
        let terms = Terms { context: comm::mint(1), pieces: data.count, each: data.each() };
        let outgoing = dest.map(|dest| team.outgoing(Channel::Partitioned, dest, tag));
        if let Some(outgoing) = outgoing {
            // A send has no way to fail.
            engine::spawn(async move { _ = Request::send(outgoing, Buffer::of(&mut [terms])).completion().await });
        }
        let (ready, unready, under_way) = Default::default();
        Rc::new(Self { data, to: outgoing.map(|outgoing| outgoing.to), terms, ready, unready, under_way })
    }

    /// `request` is the one that this drives.
    pub fn mark_ready(&self, request: &Obj<Request>, partition: usize) -> Result<()> {
        self.data.check(partition)?;
        ensure!(request.is_active(), MPI_ERR_REQUEST, "request: it has not been started");
        let again = std::mem::replace(&mut self.ready.borrow_mut()[partition], true);
        ensure!(!again, MPI_ERR_ARG, "partition = {partition}: it is already ready");
        if let Some(to) = self.to {
            let outgoing = Outgoing { to, envelope: self.terms.envelope(partition), synchronous: false };
            let send = Request::send(outgoing, self.data.buffer.slice(self.terms.range(partition)));
            self.under_way.borrow_mut().extend(send.is_pending().then_some(send));
        }
        self.unready.update(|count| count - 1);
        self.finish_if_all_ready(request);
        Ok(())
    }

    fn finish_if_all_ready(&self, request: &Obj<Request>) {
        if self.unready.get() == 0 {
            let sends = self.under_way.take();
            request.complete_by(async move {
                let mut result = Ok(());
                for send in sends {
                    result = result.and(send.completion().await.1);
                }
                (Status::EMPTY, result)
            });
        }
    }
}

impl Driver for Sender {
    fn start(self: Rc<Self>, request: &Obj<Request>) -> Result<()> {
        self.ready.replace(vec![false; self.data.count]);
        self.unready.set(self.data.count);
        self.finish_if_all_ready(request);
        Ok(())
    }
}

pub struct Receiver {
    data: Partitions,
    /// The packed size of one element.
    element: usize,
    /// `None` for `MPI_PROC_NULL`.
    pattern: Option<Envelope>,
    terms: Cell<Option<Terms>>,
    /// This round's, once they are posted.
    pieces: RefCell<Option<Rc<[Piece]>>>,
}

struct Piece {
    receive: Obj<Request>,
    /// The packed bytes that it fills.
    range: Range<usize>,
    /// Where it lands first, if it starts inside an element that is not contiguous.
    staging: Cell<Option<Scratch>>,
}

impl Receiver {
    pub fn new(data: Partitions, element: usize, team: &Team, source: Option<usize>, tag: i32) -> Rc<Self> {
        let pattern = source.map(|source| team.pattern(Channel::Partitioned, source as i32, tag));
        let receiver = Rc::new(Self { data, element, pattern, terms: Cell::new(None), pieces: RefCell::new(None) });
        if let Some(pattern) = pattern {
            let receiver = receiver.clone();
            engine::spawn(async move {
                let mut terms = [Terms::default()];
                let (_, result) = Request::receive(pattern, Buffer::of(&mut terms), None).completion().await;
                result.expect("only terms come on this channel");
                receiver.terms.set(Some(terms[0]));
                engine::stir();
            });
        }
        receiver
    }

    fn post(&self, terms: Terms, piece: usize) -> Piece {
        let (whole, Range { start, end }) = (&self.data.buffer, terms.range(piece));
        let range = start.min(whole.len())..end.min(whole.len());
        let is_direct = whole.contiguous().is_some() || range.start.is_multiple_of(self.element);
        let staging = (!is_direct).then(|| Scratch::new(range.len()));
        let target = staging.as_ref().map_or_else(|| whole.slice(range.clone()), Buffer::over);
        Piece { receive: Request::receive(terms.envelope(piece), target, None), range, staging: Cell::new(staging) }
    }

    /// Whether the piece's bytes are in the program's buffer.
    fn has_landed(&self, piece: &Piece) -> bool {
        if piece.receive.is_pending() {
            return false;
        }
        if let Some(staging) = piece.staging.take() {
            // SAFETY: it is ours, and as long as the range.
            unsafe { self.data.buffer.write(piece.range.clone(), staging.start()) };
        }
        true
    }

    /// `request` is the one that this drives.
    pub fn has_arrived(&self, request: &Request, partition: usize) -> Result<bool> {
        self.data.check(partition)?;
        let arrived = || {
            let (Some(terms), Some(pieces)) = (self.terms.get(), &*self.pieces.borrow()) else {
                return !request.is_pending();
            };
            // With no bytes to go by, each side's partitions share out the whole evenly.
            let (ours, theirs) = match (self.data.each(), terms.each) {
                (0, _) | (_, 0) => (terms.pieces, self.data.count),
                sizes => sizes,
            };
            let (first, end) = (partition * ours / theirs, ((partition + 1) * ours).div_ceil(theirs));
            pieces.iter().take(end).skip(first).all(|piece| self.has_landed(piece))
        };
        Ok(arrived() || (engine::poll(|| false), arrived()).1)
    }

    async fn receive_all(&self, Envelope { source, tag, .. }: Envelope) -> (Status, Result<()>) {
        engine::until(|| self.terms.get().is_some()).await;
        let terms = self.terms.get().expect("they have come");
        let pieces: Rc<[Piece]> = (0..terms.pieces).map(|piece| self.post(terms, piece)).collect();
        self.pieces.replace(Some(pieces.clone()));
        for piece in pieces.iter() {
            engine::until(|| self.has_landed(piece)).await;
        }
        self.pieces.take();
        let (len, room) = (terms.pieces * terms.each, self.data.buffer.len());
        let overflow = || error!(MPI_ERR_TRUNCATE, "{len} bytes came from rank {source}, and the buffer holds {room}");
        (
            Status { source, tag, bytes: len.min(room), ..Status::EMPTY },
            (len <= room).then_some(()).ok_or_else(overflow),
        )
    }
}

impl Driver for Receiver {
    fn start(self: Rc<Self>, request: &Obj<Request>) -> Result<()> {
        match self.pattern {
            Some(pattern) => request.complete_by(async move { self.receive_all(pattern).await }),
            None => request.complete(FROM_NOBODY),
        }
        Ok(())
    }
}
