//! The memory of objects. It is never given back, so a stale handle can be inspected safely.
//!
//! A freed block rests before it is used again, so a stale handle does not soon reach another object.

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::{AnyObj, Cased, Header, Object, Place, fortran, pages};
use crate::consts::MPI_ERR_REQUEST;
use crate::sys::lock::Guarded;

type Link = Option<NonNull<Header>>;

/// How many more objects of its class are freed before a block is used again.
const REST: usize = 256;
/// The same for requests, whose blocks must all stay in the first cache.
const SHORT_REST: usize = 32;

/// Those that have had objects.
static CLASSES: Guarded<RefCell<Vec<*const Class>>> = Guarded::new(RefCell::new(Vec::new()));

pub(super) fn is_class(address: *const Class) -> bool {
    CLASSES.borrow().contains(&address)
}

/// What all objects of one type share.
pub struct Class {
    pub noun: &'static str,
    pub c_type: &'static str,
    pub null: Place,
    /// The error class for a bad handle.
    pub error: i32,
    layout: Layout,
    drop_value: unsafe fn(NonNull<Header>),
    pub(super) handler: unsafe fn(NonNull<Header>) -> Option<AnyObj>,
    /// Freed blocks, chained through their `references` words.
    free: Guarded<Cell<Link>>,
    resting: Guarded<([Cell<Link>; REST], Cell<usize>)>,
    rest: usize,
    pub(super) fortran: fortran::Table,
}

impl Class {
    pub const fn new<T: Object>(noun: &'static str, c_type: &'static str, null: Place, error: i32) -> Self {
        Self {
            noun,
            c_type,
            null,
            error,
            layout: Layout::new::<Cased<T>>(),
            // SAFETY: `destroy` passes a live `Cased<T>`.
            drop_value: |block| unsafe { block.cast::<Cased<T>>().drop_in_place() },
            // SAFETY: likewise.
            handler: |block| unsafe { block.cast::<Cased<T>>().as_ref() }.value.handler(),
            free: Guarded::new(Cell::new(None)),
            resting: Guarded::new(([const { Cell::new(None) }; REST], Cell::new(0))),
            rest: if error == MPI_ERR_REQUEST { SHORT_REST } else { REST },
            fortran: fortran::Table::new(),
        }
    }

    #[inline(always)]
    pub(super) fn allocate(&self) -> NonNull<Header> {
        let Some(block) = self.free.get() else { return self.grow() };
        // SAFETY: a freed block keeps its header.
        self.free.set(NonNull::new(unsafe { block.as_ref() }.references.get() as *mut Header));
        block
    }

    #[inline(always)]
    fn make_free(&self, block: NonNull<Header>) {
        let next = self.free.replace(Some(block)).map_or(0, |next| next.as_ptr() as usize);
        // SAFETY: a block starts with a header.
        unsafe { block.as_ref() }.references.set(next);
    }

    pub(super) fn enrol(&self) {
        if !is_class(self) {
            CLASSES.borrow_mut().push(self);
        }
    }

    #[cold]
    fn grow(&self) -> NonNull<Header> {
        let (size, count) = (self.layout.size(), pages::SIZE.div_ceil(self.layout.size()));
        let layout = Layout::from_size_align(count * size, self.layout.align()).expect("it is about a page");
        // SAFETY: the layout holds a header, so it is not empty.
        let first = NonNull::new(unsafe { alloc_zeroed(layout) }).unwrap_or_else(|| handle_alloc_error(layout));
        for index in (0..count).rev() {
            // SAFETY: it is within the allocation.
            let block = unsafe { first.add(index * size) }.cast();
            pages::add(block.as_ptr() as usize);
            self.make_free(block);
        }
        self.enrol();
        self.allocate()
    }
}

/// # Safety
/// `block` must be a live object with no references left.
#[inline(never)]
pub(super) unsafe fn destroy(block: NonNull<Header>) {
    // SAFETY: by the contract.
    let header = unsafe { block.as_ref() };
    let class = header.class.take().expect("a live object has a class");
    // SAFETY: nothing refers to the value.
    unsafe { (class.drop_value)(block) };
    let (ring, turn) = &*class.resting;
    turn.update(|turn| (turn + 1) & (class.rest - 1));
    if let Some(rested) = ring[turn.get() % REST].replace(Some(block)) {
        class.make_free(rested);
    }
}
