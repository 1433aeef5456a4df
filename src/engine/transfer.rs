//! Large messages, once matched: the sender streams from the front, and the receiver may fetch from the back.
//!
//! Streaming is the faster, but it needs the sender to be in MPI. So a receiver that hears nothing for
//! a while reads the sender's memory itself. The sender keeps its buffer until `DONE` either way.

use std::collections::VecDeque;
use std::time::Duration;

use super::envelope::Envelope;
use super::peer::Peer;
use super::progress::stir;
use super::request::Request;
use super::status::Status;
use super::wire::{self, Control};
use super::{outbound, wait};
use crate::buffer::Buffer;
use crate::object::Obj;
use crate::sys;
use crate::transport::network::{Flag, Landing};
use crate::transport::{Frame, Header, sm};

/// How much is fetched before listening to the sender again.
const FETCH: usize = 512 << 10;

pub struct Stream {
    pub id: u32,
    serial: u64,
    buffer: Buffer,
    left: std::ops::Range<usize>,
    landing: Option<Landing>,
    /// Once it has been given to the line as a bulk. That needs no `DONE`, since nothing fetches it.
    delivered: Option<Flag>,
}

/// The transfers from one peer, in the order that it streams them.
#[derive(Default)]
pub struct Pulls {
    queue: VecDeque<Pull>,
    issued: u64,
    /// When we first noticed that no data was coming.
    silent_since: Option<Duration>,
}

struct Pull {
    request: Obj<Request>,
    envelope: Envelope,
    len: usize,
    id: u32,
    serial: u64,
    /// The sender's buffer, or zero if it cannot be fetched.
    address: usize,
    missing: std::ops::Range<usize>,
}

impl Pulls {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    fn finish_first_if_whole(&mut self, peer: &'static Peer) {
        if self.queue.front().is_some_and(|pull| pull.missing.is_empty()) {
            self.queue.pop_front().into_iter().for_each(|pull| pull.finish(peer));
        }
    }
}

impl Pull {
    fn finish(self, peer: &'static Peer) {
        peer.control(Control::about_send(wire::DONE, self.id));
        self.request.complete_receive(self.envelope, self.len);
    }

    /// Reads up to `most` of the last missing bytes from the sender's memory.
    fn fetch(&mut self, peer: &Peer, most: usize) {
        let Some(start) = self.request.buffer.contiguous().filter(|_| self.address != 0) else { return };
        let Some(link) = peer.endpoint.memory() else { return };
        let from = self.missing.start.max(self.missing.end.saturating_sub(most));
        // SAFETY: the range is within both buffers, and the sender keeps its buffer until DONE.
        if unsafe { link.fetch(start.add(from), self.address + from, self.missing.end - from) } {
            self.missing.end = from;
            stir();
        } else {
            self.address = 0;
        }
    }
}

/// Starts to receive an offered message of `len` bytes.
pub fn pull(peer: &'static Peer, request: &Obj<Request>, envelope: Envelope, len: usize, id: u32, address: usize) {
    let mut pulls = peer.pulls.borrow_mut();
    pulls.issued += 1;
    let (serial, wanted) = (pulls.issued, len.min(request.buffer.len()));
    let mut pull = Pull { request: request.clone(), envelope, len, id, serial, address, missing: 0..wanted };
    if peer.endpoint.memory().is_some_and(sm::Endpoint::is_loopback) && wanted > 0 {
        pull.fetch(peer, wanted);
    }
    if pull.missing.is_empty() {
        return pull.finish(peer);
    }
    let header = Header { kind: wire::PULL, words: [id.into(), serial] };
    let mut notes = [wanted as u64, 0, 0];
    if let Some(line) = peer.endpoint.line()
        && std::mem::take(&mut pull.address) != 0
        && let Some(start) = request.buffer.contiguous()
        // SAFETY: the pull holds the request until its bulk has come.
        && let Some([first, second]) = unsafe { line.expect(start, wanted) }
    {
        notes = [notes[0] | wire::HAS_LANDING, first, second];
    }
    peer.control(Control { header, notes });
    if pulls.is_empty() {
        pulls.silent_since = None;
    }
    pulls.queue.push_back(pull);
    peer.mark_busy();
}

