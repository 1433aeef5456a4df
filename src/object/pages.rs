//! The pages in which objects start. A handle is read through only if it lies in one, so a wild one cannot crash.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::consts::PREDEFINED;
use crate::sys::lock::Guarded;

/// No system has smaller pages.
pub const SIZE: usize = 4096;
const LAST_WORD: usize = SIZE - align_of::<super::Header>();

static ALL: Guarded<RefCell<BTreeSet<usize>>> = Guarded::new(RefCell::new(BTreeSet::new()));
/// A cache of `ALL`. Both know a page by its last word, whose address is never zero.
static RECENT: Guarded<[Cell<usize>; 2048]> = Guarded::new([const { Cell::new(0) }; _]);

/// The page must stay mapped.
pub fn add(address: usize) {
    ALL.borrow_mut().insert(address | LAST_WORD);
}

/// Whether the address is aligned, and in such a page.
#[inline(always)]
pub fn contain(address: usize) -> bool {
    let (page, recent) = (address | LAST_WORD, &RECENT[address / SIZE % RECENT.len()]);
    recent.get() == page || look_up(page, recent)
}

#[cold]
#[inline(never)]
fn look_up(page: usize, recent: &Cell<usize>) -> bool {
    let is_predefined = || PREDEFINED.iter().any(|entry| entry.storage.start() | LAST_WORD == page);
    let is_known = ALL.borrow().contains(&page) || is_predefined();
    is_known.then(|| recent.set(page)).is_some()
}
