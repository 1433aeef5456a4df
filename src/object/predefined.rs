//! Predefined objects, which live in exported data at addresses that programs are linked against.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use super::{Cased, Header, Obj, Object};
use crate::consts::{PREDEFINED, STANDARD_ABI};

/// Room for one object. An executable may hold the copy that is used, and promises little alignment.
/// In the standard ABI, which has no such copies, its handle follows.
#[repr(C, align(8))]
pub struct Storage<const SIZE: usize>(UnsafeCell<[u8; SIZE]>, [u16; STANDARD_ABI as usize]);

// SAFETY: the object inside is guarded by the library's lock.
unsafe impl<const SIZE: usize> Sync for Storage<SIZE> {}

impl<const SIZE: usize> Storage<SIZE> {
    pub const fn new() -> Self {
        Self::numbered(0)
    }

    pub const fn numbered(number: u16) -> Self {
        Self(UnsafeCell::new([0; SIZE]), [number; _])
    }

    pub const fn place(&'static self) -> Place {
        Place { start: self.0.get().cast(), size: SIZE, number: if STANDARD_ABI { self.1.as_slice()[0] } else { 0 } }
    }

    #[inline(always)]
    pub fn address(&'static self) -> usize {
        self.place().address()
    }

    /// The object, if it is installed.
    #[inline(always)]
    pub fn get<T: Object>(&'static self) -> Option<Obj<T>> {
        // SAFETY: storage is zeros or an object.
        unsafe { Obj::from_handle(self.address()) }
    }
}

/// Where the object with that handle is.
#[inline(always)]
pub(super) fn resolve(handle: usize) -> usize {
    struct Starts([*mut u8; if STANDARD_ABI { 1024 } else { 0 }]);
    // SAFETY: they are the addresses of `Storage`s.
    unsafe impl Sync for Starts {}
    static BY_NUMBER: Starts = {
        let (mut starts, mut rest) = (Starts([std::ptr::null_mut(); _]), PREDEFINED);
        while let [entry, others @ ..] = rest {
            if entry.storage.number != 0 {
                starts.0[entry.storage.number as usize] = entry.storage.start;
            }
            rest = others;
        }
        starts
    };
    BY_NUMBER.0.get(handle).map_or(handle, |&start| start as usize)
}

/// A [`Storage`] of any size.
#[derive(Clone, Copy)]
pub struct Place {
    start: *mut u8,
    size: usize,
    number: u16,
}

// SAFETY: it is the address of a `Storage`.
unsafe impl Sync for Place {}

impl Place {
    #[inline(always)]
    pub fn address(self) -> usize {
        if STANDARD_ABI && self.number != 0 { self.number.into() } else { self.start as usize }
    }

    pub(super) fn start(self) -> usize {
        self.start as usize
    }

    /// Makes `value` the predefined object here, for the life of the process.
    pub fn install<T: Object>(self, value: T) -> Obj<T> {
        const { assert!(align_of::<Cased<T>>() <= 8) };
        assert!(size_of::<Cased<T>>() <= self.size, "a {} must fit its ABI size", T::class().noun);
        // SAFETY: storage is zeros or an object.
        assert!(unsafe { Obj::<T>::from_handle(self.address()) }.is_none(), "an object is installed once");
        T::class().enrol();
        // SAFETY: it fits, and is empty and static.
        unsafe { Obj::construct(NonNull::new_unchecked(self.start).cast(), value, true, self.number) }
    }

    /// Makes its handle invalid for good. References that remain keep working.
    pub fn retire(self) {
        // SAFETY: storage starts with a header, and a predefined object is never destroyed.
        unsafe { &*self.start.cast::<Header>() }.class.set(None);
    }

    /// Its name in C.
    pub fn name(self) -> &'static str {
        PREDEFINED.iter().find(|entry| entry.storage.start == self.start).expect("every place is listed").name
    }
}
