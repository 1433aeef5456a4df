//! The receiving side: frames become messages, and messages meet receives.

use std::cell::{Cell, RefCell};

use super::envelope::Envelope;
use super::hoard::Hoarded;
use super::matcher::Matcher;
use super::peer::Peer;
use super::request::Request;
use super::status::Status;
use super::wire::{self, Control};
use super::{FROM_NOBODY, outbound, transfer, wait};
use crate::buffer::Buffer;
use crate::object::{AnyObj, Obj, class};
use crate::proc::Proc;
use crate::sys::copy;
use crate::sys::lock::Guarded;
use crate::transport::Frame;

static MATCHER: Guarded<RefCell<Matcher<Obj<Request>, Body>>> = Guarded::new(RefCell::new(Matcher::new()));

const TINY: usize = 24;

/// What is kept of a message that no receive has matched.
enum Body {
    Tiny { len: u8, bytes: [u8; TINY] },
    Whole { from: Proc, id: u32, bytes: Hoarded },
    Offered { from: Proc, id: u32, len: usize, address: usize },
}

impl Body {
    fn len(&self) -> usize {
        match self {
            Self::Tiny { len, .. } => usize::from(*len),
            Self::Whole { bytes, .. } => bytes.0.len(),
            Self::Offered { len, .. } => *len,
        }
    }

    fn copy_of(frame: &Frame, from: Proc) -> Self {
        // SAFETY: each has room for the payload.
        unsafe {
            if frame.len <= TINY {
                let mut bytes = [0; TINY];
                copy::bytes(frame.payload, bytes.as_mut_ptr(), frame.len);
                Self::Tiny { len: frame.len as u8, bytes }
            } else {
                let mut bytes = Hoarded::new(frame.len);
                copy::bytes(frame.payload, bytes.0.as_mut_ptr().cast(), frame.len);
                Self::Whole { from, id: wire::NO_ID, bytes }
            }
        }
    }

    fn deliver(self, envelope: Envelope, request: &Obj<Request>) {
        let len = self.len();
        let start = match &self {
            Self::Tiny { bytes, .. } => bytes.as_ptr(),
            Self::Whole { from, id, bytes } => {
                acknowledge(*from, *id);
                bytes.0.as_ptr().cast()
            }
            &Self::Offered { from, id, address, .. } => {
                return transfer::pull(Peer::of(from), request, envelope, len, id, address);
            }
        };
        // SAFETY: the body holds `len` bytes.
        unsafe { request.buffer.write(0..len, start) };
        request.complete_receive(envelope, len);
    }
}

fn acknowledge(from: Proc, id: u32) {
    if id != wire::NO_ID {
        Peer::of(from).control(Control::about_send(wire::DONE, id));
    }
}

/// A medium message of which only part has come.
pub struct Assembly {
    envelope: Envelope,
    len: usize,
    filled: usize,
    target: Target,
}

enum Target {
    Receive(Obj<Request>),
    /// It is matched when it is whole. Nothing from its sender can overtake it meanwhile.
    Held {
        id: u32,
        bytes: Hoarded,
    },
}

#[inline(always)]
pub fn handle(peer: &'static Peer, frame: Frame) {
    if frame.header.kind != wire::EAGER {
        return handle_rest(peer, frame);
    }
    if frame.len > wire::SMALL {
        peer.account_for(frame.len);
    }
    let envelope = Envelope::from_words(frame.header.words);
    let mut matcher = MATCHER.borrow_mut();
    match matcher.take_receive(envelope) {
        Some(request) => {
            // SAFETY: the frame holds that many bytes.
            unsafe { request.buffer.write(0..frame.len, frame.payload) };
            request.complete_receive(envelope, frame.len);
        }
        None => matcher.unexpected.push(envelope, Body::copy_of(&frame, peer.proc)),
    }
}

#[inline(never)]
fn handle_rest(peer: &'static Peer, frame: Frame) {
    let words @ [first, second] = frame.header.words;
    match frame.header.kind {
        wire::BEGIN => {
            let [len, id, _] = Control::notes_of(&frame);
            begin(peer, Envelope::from_words(words), len as usize, id as u32);
        }
        wire::MORE => assemble(peer, frame.payload, frame.len),
        wire::RECEIPT => peer.account.take_receipt(words),
        wire::OFFER => {
            peer.account_for(0);
            let [len, id, address] = Control::notes_of(&frame);
            let body = Body::Offered { from: peer.proc, id: id as u32, len: len as usize, address: address as usize };
            arrive(Envelope::from_words(words), body);
        }
        wire::PULL => transfer::start_stream(peer, first as u32, second, Control::notes_of(&frame)),
        wire::LANDED => transfer::take_bulk(peer, first),
        wire::DATA => transfer::take_data(peer, first, second as usize, &frame),
        wire::DONE => outbound::finish(peer, first as u32, Status::EMPTY),
        wire::CANCEL => withdraw(peer, first as u32),
        wire::CANCELLED => outbound::finish(peer, first as u32, Status::CANCELLED),
        kind => panic!("a frame of unknown kind {kind} came from {}", peer.proc),
    }
}

fn arrive(envelope: Envelope, body: Body) {
    let mut matcher = MATCHER.borrow_mut();
    match matcher.take_receive(envelope) {
        Some(request) => body.deliver(envelope, &request),
        None => matcher.unexpected.push(envelope, body),
    }
}

fn begin(peer: &'static Peer, envelope: Envelope, len: usize, id: u32) {
    let target = match MATCHER.borrow_mut().take_receive(envelope) {
        Some(request) => {
            acknowledge(peer.proc, id);
            Target::Receive(request)
        }
        None => Target::Held { id, bytes: Hoarded::new(len) },
    };
    peer.assembly.replace(Some(Assembly { envelope, len, filled: 0, target }));
    if len == 0 {
        assemble(peer, std::ptr::null(), 0);
    }
}

