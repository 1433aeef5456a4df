//! What a message is matched by.

use std::hash::{Hash, Hasher};

use crate::consts::{MPI_ANY_SOURCE, MPI_ANY_TAG};

/// A space of messages that match only each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Context(pub u64);

/// A message's address, or with wildcards a receive's pattern.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Envelope {
    pub context: Context,
    /// The sender's rank in its group.
    pub source: i32,
    pub tag: i32,
}

/// Which fields are wildcards: bit 0 for the source, bit 1 for the tag.
pub type Wildcards = usize;

impl Envelope {
    #[inline(always)]
    pub fn accepts(self, message: Self) -> bool {
        self.context == message.context
            && (self.source == message.source || self.source == MPI_ANY_SOURCE)
            && (self.tag == message.tag || self.tag == MPI_ANY_TAG)
    }

    pub fn wildcards(self) -> Wildcards {
        usize::from(self.source == MPI_ANY_SOURCE) | usize::from(self.tag == MPI_ANY_TAG) << 1
    }

    pub fn with_wildcards(self, wildcards: Wildcards) -> Self {
        let source = if wildcards & 1 == 0 { self.source } else { MPI_ANY_SOURCE };
        Self { source, tag: if wildcards & 2 == 0 { self.tag } else { MPI_ANY_TAG }, ..self }
    }

    /// The halves are not in the order of the fields, or the compiler would read both with one load. That stalls
    /// just after they were stored apart.
    #[inline(always)]
    pub fn to_words(self) -> [u64; 2] {
        [self.context.0, u64::from(self.tag as u32) | u64::from(self.source as u32) << 32]
    }

    #[inline(always)]
    pub fn from_words([context, rest]: [u64; 2]) -> Self {
        Self { context: Context(context), source: (rest >> 32) as i32, tag: rest as i32 }
    }
}

impl Hash for Envelope {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.context.0 ^ u64::from(self.source as u32).rotate_left(20));
        hasher.write_u32(self.tag as u32);
    }
}
