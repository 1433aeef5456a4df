//! A link: a lock-free queue of frames each way between two processes.
//!
//! ```text
//! | lane 0: control, slot, slot ... | lane 1: control, slot, slot ... | blocks |
//!                    └ mark, header, and a payload of up to 40 bytes, in one cache line
//! ```
//!
//! The receiver polls the next slot for a mark with this lap's stamp. A larger payload lies in one of
//! the [blocks](super::blocks). In the control the receiver publishes how many frames it has consumed and
//! which blocks it has returned, and the sender looks there only when it seems to have run out.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::blocks::{self, Block, Handover, Stock};
use crate::sys::copy;

/// The payload that fits in a slot.
pub const INLINE: usize = 40;
/// How many frames ahead a sender claims the lines that it will write. The receiver polls only the next.
const AHEAD: usize = 3;
const BLOCK_WORDS: usize = blocks::COUNT.div_ceil(64);

/// What the layer above says about a frame.
#[derive(Clone, Copy)]
pub struct Header {
    pub kind: u8,
    pub words: [u64; 2],
}

impl Header {
    pub const BLANK: Self = Self { kind: 0, words: [0; 2] };
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub header: Header,
    pub payload: *const u8,
    pub len: usize,
    /// The bits of a [`Handover`]. Were it less than a word, copying a frame would stall.
    handover: u64,
}

impl Frame {
    /// One that did not come through a link.
    pub fn new(header: Header, payload: &[u8]) -> Self {
        Self { header, payload: payload.as_ptr(), len: payload.len(), handover: 0 }
    }
}

/// Where a frame's payload is to be written.
pub struct Room {
    pub start: *mut u8,
    /// Whether the peer's cache holds it, which makes ordinary stores slow.
    pub remote: bool,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// A power of two.
    slots: usize,
    lavish: usize,
    /// The longest payload worth sending in one frame.
    pub longest: usize,
}

impl Shape {
    /// The more ranks, the less memory each link touches.
    pub fn for_ranks(ranks: usize) -> Self {
        let slots = (2048 / ranks.next_power_of_two()).clamp(32, 256);
        Self { slots, lavish: (1 << 20) / ranks / ranks, longest: blocks::LARGEST / if ranks <= 16 { 1 } else { 4 } }
    }

    fn lane_bytes(self) -> usize {
        size_of::<Control>() + self.slots * size_of::<Slot>()
    }

    fn blocks_offset(self) -> usize {
        (2 * self.lane_bytes()).next_multiple_of(4096)
    }

    pub fn bytes(self) -> usize {
        (self.blocks_offset() + blocks::BYTES).next_multiple_of(rustix::param::page_size())
    }
}

/// Two lines, since processors fetch them in pairs.
#[repr(C, align(128))]
struct Control {
    consumed: AtomicU64,
    /// A block's bit flips each time that it is returned.
    returns: [AtomicU64; BLOCK_WORDS],
    sender_waits: AtomicBool,
}

#[repr(C, align(64))]
struct Slot {
    /// Written last. From the low end: the stamp, the kind, 24 bits of handover, and the length.
    mark: AtomicU64,
    words: [u64; 2],
    inline: [u8; INLINE],
}

/// One direction, as one of its ends sees it.
struct Lane {
    start: *mut u8,
    slots: u64,
    lap_shift: u32,
    /// How many frames this end has sent or consumed.
    count: Cell<u64>,
    /// The control's `returns`, as this end last wrote or read them.
    returns: [Cell<u64>; BLOCK_WORDS],
}

impl Lane {
    fn new(start: *mut u8, shape: Shape) -> Self {
        let (count, returns) = Default::default();
        Self { start, slots: shape.slots as u64, lap_shift: shape.slots.ilog2(), count, returns }
    }

    #[inline(always)]
    fn control(&self) -> &Control {
        // SAFETY: a lane starts with its control, which is all atomics.
        unsafe { &*self.start.cast() }
    }

    #[inline(always)]
    fn slot(&self, frame: u64) -> *mut Slot {
        self.start.wrapping_add(size_of::<Control>()).cast::<Slot>().wrapping_add((frame & (self.slots - 1)) as usize)
    }

