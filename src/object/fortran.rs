//! Integer handles, given out on first use. The predefined objects have Open MPI's.

use slab::Slab;

use super::{Class, Obj, Object};
use crate::consts::{PREDEFINED, Predefined};

/// Integers below this are kept for predefined objects.
const FIRST: i32 = 4096;

/// The addresses of the other objects of one class.
pub struct Table(Slab<usize>);

impl Table {
    pub const fn new() -> Self {
        Self(Slab::new())
    }

    pub fn remove(&mut self, index: i32) {
        self.0.remove((index - FIRST) as usize);
    }
}

fn predefined(class: &Class) -> impl Iterator<Item = &'static Predefined> {
    PREDEFINED.iter().filter(|entry| entry.c_type == class.c_type)
}

impl<T: Object> Obj<T> {
    /// The integer for the handle `address`, or -1 if that is no handle.
    ///
    /// # Safety
    /// As for [`Obj::from_handle`].
    pub unsafe fn fortran_of(address: usize) -> i32 {
        let listed = || predefined(T::class()).find(|entry| entry.storage.address() == address).map(|it| it.fortran);
        // SAFETY: by the contract.
        let Some(object) = (unsafe { Self::from_handle(address) }) else { return listed().unwrap_or(-1) };
        let index = &object.0.header().fortran;
        if index.get() < 0 {
            let fixed = object.is_predefined().then(listed).flatten().filter(|&fixed| fixed >= 0);
            index.set(fixed.unwrap_or_else(|| FIRST + T::class().fortran.borrow_mut().0.insert(address) as i32));
        }
        index.get()
    }
}

/// The handle for an integer, or zero if there is none.
pub fn from_fortran<T: Object>(index: i32) -> usize {
    let found = match index {
        ..0 => None,
        0..FIRST => predefined(T::class()).find(|entry| entry.fortran == index).map(|entry| entry.storage.address()),
        FIRST.. => T::class().fortran.borrow().0.get((index - FIRST) as usize).copied(),
    };
    found.unwrap_or(0)
}
