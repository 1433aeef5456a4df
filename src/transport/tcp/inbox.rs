//! The records of a connection, and the reading of them from a stream that may be cut anywhere.
//!
//! ```text
//! | kind: 1 | flags: 1 | length: 6 | words: 16 | payload ...        little-endian
//! ```

use std::collections::VecDeque;
use std::io;

use crate::transport::network::LONGEST_FRAME;
use crate::transport::{Frame, Header};

const HEAD: usize = 24;
const FIRST_SIZE: usize = 8 << 10;

/// The payload goes to the oldest landing.
pub const BULK: u8 = 1;
/// The sender's kernel holds what follows until this is acknowledged.
pub const HURRY: u8 = 2;
/// It is no frame: the sender may now end.
pub const GOODBYE: u8 = 4;

pub fn head(header: Header, flags: u8, len: usize) -> [u8; HEAD] {
    let words = [u64::from(header.kind) | u64::from(flags) << 8 | (len as u64) << 16, header.words[0], header.words[1]];
    words.map(u64::to_le_bytes).as_flattened().try_into().expect("three words")
}

#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    /// The bytes that have come and are not consumed.
    start: usize,
    end: usize,
    /// Where bulks will go, and how much of the first has come.
    landings: VecDeque<(*mut u8, usize)>,
    landed: usize,
    /// How many bytes the frame that was last given takes up.
    taken: usize,
    /// Those of the latest record.
    pub flags: u8,
    pub heard_goodbye: bool,
}

impl Inbox {
    /// # Safety
    /// The memory must stay valid until the bulk's frame has come.
    pub unsafe fn expect(&mut self, to: *mut u8, len: usize) {
        self.landings.push_back((to, len));
    }

    /// `read` fills the start of a slice with what has come, which may be nothing.
    pub fn peek(&mut self, mut read: impl FnMut(&mut [u8]) -> io::Result<usize>) -> io::Result<Option<Frame>> {
        loop {
            let mut needed = HEAD;
            if let Some(head) = self.bytes[self.start..self.end].first_chunk::<HEAD>() {
                let [first, words @ ..] = [0, 1, 2].map(|at| u64::from_le_bytes(head.as_chunks().0[at]));
                let (header, len) = (Header { kind: first as u8, words }, (first >> 16) as usize);
                (self.flags, self.taken) = ((first >> 8) as u8, HEAD);
                if self.flags & GOODBYE != 0 {
                    (self.start, self.heard_goodbye) = (self.start + HEAD, true);
                    continue;
                } else if self.flags & BULK != 0 {
                    return Ok(self.land(len, read)?.then(|| Frame::new(header, &[])));
                } else if len > LONGEST_FRAME {
                    return Err(io::Error::other(format!("a frame claims {len} bytes")));
                }
                needed += len;
                if self.end - self.start >= needed {
                    self.taken = needed;
                    return Ok(Some(Frame::new(header, &self.bytes[self.start + HEAD..][..len])));
                }
            }
            match read(self.room_for(needed))? {
                0 => return Ok(None),
                len => self.end += len,
            }
        }
    }

    /// Where to read to, for a record of `needed` bytes.
    fn room_for(&mut self, needed: usize) -> &mut [u8] {
        if self.start == self.end || self.start + needed > self.bytes.len() {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            self.bytes.resize(self.bytes.len().max(needed.next_multiple_of(FIRST_SIZE)), 0);
        }
        // The start of a bulk would be copied twice.
        let limit = if self.landings.is_empty() { usize::MAX } else { self.start + needed + 1024 };
        let limit = limit.min(self.bytes.len());
        &mut self.bytes[self.end..limit]
    }

    /// Returns whether the bulk is whole. Its head stays in the buffer until it is consumed.
    fn land(&mut self, len: usize, mut read: impl FnMut(&mut [u8]) -> io::Result<usize>) -> io::Result<bool> {
        let Some(&(to, _)) = self.landings.front().filter(|(_, expected)| *expected == len) else {
            return Err(io::Error::other(format!("a bulk of {len} bytes came unasked")));
        };
        // SAFETY: by the contract of `expect`.
        let target = unsafe { std::slice::from_raw_parts_mut(to, len) };
        let (payload, early) = (self.start + HEAD, (self.end - self.start - HEAD).min(len - self.landed));
        target[self.landed..][..early].copy_from_slice(&self.bytes[payload..][..early]);
        self.bytes.copy_within(self.start..payload, self.start + early);
        (self.start, self.landed) = (self.start + early, self.landed + early);
        while self.landed < len {
            match read(&mut target[self.landed..])? {
                0 => return Ok(false),
                more => self.landed += more,
            }
        }
        Ok(true)
    }

    pub fn consume(&mut self) {
        self.start += self.taken;
        if self.flags & BULK != 0 {
            self.landings.pop_front();
            self.landed = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: Header = Header { kind: 9, words: [1 << 63, 5] };

    #[test]
    fn records_come_whole_however_the_stream_is_cut() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut records = Vec::new();
        for _ in 0..400 {
            let (flags, longest) =
                [(0, 50), (HURRY, 9000), (0, LONGEST_FRAME), (BULK, 40), (BULK, 200_000)][rng.usize(..5)];
            let mut payload = vec![0; rng.usize(usize::from(flags == BULK)..=longest)];
            rng.fill(&mut payload);
            records.push((flags, vec![0_u8; payload.len()], payload));
        }
        let (mut inbox, mut stream) = (Inbox::default(), Vec::new());
        for (flags, landing, payload) in &mut records {
            stream.extend([&head(HEADER, GOODBYE, 0)[..], &head(HEADER, *flags, payload.len()), payload].concat());
            if *flags == BULK {
                // SAFETY: the records outlive the inbox.
                unsafe { inbox.expect(landing.as_mut_ptr(), landing.len()) };
            }
        }
        let mut unread = &stream[..];
        let mut read = |to: &mut [u8]| {
            let most = [0, 1, 30, 100_000][rng.usize(..4)].min(to.len());
            io::Read::read(&mut unread, &mut to[..most])
        };
        for (flags, landing, payload) in &records {
            while inbox.peek(&mut read).unwrap().is_none() {}
            let frame = inbox.peek(&mut read).unwrap().unwrap();
            assert_eq!((frame.header.kind, frame.header.words), (HEADER.kind, HEADER.words));
            // SAFETY: the frame is not yet consumed.
            let carried = unsafe { std::slice::from_raw_parts(frame.payload, frame.len) };
            assert!(payload == if *flags == BULK { landing } else { carried });
            inbox.consume();
        }
    }

    #[test]
    fn a_length_that_has_no_place_is_refused() {
        for (flags, len) in [(0, LONGEST_FRAME + 1), (0, 1 << 47), (BULK, 9)] {
            let (mut inbox, mut landing, stream) = (Inbox::default(), [0; 8], head(HEADER, flags, len));
            // SAFETY: it outlives the inbox.
            unsafe { inbox.expect(landing.as_mut_ptr(), landing.len()) };
            let mut unread = &stream[..];
            assert!(inbox.peek(|to| io::Read::read(&mut unread, to)).is_err());
        }
    }
}
