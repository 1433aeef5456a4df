//! Integer handles. The predefined objects have Open MPI's.
//!
//! Any other integer is given out on first use, to a block of the pool, and serves each object that lives there later.
//! So a request from Fortran neither enters a table nor leaves one, and a stale integer is just a stale handle.

use std::cell::UnsafeCell;

use super::{Class, Obj, Object};
use crate::consts::{PREDEFINED, STANDARD_ABI};
use crate::sys::lock::Guarded;

/// Integers below this are kept for predefined objects.
const FIRST: usize = if STANDARD_ABI { 4096 } else { 128 };

/// The handle for each integer of one class, or zero. It is empty until it is needed.
pub struct Table(Guarded<UnsafeCell<Vec<usize>>>);

impl Table {
    pub const fn new() -> Self {
        Self(Guarded::new(UnsafeCell::new(Vec::new())))
    }
}

#[cold]
#[inline(never)]
fn with_table<R>(class: &Class, work: impl FnOnce(&mut Vec<usize>) -> R) -> R {
    // SAFETY: the lock is held, and nothing in this file keeps a reference or calls out while it has one.
    let table = unsafe { &mut *class.fortran.0.get() };
    if table.is_empty() {
        table.resize(FIRST, 0);
        for entry in PREDEFINED.iter().filter(|entry| entry.c_type == class.c_type && entry.fortran >= 0) {
            table[entry.fortran as usize] = entry.storage.address();
        }
    }
    work(table)
}

fn predefined(table: &[usize], address: usize) -> Option<i32> {
    table[..FIRST].iter().position(|&known| known == address && known != 0).map(|index| index as i32)
}

impl<T: Object> Obj<T> {
    /// The integer for the handle `address`, or -1 if that is no handle.
    ///
    /// # Safety
    /// As for [`Obj::from_handle`].
    #[inline(always)]
    pub unsafe fn fortran_of(address: usize) -> i32 {
        // SAFETY: by the contract.
        match unsafe { Self::from_handle(address) } {
            Some(object) => object.fortran(),
            None => with_table(T::class(), |table| predefined(table, address)).unwrap_or(-1),
        }
    }

    /// That of the null handle. Requests, which need it most, have the first.
    #[inline(always)]
    #[cfg(not(feature = "standard-abi"))]
    pub fn fortran_null() -> i32 {
        let null = T::class().null.address();
        // SAFETY: it is a handle.
        if from_fortran::<T>(0) == null { 0 } else { unsafe { Self::fortran_of(null) } }
    }

    #[inline(always)]
    pub fn fortran(&self) -> i32 {
        let index = &self.0.header().fortran;
        if index.get() == 0 {
            let (address, listed) = (self.address(), self.is_predefined());
            index.set(
                1 + with_table(T::class(), move |table| {
                    listed
                        .then(|| predefined(table, address))
                        .flatten()
                        .unwrap_or_else(|| (table.push(address), table.len() as i32 - 1).1)
                }),
            );
        }
        index.get() - 1
    }
}

/// The handle for an integer, or zero if there is none.
#[inline(always)]
pub fn from_fortran<T: Object>(index: i32) -> usize {
    // SAFETY: as in `with_table`.
    match unsafe { &*T::class().fortran.0.get() }.get(index as usize) {
        Some(&handle) => handle,
        None => with_table(T::class(), move |table| table.get(index as usize).copied().unwrap_or(0)),
    }
}
