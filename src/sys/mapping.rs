//! Shared mappings of a file.

use std::io;
use std::os::fd::BorrowedFd;
use std::sync::atomic::AtomicU64;

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

pub struct Mapping {
    start: *mut u8,
    len: usize,
}

/// Plain shared data: valid when all zeros, and changed only through atomics or raw pointers.
///
/// # Safety
/// The type must be that.
pub unsafe trait Shareable {}

// SAFETY: it is an atomic.
unsafe impl Shareable for AtomicU64 {}

impl Mapping {
    /// `offset` is a multiple of the page size. No page takes memory until it is touched.
    pub fn new(file: BorrowedFd, offset: u64, len: usize) -> io::Result<Self> {
        let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::NORESERVE);
        // SAFETY: the kernel chooses an address that is not in use.
        let start = unsafe { mmap(std::ptr::null_mut(), len, protection, flags, file, offset) }?;
        Ok(Self { start: start.cast(), len })
    }

    #[inline(always)]
    pub fn at(&self, offset: usize) -> *mut u8 {
        debug_assert!(offset <= self.len);
        self.start.wrapping_add(offset)
    }

    /// The value at a byte offset, which is a multiple of its alignment.
    #[inline(always)]
    pub fn get<T: Shareable>(&self, offset: usize) -> &T {
        assert!(offset + size_of::<T>() <= self.len);
        debug_assert!(offset.is_multiple_of(align_of::<T>()));
        // SAFETY: it is in bounds, and any process may change a `Shareable` at any time.
        unsafe { &*self.at(offset).cast() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and references into it borrow `self`.
        unsafe { munmap(self.start.cast(), self.len) }.expect("a mapping can be removed");
    }
}
