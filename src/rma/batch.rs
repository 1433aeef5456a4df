//! A batch: operations for one target, as words that can be applied in any process.
//!
//! ```text
//! records   | head: action, runs, length | run | run ... | operand | head ...
//! reply     | applied? | old bytes | applied? | old bytes ... | all applied? |     for the records that fetch
//! ```
//!
//! A record is a piece of one operation, with the target's datatype flattened to runs. So a target needs no
//! datatype, and can check every byte's address before it touches any.

use std::ops::Range;

use super::Action;
use super::desk::Desk;
use crate::buffer::Buffer;
use crate::datatype::{Runs, Visitor};
use crate::sys::copy;
use crate::sys::process::{self, Direction};

/// The most bytes and runs in a record.
pub const RECORD_BYTES: usize = 32 << 10;
pub const RECORD_RUNS: usize = 1024;
/// A batch that has grown to this goes on its way.
const FULL: usize = 32 << 10;
/// Room for any batch and its reply.
pub const ROOM: usize = 124 << 10;
const _: () = assert!(FULL + 64 + RECORD_RUNS * size_of::<Run>() + 2 * RECORD_BYTES <= ROOM);

const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy)]
#[repr(C)]
struct Head {
    action: [u8; 4],
    runs: u16,
    len: u16,
}

/// `count` pieces of `len` bytes, in the target's address space.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Run {
    address: usize,
    stride: isize,
    len: u32,
    count: u32,
}

impl Run {
    pub fn single(address: usize, len: usize) -> Self {
        Self { address, stride: 0, len: len as u32, count: 1 }
    }

    /// Each piece's address and length.
    pub fn pieces(self) -> impl Iterator<Item = (usize, usize)> {
        let address = move |index| self.address.wrapping_add_signed(self.stride.wrapping_mul(index));
        (0..self.count as isize).map(move |index| (address(index), self.len as usize))
    }

    /// The address and length of the whole, gaps included.
    pub fn hull(self) -> Option<(usize, usize)> {
        let reach = self.stride.checked_mul(self.count.checked_sub(1)? as isize)?;
        Some((self.address.checked_add_signed(reach.min(0))?, reach.unsigned_abs().checked_add(self.len as usize)?))
    }
}

/// Collects the runs of a datatype at `origin`, over at most [`RECORD_BYTES`].
pub struct Flattener {
    pub origin: usize,
    pub runs: Vec<Run>,
}

impl Visitor for Flattener {
    const IN_ORDER: bool = true;

    fn visit(&mut self, runs: Runs) {
        let address = self.origin.wrapping_add_signed(runs.memory);
        self.runs.push(Run { address, stride: runs.memory_stride, len: runs.len as u32, count: runs.count as u32 });
    }
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<u64>,
    /// Where the fetched bytes go.
    results: Vec<(Buffer, Range<usize>)>,
    fetched: usize,
    /// How many system calls the origin would need to apply it.
    pub calls: usize,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn is_full(&self) -> bool {
        WORD * self.records.len() + self.fetched >= FULL
    }

    pub fn fetches(&self) -> bool {
        self.fetched > 0
    }

    pub fn reply_len(&self) -> usize {
        self.fetched + 1
    }

    /// Adds the packed bytes `range` of an operation, which lie at `runs`.
    pub fn add(&mut self, action: Action, runs: &[Run], range: Range<usize>, operand: &Buffer, result: &Buffer) {
        let head = Head { action: action.encode(), runs: runs.len() as u16, len: range.len() as u16 };
        let (given, first) = (action.operand_len(range.start)..action.operand_len(range.end), self.records.len());
        let words = 1 + size_of_val(runs) / WORD + given.len().div_ceil(WORD);
        self.records.reserve(words);
        // SAFETY: there is room for these words, and all are written.
        unsafe {
            let start = self.records.as_mut_ptr().add(first);
            start.add(words - 1).write(0);
            start.cast::<Head>().write(head);
            copy::bytes(runs.as_ptr().cast(), start.add(1).cast(), size_of_val(runs));
            operand.read(given, start.add(1).cast::<Run>().add(runs.len()).cast());
            self.records.set_len(first + words);
        }
        self.calls += action.copies();
        if action.fetches {
            self.fetched += 1 + range.len();
            self.results.push((result.clone(), range));
        }
    }

