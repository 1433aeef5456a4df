//! The sending side, up to the point where a receiver asks for the data.

use std::cell::RefCell;
use std::ops::Range;

use slab::Slab;

use super::deputy;
use super::envelope::Envelope;
use super::peer::Peer;
use super::progress::stir;
use super::request::{Request, Work};
use super::status::Status;
use super::wire::{self, Control};
use crate::buffer::{Buffer, pieces};
use crate::object::Obj;
use crate::proc::Proc;
use crate::sys::copy;
use crate::sys::lock::Guarded;
use crate::transport::{self, Header, network};

#[derive(Clone, Copy)]
pub struct Outgoing {
    pub to: Proc,
    pub envelope: Envelope,
    /// Whether it completes only once it has been matched.
    pub synchronous: bool,
}

/// The sends that wait for an answer, by id.
static AWAITING: Guarded<RefCell<Slab<Obj<Request>>>> = Guarded::new(RefCell::new(Slab::new()));

/// Completes a send with no request, if that is possible now.
#[inline(always)]
pub fn send_at_once(outgoing: Outgoing, buffer: &Buffer) -> bool {
    let peer = Peer::of(outgoing.to);
    !outgoing.synchronous && !peer.held_up.get() && send_unasked(peer, outgoing.envelope, buffer)
}

#[inline(always)]
fn send_unasked(peer: &Peer, envelope: Envelope, buffer: &Buffer) -> bool {
    match buffer.contiguous() {
        // On its own, so that the commonest send compiles to a few moves.
        Some(start) if buffer.len() <= transport::INLINE => peer.endpoint.send(
            eager(envelope),
            buffer.len(),
            #[inline(always)]
            |room| {
                // SAFETY: the link gives the room that was asked for.
                unsafe { copy::bytes(start, room.start, buffer.len()) }
            },
        ),
        _ => send_longer(peer, envelope, buffer),
    }
}

#[inline(always)]
fn eager(envelope: Envelope) -> Header {
    Header { kind: wire::EAGER, words: envelope.to_words() }
}

#[inline(never)]
fn send_longer(peer: &Peer, envelope: Envelope, buffer: &Buffer) -> bool {
    let len = buffer.len();
    if len <= wire::SMALL {
        send_bytes(peer, eager(envelope), buffer, 0..len)
    } else if peer.is_congested() {
        false
    } else if len > wire::fragment(buffer, len, &peer.endpoint) {
        send_in_pieces(peer, envelope, buffer, wire::NO_ID)
    } else {
        let sent = peer.account.has_credit() && send_bytes(peer, eager(envelope), buffer, 0..len);
        (sent && peer.endpoint.line().is_some()).then(|| peer.account.charge(len));
        sent
    }
}

#[inline(always)]
pub fn send_bytes(peer: &Peer, header: Header, buffer: &Buffer, range: Range<usize>) -> bool {
    if let (Some(line), Some(start)) = (peer.endpoint.line(), buffer.contiguous().filter(|_| !range.is_empty())) {
        // SAFETY: the buffer holds that many bytes.
        let bytes = unsafe { std::slice::from_raw_parts(start, buffer.len()) };
        return line.has_room() && (line.send(header, &bytes[range]), true).1;
    }
    // SAFETY: the lane gives the room that was asked for.
    peer.endpoint.send(
        header,
        range.end - range.start,
        #[inline(always)]
        |room| unsafe { if room.remote { buffer.export(range, room.start) } else { buffer.read(range, room.start) } },
    )
}

/// Sends all of a medium message, or nothing.
fn send_in_pieces(peer: &Peer, envelope: Envelope, buffer: &Buffer, id: u32) -> bool {
    let (len, fragment) = (buffer.len(), wire::fragment(buffer, buffer.len(), &peer.endpoint));
    if len > wire::MEDIUM || peer.is_congested() || !peer.endpoint.has_room(len.div_ceil(fragment), len.min(fragment)) {
        return false;
    }
    let header = Header { kind: wire::BEGIN, words: envelope.to_words() };
    let sent = peer.try_control(Control { header, notes: [len as u64, id.into(), 0] })
        && pieces(len, fragment).all(|piece| send_bytes(peer, Header { kind: wire::MORE, ..header }, buffer, piece));
    assert!(sent, "the lane had room");
    true
}

pub fn start(request: &Obj<Request>, outgoing: Outgoing) {
    let peer = Peer::of(outgoing.to);
    if peer.held_up.get() || !launch(peer, request, outgoing) {
        peer.sends.borrow_mut().push_back(request.clone());
        peer.held_up.set(true);
        peer.mark_busy();
    }
}

/// Up to here a send waits for room, and never for a receive.
fn longest_buffered(peer: &Peer) -> usize {
    if peer.endpoint.line().is_none() || peer.is_congested() { wire::SMALL } else { network::LONGEST_FRAME }
}

/// Puts the send's first frame in the lane, if there is room.
fn launch(peer: &Peer, request: &Obj<Request>, Outgoing { envelope, synchronous, .. }: Outgoing) -> bool {
    let buffer = &request.buffer;
    if !synchronous {
        if send_unasked(peer, envelope, buffer) {
            request.complete(Status::EMPTY);
            return true;
        } else if buffer.len() <= longest_buffered(peer) {
            return false;
        }
    }
    let mut awaiting = AWAITING.borrow_mut();
    let id = awaiting.vacant_key() as u32;
    let notes = [buffer.len() as u64, id.into(), buffer.contiguous().map_or(0, |start| start as u64)];
    let launched = (synchronous && send_in_pieces(peer, envelope, buffer, id))
        || peer.try_control(Control { header: Header { kind: wire::OFFER, words: envelope.to_words() }, notes });
    if launched {
        awaiting.insert(request.clone());
        peer.endpoint.line().inspect(|_| deputy::summon());
    }
    launched
}

/// Sends what has been waiting for room.
pub fn flush(peer: &Peer) {
    let mut controls = peer.controls.borrow_mut();
    while controls.front().is_some_and(|&control| peer.try_control(control)) {
        controls.pop_front();
        stir();
    }
    let mut sends = peer.sends.borrow_mut();
    while let Some(request) = sends.front()
        && let Work::Send(outgoing) = request.work
        && launch(peer, request, outgoing)
    {
        sends.pop_front();
        stir();
    }
    peer.held_up.set(!sends.is_empty());
}

pub fn any_awaiting() -> bool {
    !AWAITING.borrow().is_empty()
}

pub fn for_each_awaiting(visit: impl FnMut(&Obj<Request>)) {
    AWAITING.borrow().iter().map(|(_, request)| request).for_each(visit);
}

pub fn buffer_of(id: u32) -> Buffer {
    AWAITING.borrow()[id as usize].buffer.clone()
}

pub fn finish(peer: &Peer, id: u32, status: Status) {
    // The receiver may have fetched the bytes that were still to be sent.
    peer.streams.borrow_mut().retain(|stream| stream.id != id);
    let request = AWAITING.borrow_mut().remove(id as usize);
    request.complete(status);
}

pub fn cancel(request: &Obj<Request>, outgoing: Outgoing) {
    let peer = Peer::of(outgoing.to);
    let queued = peer.sends.borrow().iter().position(|send| send == request);
    if let Some(position) = queued {
        peer.sends.borrow_mut().remove(position);
        request.complete(Status::CANCELLED);
    } else if let Some((id, _)) = AWAITING.borrow().iter().find(|(_, send)| *send == request) {
        // It must not be overtaken by a later send that takes the same id, so it goes now or never.
        peer.try_control(Control::about_send(wire::CANCEL, id as u32));
    }
}
