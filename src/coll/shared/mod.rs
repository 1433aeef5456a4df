//! Algorithms on a board. Long data goes through it in pieces, a round for each.

pub mod movement;
pub mod reduction;

use super::board::LONGEST_POST;

/// Up to this many members, everyone reads everyone. Beyond it, rank 0 collects and announces.
const FLAT: usize = 16;

/// The piece size where one side writes and the other reads: small enough for the two to overlap.
#[inline]
fn pipelined(total: usize) -> usize {
    (total / 4).next_power_of_two().clamp(16 << 10, LONGEST_POST)
}

/// Whether the board beats messages for a block of `len` bytes. A post is written once however many read it,
/// but between two ranks a link carries long data faster, in memory that is already in the writer's cache.
#[inline(always)]
pub fn pays(readers: usize, len: usize) -> bool {
    readers > 1 || len <= 1024
}
