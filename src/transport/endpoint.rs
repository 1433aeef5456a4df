//! The road to one peer, over whichever transport.

use std::cell::RefCell;
use std::rc::Rc;

use super::network::{self, Line};
use super::sm::link::Room;
use super::{Frame, Header, sm};
use crate::sys::lock::Guarded;

#[expect(clippy::large_enum_variant, reason = "a box would put a load on the path of every message")]
pub enum Endpoint {
    Memory(sm::Endpoint),
    Network(Rc<dyn Line>),
}

impl Endpoint {
    /// Sends a frame whose `len` bytes `fill` writes, unless there is no room now.
    #[inline(always)]
    pub fn send(&self, header: Header, len: usize, fill: impl FnOnce(Room)) -> bool {
        // Each road gets a header of its own, so that the first keeps it in registers.
        let Header { kind, words: [first, second] } = header;
        match self {
            Self::Memory(memory) => memory.send(Header { kind, words: [first, second] }, len, fill),
            Self::Network(line) => send_staged(&**line, Header { kind, words: [first, second] }, len, fill),
        }
    }

    /// Whether `count` frames of up to `len` bytes, and a short one, can all be sent now.
    #[inline]
    pub fn has_room(&self, count: usize, len: usize) -> bool {
        match self {
            Self::Memory(memory) => memory.has_room(count, len),
            Self::Network(line) => count <= 1 && line.has_room(),
        }
    }

    /// The longest payload that a frame should have: a power of two, and at least 16 KiB.
    #[inline]
    pub fn longest_frame(&self) -> usize {
        match self {
            Self::Memory(memory) => memory.longest_frame(),
            Self::Network(_) => network::LONGEST_FRAME,
        }
    }

    /// The next frame from the peer. It stays valid until [`Self::consume`].
    #[inline(always)]
    pub fn peek(&self) -> Option<Frame> {
        match self {
            Self::Memory(memory) => memory.peek(),
            Self::Network(line) => line.peek(),
        }
    }

    #[inline(always)]
    pub fn consume(&self, frame: &Frame) {
        match self {
            Self::Memory(memory) => memory.consume(frame),
            Self::Network(line) => line.consume(),
        }
    }

    #[inline(always)]
    pub fn memory(&self) -> Option<&sm::Endpoint> {
        if let Self::Memory(memory) = self { Some(memory) } else { None }
    }

    #[inline(always)]
    pub fn line(&self) -> Option<&dyn Line> {
        if let Self::Network(line) = self { Some(&**line) } else { None }
    }
}

#[inline(never)]
fn send_staged(line: &dyn Line, header: Header, len: usize, fill: impl FnOnce(Room)) -> bool {
    static STAGE: Guarded<RefCell<Vec<u8>>> = Guarded::new(RefCell::new(Vec::new()));
    line.has_room() && {
        let mut stage = STAGE.borrow_mut();
        stage.resize(network::LONGEST_FRAME, 0);
        fill(Room { start: stage[..len].as_mut_ptr(), remote: false });
        line.send(header, &stage[..len]);
        true
    }
}
