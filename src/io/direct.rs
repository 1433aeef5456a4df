//! A transfer that one rank carries out alone, without the library's lock.
//!
//! Each run of the view takes a system call, except that a read *sieves* small runs that lie close:
//! it reads them with their holes and picks them out. A write never does, as the holes are not its own.

use std::ops::Range;

use super::disk::{Direction, Disk, Moved};
use super::view::{SMALL_PIECE, View};
use super::worker::Thread;
use crate::buffer::{Buffer, pieces};

/// Both are small enough to stay in the second cache between their two copies.
const SIEVE: usize = 256 << 10;
const BOUNCE: usize = 512 << 10;

/// Bytes in the file's representation, and their place in a view.
pub struct Transfer<'a> {
    pub disk: &'a Disk,
    pub view: &'a View,
    pub direction: Direction,
    /// The position of the buffer's first byte.
    pub start: usize,
    pub buffer: &'a Buffer,
    /// The positions to move, which the buffer has.
    pub range: Range<usize>,
    pub atomic: bool,
}

impl Transfer<'_> {
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(self.range.start <= range.start && range.end <= self.range.end);
        Self { range, ..*self }
    }

    pub async fn run_on(&self, thread: Thread) -> Moved {
        if self.range.is_empty() {
            return Moved::default();
        }
        // SAFETY: it reads only a view and a datatype's map, which never change, and tasks always finish.
        unsafe { thread.run(|| self.run()) }.await
    }

    /// The range is not empty.
    pub fn run(&self) -> Moved {
        let lock = self.atomic.then(|| self.disk.lock(self.direction, self.view.span(&self.range)));
        if let Some(Err(errno)) = lock {
            return Moved { bytes: 0, error: Some(errno) };
        }
        match self.buffer.contiguous() {
            // SAFETY: the buffer has those positions.
            Some(memory) => unsafe { self.contiguous(self.range.clone(), memory.add(self.range.start - self.start)) },
            None => self.bounced(),
        }
    }

    /// Moves parts of `each` bytes in turn, while `go_on` holds and none falls short.
    pub fn in_parts(&self, each: usize, go_on: impl Fn() -> bool, step: impl Fn(Range<usize>) -> Moved) -> Moved {
        let (first, mut total) = (self.range.start, Moved::default());
        for piece in pieces(self.range.len(), each).take_while(|_| go_on()) {
            total = total.then(step(first + piece.start..first + piece.end));
            if total.bytes < piece.end {
                break;
            }
        }
        total
    }

    fn bounced(&self) -> Moved {
        let bounce = self.disk.spare(self.range.len().min(BOUNCE));
        let step = |part: Range<usize>| {
            let packed = part.start - self.start;
            // SAFETY: a part fits in `bounce`.
            unsafe {
                if self.direction == Direction::Write {
                    self.buffer.read(packed..packed + part.len(), bounce.start());
                }
                let moved = self.contiguous(part, bounce.start());
                if self.direction == Direction::Read {
                    self.buffer.write(packed..packed + moved.bytes, bounce.start());
                }
                moved
            }
        };
        self.in_parts(BOUNCE, || true, step)
    }

    /// # Safety
    /// Here and below, `memory` must hold as many bytes as `range` has positions.
    unsafe fn contiguous(&self, range: Range<usize>, memory: *mut u8) -> Moved {
        if self.direction == Direction::Write || !self.view.is_fine() || !self.view.rises(&range) {
            // SAFETY: by the contract.
            return unsafe { self.run_by_run(range, memory) };
        }
        let mut position = range.start;
        while position < range.end {
            // No more of the stream than of the file can be in a sieve, which shortens the search.
            let most = position..range.end.min(position + SIEVE);
            let part = position..self.view.position(most, self.view.offset(position) + SIEVE);
            // SAFETY: it is part of `range`.
            let moved = unsafe { self.sieve(part.clone(), memory.wrapping_add(position - range.start)) };
            position += moved.bytes;
            if position < part.end {
                return Moved { bytes: position - range.start, ..moved };
            }
        }
        Moved { bytes: range.len(), error: None }
    }

    unsafe fn sieve(&self, range: Range<usize>, memory: *mut u8) -> Moved {
        let (span, mut runs) = (self.view.span(&range), 0);
        self.view.stripes(range.clone(), |stripe| runs += stripe.count);
        if (runs - 1) * SMALL_PIECE < span.len() {
            // SAFETY: by the contract.
            return unsafe { self.run_by_run(range, memory) };
        }
        let sieve = self.disk.spare(SIEVE);
        // SAFETY: the span fits in the sieve, and only what was read is taken out.
        unsafe {
            let read = self.disk.transfer(Direction::Read, span.clone(), sieve.start());
            let whole = read.bytes == span.len();
            let end = if whole { range.end } else { self.view.position(range.clone(), span.start + read.bytes) };
            self.view.extract(range.start..end, sieve.start(), span.start, memory);
            Moved { bytes: end - range.start, ..read }
        }
    }

    unsafe fn run_by_run(&self, range: Range<usize>, memory: *mut u8) -> Moved {
        let mut total = Moved::default();
        let mut transfer = |run: Range<usize>| {
            // SAFETY: the runs are consecutive in memory.
            let moved = unsafe { self.disk.transfer(self.direction, run.clone(), memory.wrapping_add(total.bytes)) };
            total = total.then(moved);
            moved.bytes == run.len()
        };
        // A run is held back, in case the next one continues it.
        let (mut held, mut going) = (0..0, true);
        self.view.stripes(range, |stripe| {
            going = going
                && stripe.runs().all(|run| {
                    if run.start == held.end {
                        held.end = run.end;
                        return true;
                    }
                    transfer(std::mem::replace(&mut held, run))
                });
        });
        if going {
            transfer(held);
        }
        total
    }
}
