//! The table of the processes that this one knows, each with a count of the groups that hold it.

use std::cell::RefCell;

use crate::sys::lock::Guarded;

/// An index into the table. The ranks of our own job come first, so for them it is the rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Proc(pub u32);

impl Proc {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn retain(self) {
        let mut counts = COUNTS.borrow_mut();
        if counts.len() <= self.index() {
            counts.resize(self.index() + 1, 0);
        }
        counts[self.index()] += 1;
    }

    pub fn release(self) {
        COUNTS.borrow_mut()[self.index()] -= 1;
    }

    #[cfg(test)]
    pub fn references(self) -> usize {
        COUNTS.borrow().get(self.index()).copied().unwrap_or(0)
    }
}

static COUNTS: Guarded<RefCell<Vec<usize>>> = Guarded::new(RefCell::new(Vec::new()));
