//! A lane: a lock-free queue of frames from one process to another.
//!
//! ```text
//! | control | slot | slot | ... | slot |          arena           |
//!             └ mark, header, and a payload of up to 40 bytes, in one cache line
//! ```
//!
//! The receiver polls the next slot for a mark with this lap's stamp. A larger payload lies in the
//! arena, which is used as a ring in the same order. The receiver publishes how many frames it has
//! consumed, and the sender looks only when it seems to have run out of room.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

const LINE: usize = 64;
/// The payload that fits in a slot.
pub const INLINE: usize = 40;
const ARENA: usize = 256 << 10;
/// The largest payload of one frame.
pub const MAX_PAYLOAD: usize = ARENA / 4;

/// What the layer above says about a frame.
#[derive(Clone, Copy)]
pub struct Header {
    pub kind: u8,
    pub words: [u64; 2],
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub header: Header,
    pub payload: *const u8,
    pub len: usize,
}

#[derive(Clone, Copy)]
pub struct Shape {
    /// A power of two.
    slots: usize,
    /// How much of the arena small frames go round in while the receiver keeps up.
    warm: usize,
}

impl Shape {
    /// The more ranks, the less memory each lane touches.
    pub fn for_ranks(ranks: usize) -> Self {
        Self {
            slots: (2048 / ranks.next_power_of_two()).clamp(32, 256),
            warm: ((512 << 10) / ranks).clamp(4096, ARENA),
        }
    }

    fn arena_offset(self) -> usize {
        size_of::<Control>() + self.slots * LINE
    }

    pub fn bytes(self) -> usize {
        (self.arena_offset() + ARENA).next_multiple_of(rustix::param::page_size())
    }
}

/// Two lines, since processors fetch them in pairs.
#[repr(C, align(128))]
struct Control {
    consumed: AtomicU64,
    sender_waits: AtomicBool,
}

#[repr(C, align(64))]
struct Slot {
    mark: AtomicU64,
    words: [u64; 2],
    inline: [u8; INLINE],
}

/// A slot's first word, which is written last.
#[derive(Clone, Copy)]
struct Mark(u64);

impl Mark {
    #[inline(always)]
    fn new(stamp: u8, kind: u8, offset: usize, len: usize) -> Self {
        Self(u64::from(stamp) | u64::from(kind) << 8 | ((offset / LINE) as u64) << 16 | (len as u64) << 32)
    }