    #[inline(always)]
    fn stamp(&self, frame: u64) -> u8 {
        ((frame >> self.lap_shift) as u8).wrapping_add(1)
    }
}

/// One process's end.
pub struct Link {
    outbound: Lane,
    inbound: Lane,
    /// The count of frames at which the outbound slots are full, as far as we know.
    limit: Cell<u64>,
    blocks: *mut u8,
    stock: Stock,
}

impl Link {
    /// `sides` is ours and the peer's: 0 and 1, or 0 twice for a link to oneself.
    ///
    /// # Safety
    /// `start` is `shape.bytes()` of zeros, aligned to a page, and each side is taken once.
    pub unsafe fn new(start: *mut u8, shape: Shape, sides: [usize; 2]) -> Self {
        let [outbound, inbound] = sides.map(|side| Lane::new(start.wrapping_add(side * shape.lane_bytes()), shape));
        let (limit, blocks) = (Cell::new(outbound.slots), start.wrapping_add(shape.blocks_offset()));
        Self { outbound, inbound, limit, blocks, stock: Stock::new(sides[0], shape.lavish) }
    }

    #[inline(always)]
    pub fn send(&self, header: Header, len: usize, fill: impl FnOnce(Room)) -> bool {
        debug_assert!(len <= blocks::LARGEST);
        let (lane, frame) = (&self.outbound, self.outbound.count.get());
        if frame == self.limit.get() && (self.collect(), frame == self.limit.get()).1 {
            return self.ask_for_room();
        }
        let slot = lane.slot(frame);
        // SAFETY: the receiver is done with this slot, and the block is ours.
        unsafe {
            let mut handover = 0;
            if len <= INLINE {
                fill(Room { start: (&raw mut (*slot).inline).cast(), remote: false });
            } else {
                let Some((taken, warm)) = self.stock.take(len, || self.collect()) else { return self.ask_for_room() };
                fill(Room { start: self.blocks.add(taken.block.offset()), remote: !warm });
                handover = u64::from(taken.to_bits());
                if !warm
                    && len < copy::OVERWRITE_FROM
                    && let Some(next) = self.stock.ahead(taken.block, AHEAD)
                {
                    (0..len)
                        .step_by(64)
                        .for_each(|line| copy::prefetch_to_write(self.blocks.add(next.offset() + line)));
                }
            }
            (*slot).words = header.words;
            let mark = u64::from(lane.stamp(frame)) | u64::from(header.kind) << 8 | handover << 16 | (len as u64) << 40;
            (*slot).mark.store(mark, Release);
        }
        lane.count.set(frame + 1);
        copy::prefetch_to_write(lane.slot(frame + AHEAD as u64).cast());
        true
    }

    /// Whether `count` frames of up to `len` bytes, and one that fits in a slot, can all be sent now.
    #[inline]
    pub fn has_room(&self, count: usize, len: usize) -> bool {
        let enough =
            || self.limit.get() - self.outbound.count.get() > count as u64 && self.stock.available(len) >= count;
        enough() || (self.collect(), enough()).1
    }

    /// Has the receiver say from now on when it makes room. Returns false, for the send that failed.
    #[cold]
    fn ask_for_room(&self) -> bool {
        let waits = &self.outbound.control().sender_waits;
        if !waits.load(Relaxed) {
            waits.store(true, Relaxed);
        }
        false
    }

