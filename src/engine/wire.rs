//! The kinds of frame, and the sizes at which a message changes protocol.

use crate::buffer::Buffer;
use crate::transport::{Endpoint, Frame, Header};

/// A whole message. The header holds its envelope.
pub const EAGER: u8 = 0;
/// An envelope; the notes are the length and the send's id, or [`NO_ID`] if it wants no `DONE`.
pub const BEGIN: u8 = 1;
/// The next bytes of the message that `BEGIN` announced.
pub const MORE: u8 = 2;
/// An envelope; the notes are the length, the send's id, and its address or zero.
pub const OFFER: u8 = 3;
/// The header holds the send's id and a serial for the transfer; the notes are how many bytes to send, and
/// perhaps a landing for them.
pub const PULL: u8 = 4;
/// The header holds the transfer's serial and the offset of these bytes.
pub const DATA: u8 = 5;
/// The header holds the id of a send that is complete.
pub const DONE: u8 = 6;
/// The header holds the id of a send to withdraw, if it has not been matched.
pub const CANCEL: u8 = 7;
pub const CANCELLED: u8 = 8;
/// The header holds the serial of a transfer that has come as one bulk.
pub const LANDED: u8 = 9;
/// The header holds how many bytes of medium messages have been taken, and whether they have piled up.
pub const RECEIPT: u8 = 10;

/// In the length of a `PULL`: the other notes are a landing.
pub const HAS_LANDING: u64 = 1 << 63;

pub const NO_ID: u32 = u32::MAX;

/// Up to here a message is one frame, and a send never waits for a receive. Open MPI promises as much.
pub const SMALL: usize = 4096;
/// Up to here a message is sent unasked if there is room.
pub const MEDIUM: usize = 256 << 10;

/// The frame size for a message of `len` bytes: enough frames for the two copies to overlap, but each
/// costs as much as copying some kilobytes. Packing is slower than copying, so there the overlap pays sooner.
#[inline]
pub fn fragment(buffer: &Buffer, len: usize, endpoint: &Endpoint) -> usize {
    if endpoint.line().is_some() {
        return endpoint.longest_frame();
    }
    let (uncut, piece) = if buffer.contiguous().is_some() { (24 << 10, 16 << 10) } else { (SMALL, SMALL) };
    let parts = if len <= uncut { 1 } else { len.div_ceil(piece).min(4) }.max(len.div_ceil(endpoint.longest_frame()));
    len.div_ceil(parts).next_multiple_of(64).max(64)
}

#[inline(always)]
pub fn starts_long_message(frame: &Frame) -> bool {
    frame.header.kind == BEGIN || (frame.header.kind == EAGER && frame.len > SMALL)
}

/// A frame that carries only numbers.
#[derive(Clone, Copy)]
pub struct Control {
    pub header: Header,
    pub notes: [u64; 3],
}

impl Control {
    pub fn about_send(kind: u8, id: u32) -> Self {
        Self { header: Header { kind, words: [id.into(), 0] }, notes: [0; 3] }
    }

    pub fn notes_of(frame: &Frame) -> [u64; 3] {
        assert_eq!(frame.len, size_of::<[u64; 3]>());
        // SAFETY: the payload has that length.
        unsafe { frame.payload.cast::<[u64; 3]>().read_unaligned() }
    }
}
