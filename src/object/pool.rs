//! The memory of objects. It is never given back, so a stale handle can be inspected safely.

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::cell::Cell;
use std::ptr::NonNull;

use super::{AnyObj, Cased, Header, Object, Place, fortran};
use crate::sys::lock::Guarded;

type Link = Option<NonNull<Header>>;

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

    #[cold]
    fn grow(&self) -> NonNull<Header> {
        // SAFETY: the layout holds a header, so it is not empty.
        let block = NonNull::new(unsafe { alloc_zeroed(self.layout) });
        block.unwrap_or_else(|| handle_alloc_error(self.layout)).cast()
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
    header.references.set(class.free.replace(Some(block)).map_or(0, |next| next.as_ptr() as usize));
}
