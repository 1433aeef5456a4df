//! Memory that the other ranks of this host can map: for `MPI_Alloc_mem`, windows and their control words.
//!
//! A small block is cut from an arena, in a power of two, and kept for reuse when it is freed. A large one
//! has a region to itself. Where there is no shared memory to be had, a block comes from the heap.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::Result;
use crate::sys::lock::Guarded;
use crate::sys::mapping::Shareable;
use crate::transport::sm::Region;
use crate::{instance, rte};

const SMALLEST: usize = 64;
const LARGEST_CUT: usize = 256 << 10;
/// No other region has this length, which is not a whole number of pages.
const ARENA: usize = (16 << 20) - SMALLEST;
/// Every mapping is aligned at least so.
const PAGE: usize = 4096;

/// What another rank needs to find a place in our shared memory.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Share {
    /// Zero for memory that is not shared.
    pub region: u64,
    region_len: usize,
    offset: usize,
}

/// A place in memory, which stays mapped while this lives.
#[derive(Clone)]
pub struct View {
    start: *mut u8,
    mapped: Option<Rc<Mapped>>,
}

/// A process maps each region once.
struct Mapped {
    region: Region,
    id: u64,
}

static MAPPED: Guarded<RefCell<BTreeMap<u64, Weak<Mapped>>>> = Guarded::new(RefCell::new(BTreeMap::new()));

impl Drop for Mapped {
    fn drop(&mut self) {
        MAPPED.borrow_mut().remove(&self.id);
    }
}

impl Share {
    pub fn shifted(self, by: usize) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    /// `other` is in the same region.
    pub fn distance_from(self, other: Self) -> isize {
        self.offset as isize - other.offset as isize
    }

    /// An arena lasts as long as its process.
    pub fn is_in_arena(self) -> bool {
        self.region_len == ARENA
    }

    /// `None` if the memory is not shared. Its owner counts on us, so a failure to map it ends the job.
    pub fn view(self) -> Option<View> {
        (self.region != 0).then(|| self.open().unwrap_or_else(|error| rte::abort(1, format_args!("{error}"))))
    }

    fn open(self) -> Result<View> {
        let known = MAPPED.borrow().get(&self.region).and_then(Weak::upgrade);
        let mapped = match known {
            Some(mapped) => mapped,
            None => Rc::new(Mapped { region: Region::open(self.region, self.region_len)?, id: self.region }),
        };
        MAPPED.borrow_mut().insert(self.region, Rc::downgrade(&mapped));
        Ok(View { start: mapped.region.at(self.offset), mapped: Some(mapped) })
    }
}

impl View {
    /// Memory of this process, which its owner keeps in place.
    pub fn local(start: *mut u8) -> Self {
        Self { start, mapped: None }
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// The value that [`Block::holding`] made here.
    #[inline(always)]
    pub fn get<T: Shareable>(&self) -> &T {
        // SAFETY: the block was made for a `T`, which any process may change at any time.
        unsafe { &*self.start.cast() }
    }
}

/// One of our regions.
struct Owned {
    view: View,
    share: Share,
}

struct Pool {
    /// By address.
    regions: BTreeMap<usize, Owned>,
    /// What is left of the newest arena.
    uncut: std::ops::Range<usize>,
    /// By the logarithm of their size.
    free: [Vec<usize>; LARGEST_CUT.ilog2() as usize + 1],
}

static POOL: Guarded<RefCell<Pool>> =
    Guarded::new(RefCell::new(Pool { regions: BTreeMap::new(), uncut: 0..0, free: [const { Vec::new() }; _] }));

impl Pool {
    fn add_region(&mut self, len: usize) -> Option<usize> {
        let share = Share { region: Region::reserve(len).ok()?, region_len: len, offset: 0 };
        let view = share.open().ok()?;
        let start = view.start as usize;
        self.regions.insert(start, Owned { view, share });
        Some(start)
    }

