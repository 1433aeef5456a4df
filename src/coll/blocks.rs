//! A buffer with a block for each rank.

use crate::buffer::Buffer;

pub enum Blocks {
    /// Consecutive blocks of `each` packed bytes. All ranks know that the call is of this kind.
    Even {
        whole: Buffer,
        each: usize,
    },
    Listed(Vec<Buffer>),
}

impl Blocks {
    /// For a rank at which the blocks do not matter.
    pub const NONE: Self = Self::Even { whole: Buffer::EMPTY, each: 0 };

    /// One of our own values for each rank.
    pub fn of<T: Copy>(values: &mut [T]) -> Self {
        Self::Even { whole: Buffer::of(values), each: size_of::<T>() }
    }

    #[inline]
    pub fn get(&self, rank: usize) -> Buffer {
        match self {
            Self::Even { whole, each } => whole.slice(rank * each..(rank + 1) * each),
            Self::Listed(blocks) => blocks[rank].clone(),
        }
    }

    pub fn longest(&self) -> usize {
        match self {
            Self::Even { each, .. } => *each,
            Self::Listed(blocks) => blocks.iter().map(Buffer::len).max().unwrap_or(0),
        }
    }
}