    #[inline(always)]
    fn stamp(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    fn kind(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// Where the arena's head stood for this frame, whether or not it used the arena.
    #[inline(always)]
    fn offset(self) -> usize {
        usize::from((self.0 >> 16) as u16) * LINE
    }

    #[inline(always)]
    fn len(self) -> usize {
        (self.0 >> 32) as usize
    }
}

/// What both ends know.
struct Memory {
    start: *mut u8,
    arena: *mut u8,
    slots: u64,
    lap_shift: u32,
}

impl Memory {
    fn new(start: *mut u8, shape: Shape) -> Self {
        let arena = start.wrapping_add(shape.arena_offset());
        Self { start, arena, slots: shape.slots as u64, lap_shift: shape.slots.ilog2() }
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
    fn mark(&self, frame: u64) -> &AtomicU64 {
        // SAFETY: the slot is within the lane.
        unsafe { &(*self.slot(frame)).mark }
    }

    #[inline(always)]
    fn stamp(&self, frame: u64) -> u8 {
        ((frame >> self.lap_shift) as u8).wrapping_add(1)
    }
}

pub struct Sender {
    memory: Memory,
    sent: Cell<u64>,
    /// The receiver's count when we last looked, and the start of the oldest payload in use then.
    consumed: Cell<u64>,
    tail: Cell<usize>,
    /// It equals `tail` only when the arena is empty.
    head: Cell<usize>,
    warm: usize,
}

impl Sender {
    /// # Safety
    /// `start` is `shape.bytes()` of zeros, aligned to a page, with one sender and one receiver.
    pub unsafe fn new(start: *mut u8, shape: Shape) -> Self {
        let (sent, consumed, tail, head) = Default::default();
        Self { memory: Memory::new(start, shape), sent, consumed, tail, head, warm: shape.warm }
    }

    #[inline(always)]
    pub fn send(&self, header: Header, len: usize, fill: impl FnOnce(*mut u8)) -> bool {
        let frame = self.sent.get();
        if frame - self.consumed.get() == self.memory.slots && !self.look_again(|| self.free_slots() > 0) {
            return false;
        }
        let slot = self.memory.slot(frame);
        // SAFETY: the receiver is done with this slot and with the room that `reserve` returns.
        let (offset, payload) = unsafe {
            if len <= INLINE {
                (self.head.get(), (&raw mut (*slot).inline).cast())
            } else {
                let Some(offset) = self.reserve(len) else { return false };
                (offset, self.memory.arena.add(offset))
            }
        };
        fill(payload);
        // SAFETY: as above.
        unsafe { (*slot).words = header.words };
        self.memory.mark(frame).store(Mark::new(self.memory.stamp(frame), header.kind, offset, len).0, Release);
        self.sent.set(frame + 1);
        true
    }

    #[inline]
    pub fn has_room(&self, frames: usize, bytes: usize) -> bool {
        let enough = || {
            let used = (self.head.get() + ARENA - self.tail.get()) % ARENA;
            // Each payload is rounded up to a line, and one of them may not fit before the end.
            let needed = bytes + frames * LINE + bytes.min(MAX_PAYLOAD);
            self.free_slots() >= frames && used + needed < ARENA
        };
        enough() || (self.refresh(), enough()).1
    }

    #[inline(always)]
    fn free_slots(&self) -> usize {
        (self.memory.slots - (self.sent.get() - self.consumed.get())) as usize
    }

    #[inline]
    fn reserve(&self, len: usize) -> Option<usize> {
        debug_assert!(len <= MAX_PAYLOAD);
        let (room, head) = (len.next_multiple_of(LINE), self.head.get());
        if room <= self.warm && (head..head + room).contains(&self.warm) {
            self.refresh();
            if self.consumed.get() == self.sent.get() {
                self.head.set(0);
                self.tail.set(0);
            }
        }
        let place = || match (self.head.get(), self.tail.get()) {
            (head, tail) if head < tail => (head + room < tail).then_some(head),
            (head, _) if head + room < ARENA => Some(head),
            (_, tail) => (room < tail).then_some(0),
        };
        let offset = place().or_else(|| self.look_again(|| place().is_some()).then(place)?)?;
        self.head.set(offset + room);
        Some(offset)
    }

    /// Whether there is `enough` room after all. If not, the receiver is asked to say when it makes some.
    #[inline(never)]
    fn look_again(&self, enough: impl Fn() -> bool) -> bool {
        self.refresh();
        let (enough, waits) = (enough(), &self.memory.control().sender_waits);
        if !enough && !waits.load(Relaxed) {
            waits.store(true, Relaxed);
        }
        enough
    }

    fn refresh(&self) {
        let consumed = self.memory.control().consumed.load(Acquire);
        self.consumed.set(consumed);
        let oldest = || Mark(self.memory.mark(consumed).load(Relaxed)).offset();
        self.tail.set(if consumed == self.sent.get() { self.head.get() } else { oldest() });
    }
}

pub struct Receiver {
    memory: Memory,
    consumed: Cell<u64>,
}

impl Receiver {
    /// # Safety
    /// As for [`Sender::new`].
    pub unsafe fn new(start: *mut u8, shape: Shape) -> Self {
        Self { memory: Memory::new(start, shape), consumed: Cell::new(0) }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Frame> {
        let frame = self.consumed.get();
        let mark = Mark(self.memory.mark(frame).load(Acquire));
        if mark.stamp() != self.memory.stamp(frame) {
            return None;
        }
        let slot = self.memory.slot(frame);
        // SAFETY: the stamp hands the slot and its payload to us.
        unsafe {
            let payload = if mark.len() <= INLINE {
                (&raw const (*slot).inline).cast()
            } else {
                self.memory.arena.add(mark.offset()).cast_const()
            };
            Some(Frame { header: Header { kind: mark.kind(), words: (*slot).words }, payload, len: mark.len() })
        }
    }

    /// Gives the frame's room back, and tells whether the sender has been short of room.
    #[inline(always)]
    pub fn consume(&self) -> bool {
        let control = self.memory.control();
        self.consumed.update(|count| count + 1);
        control.consumed.store(self.consumed.get(), Release);
        control.sender_waits.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::{Layout, alloc_zeroed, dealloc};

    use super::*;

    fn length(rng: &mut fastrand::Rng) -> usize {
        let limit = [INLINE, INLINE, INLINE, 200, 200, 5000, 5000, MAX_PAYLOAD][rng.usize(..8)];
        rng.usize(..=limit)
    }

    #[test]
    fn frames_cross_between_threads_whole_and_in_order() {
        const FRAMES: u64 = 40_000;
        let pattern: Vec<u8> = (0..MAX_PAYLOAD + 256).map(|i| (i * 31 % 251) as u8).collect();
        let payload = |frame: u64, len: usize| &pattern[frame as usize % 256..][..len];
        for ranks in [2, 64, 1024] {
            let shape = Shape::for_ranks(ranks);
            let layout = Layout::from_size_align(shape.bytes(), 4096).unwrap();
            // SAFETY: the layout is not empty.
            let start = unsafe { alloc_zeroed(layout) } as usize;
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    // SAFETY: the memory is fresh, and this is its one sender.
                    let (sender, mut rng) = (unsafe { Sender::new(start as _, shape) }, fastrand::Rng::with_seed(7));
                    for frame in 0..FRAMES {
                        let (len, header) = (length(&mut rng), Header { kind: frame as u8, words: [frame, !frame] });
                        let promised = sender.has_room(1, len);
                        // SAFETY: the lane gives `len` bytes.
                        while !sender.send(header, len, |to| unsafe { to.copy_from(payload(frame, len).as_ptr(), len) })
                        {
                            assert!(!promised);
                            std::thread::yield_now();
                        }
                    }
                });
                // SAFETY: this is its one receiver.
                let (receiver, mut rng) = (unsafe { Receiver::new(start as _, shape) }, fastrand::Rng::with_seed(7));
                for frame in 0..FRAMES {
                    let got = std::iter::repeat_with(|| receiver.peek().ok_or_else(std::thread::yield_now));
                    let got = got.flatten().next().unwrap();
                    assert_eq!((got.header.kind, got.header.words), (frame as u8, [frame, !frame]));
                    // SAFETY: the frame is not yet consumed.
                    let bytes = unsafe { std::slice::from_raw_parts(got.payload, got.len) };
                    assert!(bytes == payload(frame, length(&mut rng)));
                    receiver.consume();
                }
            });
            // SAFETY: both ends are gone.
            unsafe { dealloc(start as _, layout) };
        }
    }
}
