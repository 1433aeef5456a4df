//! Predefined objects, which live in exported data at addresses that programs are linked against.

use std::cell::UnsafeCell;
use std::ptr::NonNull;

use super::{Cased, Header, Obj, Object};
use crate::consts::PREDEFINED;

/// Room for one object. An executable may hold the copy that is used, and promises little alignment.
#[repr(C, align(8))]
pub struct Storage<const SIZE: usize>(UnsafeCell<[u8; SIZE]>);

// SAFETY: the object inside is guarded by the library's lock.
unsafe impl<const SIZE: usize> Sync for Storage<SIZE> {}

impl<const SIZE: usize> Storage<SIZE> {
    pub const fn new() -> Self {
        Self(UnsafeCell::new([0; SIZE]))
    }

    pub const fn place(&'static self) -> Place {
        Place { start: self.0.get().cast(), size: SIZE }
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

/// A [`Storage`] of any size.
#[derive(Clone, Copy)]
pub struct Place {
    start: *mut u8,
    size: usize,
}

// SAFETY: it is the address of a `Storage`.
unsafe impl Sync for Place {}

impl Place {
    #[inline(always)]
    pub fn address(self) -> usize {
        self.start as usize
    }

    /// Makes `value` the predefined object here, for the life of the process.
    pub fn install<T: Object>(self, value: T) -> Obj<T> {
        const { assert!(align_of::<Cased<T>>() <= 8) };
        assert!(size_of::<Cased<T>>() <= self.size, "a {} must fit its ABI size", T::class().noun);
        // SAFETY: storage is zeros or an object.
        assert!(unsafe { Obj::<T>::from_handle(self.address()) }.is_none(), "an object is installed once");
        // SAFETY: it fits, and is empty and static.
        unsafe { Obj::construct(NonNull::new_unchecked(self.start).cast(), value, true) }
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