    /// Takes back the slots and blocks that the receiver is done with.
    #[inline(never)]
    fn collect(&self) {
        let control = self.outbound.control();
        self.limit.set(control.consumed.load(Acquire) + self.outbound.slots);
        for (word, (returns, seen)) in control.returns.iter().zip(&self.outbound.returns).enumerate() {
            let now = returns.load(Acquire);
            let mut flipped = now ^ seen.replace(now);
            while flipped != 0 {
                self.stock.restock(Block::numbered(64 * word + flipped.trailing_zeros() as usize));
                flipped &= flipped - 1;
            }
        }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Frame> {
        let (lane, frame) = (&self.inbound, self.inbound.count.get());
        let slot = lane.slot(frame);
        // SAFETY: the slot is within the lane, and the stamp hands it and its block to us.
        unsafe {
            let mark = (*slot).mark.load(Acquire);
            if mark as u8 != lane.stamp(frame) {
                return None;
            }
            let (handover, len) = (mark >> 16, (mark >> 40) as usize);
            let inline = (&raw const (*slot).inline).cast();
            let payload = if len <= INLINE {
                inline
            } else {
                self.blocks.add(Handover::from_bits(handover as u32).block.offset()).cast_const()
            };
            Some(Frame { header: Header { kind: (mark >> 8) as u8, words: (*slot).words }, payload, len, handover })
        }
    }

    /// Gives up the frame that [`Self::peek`] gave, and tells whether the sender has been short of room.
    #[inline(always)]
    pub fn consume(&self, frame: &Frame) -> bool {
        let (lane, control) = (&self.inbound, self.inbound.control());
        let handover = Handover::from_bits(frame.handover as u32);
        if frame.len > INLINE && !self.stock.keep(handover) {
            let number = handover.block.number();
            lane.returns[number / 64].update(|bits| bits ^ 1 << (number % 64));
            control.returns[number / 64].store(lane.returns[number / 64].get(), Release);
        }
        lane.count.update(|count| count + 1);
        control.consumed.store(lane.count.get(), Release);
        control.sender_waits.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::{Layout, alloc_zeroed, dealloc};

    use fastrand::Rng;

    use super::*;

    fn length(rng: &mut Rng) -> usize {
        let limit = [INLINE, INLINE, 200, 512, 5000, 5000, 20_000, blocks::LARGEST][rng.usize(..8)];
        rng.usize(..=limit)
    }

    /// Sends and receives in bursts of random length, until both counts of frames are reached.
    fn converse(link: &Link, side: usize, frames: [u64; 2]) {
        let pattern: Vec<u8> = (0..blocks::LARGEST + 256).map(|i| (i * 31 % 251) as u8).collect();
        let payload = |side: usize, frame: u64, len: usize| &pattern[(frame as usize + 100 * side) % 256..][..len];
        let [mut ours, mut theirs, mut bursts] = [side, 1 - side, 2 + side].map(|seed| Rng::with_seed(seed as u64));
        let (mut sent, mut received, mut len) = (0, 0, length(&mut ours));
        while sent < frames[side] || received < frames[1 - side] {
            for _ in 0..bursts.u64(..100).min(frames[side] - sent) {
                let (header, promised) = (Header { kind: sent as u8, words: [sent, !sent] }, link.has_room(1, len));
                // SAFETY: the link gives `len` bytes.
                let fill = |room: Room| unsafe { room.start.copy_from(payload(side, sent, len).as_ptr(), len) };
                if !link.send(header, len, fill) {
                    assert!(!promised);
                    break;
                }
                (sent, len) = (sent + 1, length(&mut ours));
            }
            for frame in std::iter::from_fn(|| link.peek()).take(bursts.usize(..100)) {
                assert_eq!((frame.header.kind, frame.header.words), (received as u8, [received, !received]));
                // SAFETY: the frame is not yet consumed.
                let bytes = unsafe { std::slice::from_raw_parts(frame.payload, frame.len) };
                assert!(bytes == payload(1 - side, received, length(&mut theirs)));
                link.consume(&frame);
                received += 1;
            }
            std::thread::yield_now();
        }
    }

    #[test]
    fn frames_cross_between_threads_whole_and_in_order() {
        for (ranks, frames) in [(2, [30_000, 30_000]), (2, [30_000, 0]), (64, [3000, 30_000]), (1024, [20_000, 20_000])]
        {
            let shape = Shape::for_ranks(ranks);
            let layout = Layout::from_size_align(shape.bytes(), 4096).unwrap();
            // SAFETY: the layout is not empty.
            let start = unsafe { alloc_zeroed(layout) } as usize;
            std::thread::scope(|scope| {
                for side in 0..2 {
                    scope.spawn(move || {
                        // SAFETY: the memory is fresh, and each thread takes one side.
                        let link = unsafe { Link::new(start as _, shape, [side, 1 - side]) };
                        converse(&link, side, frames);
                    });
                }
            });
            // SAFETY: both ends are gone.
            unsafe { dealloc(start as _, layout) };
        }
    }
}
