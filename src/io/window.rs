//! An aggregator's work on one window of the file, without the library's lock.

use std::ops::Range;

use rustix::io::Errno;

use super::disk::{Direction, Disk};
use super::view::Stripe;
use crate::sys::copy;

/// One rank's rising stripes in the window, and their bytes, packed.
pub struct Share<'a> {
    pub stripes: &'a [Stripe],
    pub memory: *mut u8,
    /// How many of the bytes a read found.
    pub found: usize,
}

/// The offset at which a transfer ended early, by an error or at the end of the file.
#[derive(Clone, Copy)]
pub struct Stop {
    pub offset: usize,
    errno: i32,
}

impl Stop {
    pub const NONE: Self = Self { offset: usize::MAX, errno: 0 };

    pub fn happened(self) -> bool {
        self.offset != Self::NONE.offset
    }

    pub fn error(self) -> Option<Errno> {
        (self.errno != 0).then(|| Errno::from_raw_os_error(self.errno))
    }
}

/// Moves the shares from the file or to it. Where writers overlap, the last share wins.
///
/// # Safety
/// Each share's memory must hold the bytes of its stripes.
pub unsafe fn serve(disk: &Disk, direction: Direction, shares: &mut [Share]) -> Stop {
    let spans = shares.iter().filter_map(|share| Some(share.stripes.first()?.offset..share.stripes.last()?.span().end));
    let Some(span) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else { return Stop::NONE };
    let image = disk.spare(span.len());
    let at = |offset: usize| image.start().wrapping_add(offset - span.start);
    let transfer = |range: Range<usize>| {
        // SAFETY: it is within the span.
        let moved = unsafe { disk.transfer(direction, range.clone(), at(range.start)) };
        let errno = moved.error.map_or(0, Errno::raw_os_error);
        (moved.bytes < range.len()).then_some(Stop { offset: range.start + moved.bytes, errno })
    };

    if direction == Direction::Read {
        let stop = transfer(span.clone()).unwrap_or(Stop::NONE);
        for share in shares {
            let mut found = 0;
            for stripe in share.stripes {
                for run in stripe.runs().take_while(|run| run.start < stop.offset) {
                    let len = run.end.min(stop.offset) - run.start;
                    // SAFETY: the run is within the span, and the share has room for it.
                    unsafe { copy::bytes(at(run.start), share.memory.add(found), len) };
                    found += len;
                }
            }
            share.found = found;
        }
        return stop;
    }

    let mut covered = Coverage::new(span.len());
    for share in shares {
        let mut from = share.memory;
        for stripe in share.stripes {
            for run in stripe.runs() {
                // SAFETY: as above.
                unsafe { copy::bytes(from, at(run.start), stripe.len) };
                from = from.wrapping_add(stripe.len);
                covered.mark(run.start - span.start..run.end - span.start);
            }
        }
    }
    covered.runs().find_map(|run| transfer(span.start + run.start..span.start + run.end)).unwrap_or(Stop::NONE)
}

/// A bit for each byte that some rank gave. Adding up lengths would not do, since writers may overlap.
struct Coverage(Vec<u64>);

impl Coverage {
    /// It always ends in a clear bit.
    fn new(len: usize) -> Self {
        Self(vec![0; len / 64 + 1])
    }

    #[inline(always)]
    fn mark(&mut self, range: Range<usize>) {
        let (first, last) = (range.start / 64, (range.end - 1) / 64);
        let (head, tail) = (u64::MAX << (range.start % 64), u64::MAX >> (63 - (range.end - 1) % 64));
        if first == last {
            self.0[first] |= head & tail;
        } else {
            self.0[first] |= head;
            self.0[first + 1..last].fill(u64::MAX);
            self.0[last] |= tail;
        }
    }

    /// The first bit from `from` on that differs from those of `skipped`.
    fn skip(&self, skipped: u64, from: usize) -> Option<usize> {
        let (mut index, mut word) = (from / 64, (self.0[from / 64] ^ skipped) & u64::MAX << (from % 64));
        while word == 0 {
            index += 1;
            word = self.0.get(index)? ^ skipped;
        }
        Some(index * 64 + word.trailing_zeros() as usize)
    }

    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = self.skip(0, end)?;
            end = self.skip(u64::MAX, start)?;
            Some(start..end)
        })
    }
}
