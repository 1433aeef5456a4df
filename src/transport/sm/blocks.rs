//! The blocks that carry payloads between two processes. A block belongs to one of them at a time.
//!
//! Reading a block moves its cache lines to the reader, who can then write it at no cost, while a write
//! by the old owner would have to call them all back. So the receiver *keeps* a block for its own next
//! send. Only when it has kept too many more than its peer does it *return* one.

use std::cell::Cell;

/// The size of each class of block, and how many each side starts with.
const CLASSES: [(usize, usize); 4] = [(512, 64), (4 << 10, 64), (16 << 10, 16), (64 << 10, 16)];
const MOST_OF_A_CLASS: usize = 128;

pub const LARGEST: usize = CLASSES[CLASSES.len() - 1].0;
pub const BYTES: usize = before(CLASSES.len()).0;
pub const COUNT: usize = before(CLASSES.len()).1;

/// The bytes and the number of the blocks in earlier classes.
const fn before(class: usize) -> (usize, usize) {
    let Some(earlier) = class.checked_sub(1) else { return (0, 0) };
    let ((bytes, count), (size, each)) = (before(earlier), CLASSES[earlier]);
    (bytes + 2 * each * size, count + 2 * each)
}

const STARTS: [(usize, usize); 4] = [before(0), before(1), before(2), before(3)];

#[derive(Clone, Copy)]
pub struct Block {
    class: u8,
    index: u8,
}

impl Block {
    #[inline(always)]
    pub fn offset(self) -> usize {
        STARTS[self.class()].0 + usize::from(self.index) * CLASSES[self.class()].0
    }

    /// Below [`COUNT`].
    #[inline(always)]
    pub fn number(self) -> usize {
        STARTS[self.class()].1 + usize::from(self.index)
    }

    pub fn numbered(number: usize) -> Self {
        let class = STARTS.iter().rposition(|&(_, first)| first <= number).unwrap_or(0);
        Self { class: class as u8, index: (number - STARTS[class].1) as u8 }
    }

    #[inline(always)]
    fn class(self) -> usize {
        usize::from(self.class) % CLASSES.len()
    }
}

/// A block on its way, with how many of its class the sender has kept so far.
#[derive(Clone, Copy)]
pub struct Handover {
    pub block: Block,
    kept: u8,
}

impl Handover {
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.block.class, self.block.index, self.kept, 0])
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        let [class, index, kept, _] = bits.to_le_bytes();
        Self { block: Block { class, index }, kept }
    }
}

/// One side's blocks.
pub struct Stock {
    shelves: [Shelf; CLASSES.len()],
    /// How many bytes of untouched blocks of a class are used before the returned ones are looked for.
    lavish: usize,
}

struct Shelf {
    /// A stack: the untouched blocks, then the returned ones, then the kept ones.
    indexes: [Cell<u8>; MOST_OF_A_CLASS],
    len: Cell<usize>,
    untouched: Cell<usize>,
    /// How many at the top are in our cache.
    warm: Cell<usize>,
    kept: Cell<u8>,
}

impl Stock {
    pub fn new(side: usize, lavish: usize) -> Self {
        let shelf = |(_, each): (usize, usize)| Shelf {
            indexes: std::array::from_fn(|at| Cell::new(((side + 1) * each).wrapping_sub(at + 1) as u8)),
            len: Cell::new(each),
            untouched: Cell::new(each),
            warm: Cell::new(0),
            kept: Cell::new(0),
        };
        Self { shelves: CLASSES.map(shelf), lavish }
    }

    #[inline(always)]
    fn class_for(len: usize) -> usize {
        CLASSES[..CLASSES.len() - 1].iter().map(|&(size, _)| usize::from(len > size)).sum()
    }

    /// How many blocks could hold `len` bytes.
    pub fn available(&self, len: usize) -> usize {
        self.shelves[Self::class_for(len)..].iter().map(|shelf| shelf.len.get()).sum()
    }

    /// A block for `len` bytes, and whether it is in our cache. `collect` calls [`Self::restock`] for the returned ones.
    #[inline(always)]
    pub fn take(&self, len: usize, collect: impl FnOnce()) -> Option<(Handover, bool)> {
        let mut class = Self::class_for(len);
        let (shelf, (size, each)) = (&self.shelves[class], CLASSES[class]);
        if shelf.len.get() == shelf.untouched.get()
            && (shelf.len.get() == 0 || (each - shelf.len.get()) * size >= self.lavish)
        {
            collect();
            class = (class..CLASSES.len()).find(|&class| self.shelves[class].len.get() > 0)?;
        }
        let shelf = &self.shelves[class];
        let top = shelf.len.get() - 1;
        shelf.len.set(top);
        shelf.untouched.update(|untouched| untouched.min(top));
        let warm = shelf.warm.replace(shelf.warm.get().saturating_sub(1)) > 0;
        let block = Block { class: class as u8, index: shelf.indexes[top % MOST_OF_A_CLASS].get() };
        Some((Handover { block, kept: shelf.kept.get() }, warm))
    }

    /// The block that the `later`th send from now is likely to take, after one that took `block`.
    #[inline(always)]
    pub fn ahead(&self, block: Block, later: usize) -> Option<Block> {
        let shelf = &self.shelves[block.class()];
        Some(Block { index: shelf.indexes.get(shelf.len.get().checked_sub(later)?)?.get(), ..block })
    }

    /// Keeps a block that we have read, unless that would leave the peer less than half of its share.
    #[inline(always)]
    pub fn keep(&self, Handover { block, kept }: Handover) -> bool {
        let (shelf, (_, each)) = (&self.shelves[block.class()], CLASSES[block.class()]);
        let keeps = (shelf.kept.get().wrapping_sub(kept) as i8) < each as i8 / 2;
        if keeps {
            shelf.kept.update(|count| count.wrapping_add(1));
            shelf.indexes[shelf.len.replace(shelf.len.get() + 1)].set(block.index);
            shelf.warm.update(|count| count + 1);
        }
        keeps
    }

    pub fn restock(&self, block: Block) {
        let shelf = &self.shelves[block.class()];
        let top = shelf.len.replace(shelf.len.get() + 1);
        shelf.indexes[top].set(block.index);
        shelf.indexes[top].swap(&shelf.indexes[top - shelf.warm.get()]);
    }
}
