//! What one libfabric message holds.
//!
//! ```text
//! | pass: 8 | kind: 1 | role: 1 | number: 6 | words: 16 | payload ...        little-endian
//! ```
//!
//! The *pass* tells the receiver who sent it, and that the sender knows the receiver's secret. Receives may
//! complete in any order, so the *number* puts a peer's frames back in theirs.

use serde::{Deserialize, Serialize};

use crate::proc::Name;
use crate::transport::Header;
use crate::transport::network::{LONGEST_FRAME, Secret};

pub const HEAD: usize = 32;
pub const LONGEST: usize = HEAD + LONGEST_FRAME;

pub const FRAME: u8 = 0;
/// A frame that waits for the oldest landing to be written.
pub const BULK: u8 = 1;
/// These two have no number.
pub const HELLO: u8 = 2;
pub const GOODBYE: u8 = 3;

pub struct Head {
    pub pass: u64,
    pub role: u8,
    pub number: u64,
    pub header: Header,
}

impl Head {
    pub fn to_bytes(&self) -> [u8; HEAD] {
        let (Header { kind, words }, role) = (self.header, u64::from(self.role));
        let words = [self.pass, u64::from(kind) | role << 8 | self.number << 16, words[0], words[1]];
        words.map(u64::to_le_bytes).as_flattened().try_into().expect("four words")
    }

    /// With the payload.
    pub fn parse(record: &[u8]) -> Option<(Self, &[u8])> {
        let (head, payload) = record.split_first_chunk::<HEAD>()?;
        let [pass, mixed, words @ ..] = [0, 1, 2, 3].map(|at| u64::from_le_bytes(head.as_chunks().0[at]));
        Some((
            Self { pass, role: (mixed >> 8) as u8, number: mixed >> 16, header: Header { kind: mixed as u8, words } },
            payload,
        ))
    }
}

/// What a caller sends first, so that it can be answered without its card.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub name: Name,
    pub address: Vec<u8>,
    pub pass_for_answers: u64,
}

pub fn pass(receiver: &Secret, sender: Name) -> u64 {
    u64::from_le_bytes(*receiver.prove(&sender).first_chunk().expect("a proof is longer"))
}