fn assemble(peer: &Peer, payload: *const u8, len: usize) {
    let mut slot = peer.assembly.borrow_mut();
    let assembly = slot.as_mut().expect("MORE follows BEGIN");
    let piece = assembly.filled..assembly.filled + len;
    assembly.filled = piece.end;
    // SAFETY: the payload holds `len` bytes.
    unsafe {
        match &mut assembly.target {
            Target::Receive(request) => request.buffer.write(piece, payload),
            Target::Held { bytes, .. } => copy::bytes(payload, bytes.0[piece].as_mut_ptr().cast(), len),
        }
    }
    if let Some(Assembly { envelope, len, target, .. }) = slot.take_if(|assembly| assembly.filled == assembly.len) {
        match target {
            Target::Receive(request) => request.complete_receive(envelope, len),
            Target::Held { id, bytes } => arrive(envelope, Body::Whole { from: peer.proc, id, bytes }),
        }
    }
}

fn withdraw(peer: &'static Peer, send: u32) {
    let unexpected = &mut MATCHER.borrow_mut().unexpected;
    let is_it = |body: &Body| matches!(*body, Body::Whole { from, id, .. } | Body::Offered { from, id, .. } if (from, id) == (peer.proc, send));
    if let Some(position) = unexpected.position(is_it) {
        unexpected.take(position);
        peer.control(Control::about_send(wire::CANCELLED, send));
    }
}

#[inline(always)]
pub fn start(request: &Obj<Request>, pattern: Envelope) {
    let mut matcher = MATCHER.borrow_mut();
    match matcher.find_message(pattern) {
        None => matcher.post(pattern, request.clone()),
        Some(position) => {
            let (envelope, body) = matcher.unexpected.take(position);
            body.deliver(envelope, request);
        }
    }
}

pub fn cancel(request: &Obj<Request>) {
    let posted = &mut MATCHER.borrow_mut().posted;
    if let Some(position) = posted.position(|receive| receive == request) {
        posted.take(position);
        request.complete(Status::CANCELLED);
    }
}

/// Completes a blocking receive straight from the lane, with no request, if a small message soon comes.
#[inline(always)]
pub fn receive_directly(from: Proc, pattern: Envelope, buffer: &Buffer) -> Option<Status> {
    let (link, matcher) = (Peer::known(from)?.endpoint.memory()?, MATCHER.borrow());
    if !matcher.posted.is_empty() || !matcher.unexpected.is_empty() {
        return None;
    }
    // Forcing the look inline makes it more frequent, and the sender's write then takes up to 40% longer.
    let frame = wait::soon(|| link.peek())?;
    let envelope = Envelope::from_words(frame.header.words);
    if frame.header.kind != wire::EAGER || !pattern.accepts(envelope) || frame.len > buffer.len() {
        return None;
    }
    // SAFETY: the frame holds that many bytes.
    unsafe { buffer.write(0..frame.len, frame.payload) };
    link.consume(&frame);
    Some(status_of(envelope, frame.len))
}

#[inline(always)]
pub fn status_of(envelope: Envelope, bytes: usize) -> Status {
    Status { source: envelope.source, tag: envelope.tag, bytes, ..Status::EMPTY }
}

/// The message that a receive with this pattern would get, among those that have arrived.
pub fn probe(pattern: Envelope) -> Option<Status> {
    let mut matcher = MATCHER.borrow_mut();
    let position = matcher.find_message(pattern)?;
    let (envelope, body) = matcher.unexpected.get(position);
    Some(status_of(*envelope, body.len()))
}

/// A message that a matched probe has taken out of the queue.
pub struct Message {
    pub status: Status,
    /// Whose handler hears of its errors.
    pub owner: Option<AnyObj>,
    content: Cell<Option<(Envelope, Body)>>,
}

class!(Message, "message", MPI_Message, MPI_MESSAGE_NULL, MPI_ERR_REQUEST);

/// Like [`probe`], but no other receive can get the message.
pub fn claim(pattern: Envelope, owner: &AnyObj) -> Option<Message> {
    let mut matcher = MATCHER.borrow_mut();
    let position = matcher.find_message(pattern)?;
    let (envelope, body) = matcher.unexpected.take(position);
    let status = status_of(envelope, body.len());
    Some(Message { status, owner: Some(owner.clone()), content: Cell::new(Some((envelope, body))) })
}

impl Message {
    pub(super) fn from_nobody() -> Self {
        Self { status: FROM_NOBODY, owner: None, content: Cell::new(None) }
    }

    pub fn receive(&self, buffer: Buffer) -> Obj<Request> {
        let request = Request::pending(buffer, self.owner.clone());
        match self.content.take() {
            Some((envelope, body)) => body.deliver(envelope, &request),
            None => request.complete(FROM_NOBODY),
        }
        request
    }
}

/// How many receives wait for a message, and how many messages for a receive.
pub fn queue_depths() -> (usize, usize) {
    let matcher = MATCHER.borrow();
    (matcher.posted.len(), matcher.unexpected.len())
}

pub fn for_each_posted(mut visit: impl FnMut(Envelope, &Obj<Request>)) {
    MATCHER.borrow().posted.iter().for_each(|(pattern, request)| visit(*pattern, request));
}

/// Visits each message that waits for a receive, with its length.
pub fn for_each_unmatched(mut visit: impl FnMut(Envelope, usize)) {
    MATCHER.borrow().unexpected.iter().for_each(|(envelope, body)| visit(*envelope, body.len()));
}