    /// Hands out what was fetched, and empties the batch. Returns whether every record was applied.
    pub fn finish(&mut self, mut reply: &[u8]) -> bool {
        for (result, range) in self.results.drain(..) {
            let (ours, rest) = reply.split_at(1 + range.len());
            if ours[0] != 0 {
                // SAFETY: the slice has that many bytes.
                unsafe { result.write(range, ours[1..].as_ptr()) };
            }
            reply = rest;
        }
        self.records.clear();
        (self.fetched, self.calls) = (0, 0);
        reply == [1]
    }
}

pub struct Record<'a> {
    action: Action,
    pub runs: &'a [Run],
    operand: &'a [u64],
    len: usize,
}

impl<'a> Record<'a> {
    /// Takes the first record off `words`. A malformed one ends the job.
    pub fn take(words: &mut &'a [u64]) -> Option<Self> {
        // SAFETY: any word is a head.
        let head = unsafe { std::mem::transmute::<u64, Head>(*words.split_off_first()?) };
        Some(Self::parse(head, words).expect("a one-sided operation came in malformed"))
    }

    fn parse(head: Head, words: &mut &'a [u64]) -> Option<Self> {
        let (action, len) = (Action::decode(head.action)?, usize::from(head.len));
        let runs = words.split_off(..usize::from(head.runs) * size_of::<Run>() / WORD)?;
        // SAFETY: any three words are a run.
        let runs = unsafe { std::slice::from_raw_parts(runs.as_ptr().cast::<Run>(), head.runs.into()) };
        let total = runs.iter().fold(0_usize, |sum, run| sum.saturating_add(run.len as usize * run.count as usize));
        let operand = words.split_off(..action.operand_len(len).div_ceil(WORD))?;
        (total == len).then_some(Self { action, runs, operand, len })
    }

    /// How much of the reply is its own.
    pub fn reply_len(&self) -> usize {
        if self.action.fetches { 1 + self.len } else { 0 }
    }

    /// Applies it to the memory of process `pid`, or to ours. Returns false if the kernel refused.
    ///
    /// # Safety
    /// Its runs must lie in that process's window, whose desk this is.
    pub unsafe fn apply(&self, pid: Option<u32>, desk: &Desk, reply: &mut [u8]) -> bool {
        assert_eq!(reply.len(), self.reply_len());
        let (operand, result) = (self.operand.as_ptr().cast(), reply.as_mut_ptr().wrapping_add(1));
        let _held = self.action.atomic.then(|| desk.update.hold());
        // SAFETY: by the contract, and `parse` checked the lengths.
        let applied = unsafe {
            if let (None, [Run { address, count: 1, .. }]) = (pid, self.runs) {
                self.action.apply(*address as *mut u8, operand, result, self.len);
                true
            } else {
                let read = |to| self.copy(pid, Direction::Read, to);
                let write = |from: *const u8| self.copy(pid, Direction::Write, from.cast_mut());
                self.action.apply_by_copies(read, write, operand, result, self.len)
            }
        };
        if let Some(flag) = reply.first_mut() {
            *flag = applied.into();
        }
        applied
    }

    unsafe fn copy(&self, pid: Option<u32>, direction: Direction, mut packed: *mut u8) -> bool {
        let pieces = self.runs.iter().flat_map(|run| run.pieces());
        // SAFETY: the caller vouches for the runs, and for `len` bytes at `packed`.
        unsafe {
            if let Some(pid) = pid {
                return process::copy_pieces(pid, direction, packed, pieces).is_ok();
            }
            pieces.for_each(|(address, len)| {
                match direction {
                    Direction::Read => copy::bytes(address as *const u8, packed, len),
                    Direction::Write => copy::bytes(packed, address as *mut u8, len),
                }
                packed = packed.add(len);
            });
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_whose_parts_disagree_is_refused() {
        let parses =
            |action, runs, len, words: &[u64]| Record::parse(Head { action, runs, len }, &mut &*words).is_some();
        let (put, words) = (Action::PUT.encode(), [4096, 16, 2 << 32 | 8, 1, 2]);
        assert!(parses(put, 1, 16, &words));
        assert!(!parses(put, 1, 8, &words), "the runs are longer than the operand");
        assert!(!parses(put, 1, 16, &words[..4]), "the operand is cut short");
        assert!(!parses(put, 2, 16, &words), "a run is missing");
        assert!(!parses([3, 0, 200, 0], 1, 16, &words), "there is no such number");
    }
}