    fn cut(&mut self, len: usize) -> Option<usize> {
        if let Some(start) = self.free[len.ilog2() as usize].pop() {
            return Some(start);
        }
        let mut start = self.uncut.start.next_multiple_of(len.min(PAGE));
        if start + len > self.uncut.end {
            start = self.add_region(ARENA)?;
            self.uncut.end = start + ARENA;
        }
        self.uncut.start = start + len;
        Some(start)
    }
}

/// How other ranks can find `len` bytes of this process, if they lie in a [`Block`].
pub fn share_of(start: usize, len: usize) -> Share {
    let pool = POOL.borrow();
    let found = pool.regions.range(..=start).next_back().map(|(first, owned)| owned.share.shifted(start - first));
    found.filter(|share| share.offset.saturating_add(len) <= share.region_len).unwrap_or_default()
}

pub struct Block {
    start: usize,
    origin: Origin,
}

enum Origin {
    Cut { len: usize },
    Region { first: usize },
    Heap(Layout),
}

impl Block {
    /// `align` is a power of two.
    pub fn new(len: usize, align: usize) -> Result<Self> {
        let lacking = || error!(MPI_ERR_NO_MEM, "size = {len}: there is not that much memory");
        let layout = Layout::from_size_align(len.max(SMALLEST), align.max(SMALLEST)).map_err(|_| lacking())?;
        Self::shared(layout).or_else(|| Self::private(layout)).ok_or_else(lacking)
    }

    fn shared(layout: Layout) -> Option<Self> {
        if !instance::is_running() {
            return None;
        }
        let mut pool = POOL.borrow_mut();
        if layout.size() <= LARGEST_CUT && layout.align() <= PAGE {
            let len = layout.size().max(layout.align()).next_power_of_two();
            return Some(Self { start: pool.cut(len)?, origin: Origin::Cut { len } });
        }
        // The kernel would grant any size of shared memory, and kill the job that used it.
        let host = rustix::system::sysinfo();
        if layout.size() as u64 / u64::from(host.mem_unit) > host.totalram + host.totalswap {
            return None;
        }
        let first = pool.add_region(layout.size().next_multiple_of(PAGE) + layout.align().saturating_sub(PAGE))?;
        Some(Self { start: first.next_multiple_of(layout.align()), origin: Origin::Region { first } })
    }

    fn private(layout: Layout) -> Option<Self> {
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) } as usize;
        (start != 0).then(|| Self { start, origin: Origin::Heap(layout) })
    }

    /// A `T` of zeros, followed by `extra` bytes.
    pub fn holding<T: Shareable>(extra: usize) -> Result<Self> {
        let block = Self::new(size_of::<T>() + extra, align_of::<T>())?;
        // SAFETY: it has the room.
        unsafe { block.start().write_bytes(0, size_of::<T>()) };
        Ok(block)
    }

    pub fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub fn share(&self) -> Share {
        share_of(self.start, 1)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match self.origin {
            Origin::Cut { len } => POOL.borrow_mut().free[len.ilog2() as usize].push(self.start),
            Origin::Region { first } => {
                let owned = POOL.borrow_mut().regions.remove(&first);
                owned.and_then(|owned| owned.view.mapped).expect("the block has a region").region.discard();
            }
            // SAFETY: it was allocated so.
            Origin::Heap(layout) => unsafe { alloc::dealloc(self.start(), layout) },
        }
    }
}

/// The blocks that the program holds, by address.
static LENT: Guarded<RefCell<FxHashMap<usize, Block>>> =
    Guarded::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

/// `MPI_Alloc_mem`.
pub fn lend(len: usize, align: usize) -> Result<usize> {
    let block = Block::new(len, align)?;
    let start = block.start;
    LENT.borrow_mut().insert(start, block);
    Ok(start)
}

/// `MPI_Free_mem`.
pub fn take_back(start: usize) -> Result<()> {
    let was_lent = LENT.borrow_mut().remove(&start).is_some();
    ensure!(was_lent, MPI_ERR_BASE, "base = {start:#x}: MPI_Alloc_mem did not give it, or it is already freed");
    Ok(())
}