pub fn take_data(peer: &'static Peer, serial: u64, offset: usize, frame: &Frame) {
    let mut pulls = peer.pulls.borrow_mut();
    pulls.silent_since = None;
    // Data for an earlier transfer crossed our DONE.
    if let Some(pull) = pulls.queue.front_mut().filter(|pull| pull.serial == serial) {
        assert_eq!(offset, pull.missing.start);
        pull.missing.start += frame.len;
        // SAFETY: the frame holds that many bytes.
        unsafe { pull.request.buffer.write(offset..offset + frame.len, frame.payload) };
        pulls.finish_first_if_whole(peer);
    }
}

pub fn take_bulk(peer: &'static Peer, serial: u64) {
    let pull = peer.pulls.borrow_mut().queue.pop_front();
    let pull = pull.filter(|pull| pull.serial == serial).expect("bulks come in the order that they were asked for");
    pull.request.complete_receive(pull.envelope, pull.len);
}

pub fn fetch_if_stalled(peer: &'static Peer) {
    let pulls = &mut *peer.pulls.borrow_mut();
    let Some(pull) = pulls.queue.front_mut().filter(|pull| pull.address != 0) else { return };
    if peer.endpoint.peek().is_some() {
        return;
    }
    // A sender that shares our processor needs its turn first.
    let patience = Duration::from_micros(if wait::is_crowded() { 300 } else { 30 });
    let now = sys::now();
    if now - *pulls.silent_since.get_or_insert(now) >= patience {
        pull.fetch(peer, FETCH);
        pulls.finish_first_if_whole(peer);
    }
}

pub fn start_stream(peer: &'static Peer, id: u32, serial: u64, [len, landing @ ..]: [u64; 3]) {
    let (left, landing) = (0..(len & !wire::HAS_LANDING) as usize, (len & wire::HAS_LANDING != 0).then_some(landing));
    peer.streams.borrow_mut().push_back(Stream {
        id,
        serial,
        buffer: outbound::buffer_of(id),
        left,
        landing,
        delivered: None,
    });
    peer.mark_busy();
}

/// How many frames go before the engine looks at what has arrived, which matters when both sides send.
const BURST: usize = 2;

pub fn push_streams(peer: &Peer) {
    for _ in 0..BURST {
        push_stream(peer);
    }
    let is_over = |stream: &&Stream| stream.delivered.as_ref().is_some_and(|flag| flag.get());
    let over = || peer.streams.borrow().front().filter(is_over).map(|stream| stream.id);
    while let Some(id) = over() {
        outbound::finish(peer, id, Status::EMPTY);
    }
}

fn push_stream(peer: &Peer) {
    let mut streams = peer.streams.borrow_mut();
    let Some(at) = streams.iter().position(|stream| stream.delivered.is_none()) else { return };
    let Stream { serial, buffer, left, landing, delivered, .. } = &mut streams[at];
    if let (Some(landing), Some(line)) = (*landing, peer.endpoint.line()) {
        if line.has_room() {
            let start = buffer.slice(left.clone()).contiguous().expect("the offer said that it is contiguous");
            let header = Header { kind: wire::LANDED, words: [*serial, 0] };
            // SAFETY: the send keeps its buffer until the flag is set.
            *delivered = Some(unsafe { line.deliver(header, start, left.end, landing) });
            stir();
        }
        return;
    }
    let piece = left.start..left.end.min(left.start + wire::fragment(buffer, left.end, &peer.endpoint));
    let header = Header { kind: wire::DATA, words: [*serial, piece.start as u64] };
    if !outbound::send_bytes(peer, header, buffer, piece.clone()) {
        return;
    }
    stir();
    left.start = piece.end;
    if left.start == left.end {
        streams.remove(at);
    }
}
