//! Objects with an intrusive count, as in Open MPI: a handle is the address of one.
//!
//! In the standard ABI a predefined handle is a small number, which stands for the address outside this module.
//!
//! [`Obj`] is a counted reference; cloning retains and dropping releases. The references that the
//! program holds as handles are also counted apart, so that freeing one twice is an error and does
//! not take away a reference of ours. All of it is guarded by the library's lock.

mod fortran;
mod pages;
mod pool;
mod predefined;

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

pub use fortran::from_fortran;
pub use pool::Class;
pub use predefined::{Place, Storage};

use crate::consts::STANDARD_ABI;
use crate::error::{Error, Result};

/// A type that programs hold handles to. Implement it with [`class!`].
pub trait Object: Sized + 'static {
    fn class() -> &'static Class;

    /// The error handler of an object that has one.
    fn handler(&self) -> Option<AnyObj> {
        None
    }
}

/// `class!(Comm, "communicator", MPI_Comm, MPI_COMM_NULL, MPI_ERR_COMM);`
///
/// A sixth argument names the field that holds its error handler.
macro_rules! class {
    ($type:ty, $noun:literal, $c_type:ident, $null:ident, $error:ident $(, $handler:ident)?) => {
        impl $crate::object::Object for $type {
            #[inline(always)]
            fn class() -> &'static $crate::object::Class {
                use $crate::{consts, object::Class};
                static CLASS: Class =
                    Class::new::<$type>($noun, stringify!($c_type), consts::$null.place(), consts::$error);
                &CLASS
            }

            $(fn handler(&self) -> Option<$crate::object::AnyObj> {
                Some(self.$handler.get().any().clone())
            })?
        }
    };
}
pub(crate) use class;

#[repr(C)]
struct Header {
    /// `None` in a freed object, a null handle, and a predefined object that is not yet installed.
    class: Cell<Option<&'static Class>>,
    references: Cell<usize>,
    handles: Cell<u32>,
    /// One more than the Fortran handle, once this block has one, else zero.
    fortran: Cell<i32>,
    /// The handle of a predefined object in the standard ABI, else zero.
    number: u16,
    predefined: bool,
}

#[repr(C)]
struct Cased<T> {
    header: Header,
    value: T,
}

/// A counted reference to an object of any class.
#[derive(PartialEq, Eq, Hash)]
pub struct AnyObj(NonNull<Header>);

impl AnyObj {
    /// A new reference to the live object of any class that has this handle, if there is one.
    ///
    /// # Safety
    /// `address` must not point into an object, at a copy of a class's address.
    pub unsafe fn from_address(address: usize) -> Option<Self> {
        Self::header_at(address).filter(|&(_, class)| pool::is_class(class)).map(|(header, _)| Self::retain(header))
    }

    /// Where the header of a handle would be, and what it has for a class.
    #[inline(always)]
    fn header_at(address: usize) -> Option<(NonNull<Header>, *const Class)> {
        let address = predefined::resolve(address);
        pages::contain(address).then(|| {
            // SAFETY: the page is mapped, and so it is not the first.
            unsafe { (NonNull::new_unchecked(address as *mut Header), (address as *const *const Class).read()) }
        })
    }

    #[inline(always)]
    fn retain(header: NonNull<Header>) -> Self {
        let object = Self(header);
        object.header().references.update(|count| count + 1);
        object
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: the count keeps it alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        match self.header().number {
            number @ 1.. if STANDARD_ABI => number.into(),
            _ => self.0.as_ptr() as usize,
        }
    }

    pub fn handler(&self) -> Option<Self> {
        // SAFETY: the object is of that class.
        unsafe { (self.header().class.get()?.handler)(self.0) }
    }

    #[inline(always)]
    pub fn downcast<T: Object>(self) -> Option<Obj<T>> {
        let same = self.header().class.get().is_some_and(|class| std::ptr::eq(class, T::class()));
        same.then(|| Obj(self, PhantomData))
    }
}

impl Clone for AnyObj {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self::retain(self.0)
    }
}

impl Drop for AnyObj {
    #[inline(always)]
    fn drop(&mut self) {
        let references = &self.header().references;
        references.update(|count| count - 1);
        if references.get() == 0 {
            // SAFETY: this was the last reference.
            unsafe { pool::destroy(self.0) }
        }
    }
}

/// A counted reference to a `T`.
pub struct Obj<T>(AnyObj, PhantomData<T>);

impl<T: Object> Obj<T> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        // SAFETY: the pool's blocks fit a `Cased<T>`.
        unsafe { Self::construct(T::class().allocate(), value, false, 0) }
    }

    /// An object that is predefined in all but its address: it is never freed.
    pub fn permanent(value: T) -> Self {
        // SAFETY: as in `new`.
        unsafe { Self::construct(T::class().allocate(), value, true, 0) }
    }

    /// # Safety
    /// `place` must have room for a `Cased<T>`, hold zeros or a dead object, and never be given back.
    #[inline(always)]
    unsafe fn construct(place: NonNull<Header>, value: T, predefined: bool, number: u16) -> Self {
        let header = Header {
            class: Cell::new(Some(T::class())),
            references: Cell::new(1 + usize::from(predefined)),
            handles: Cell::new(0),
            // SAFETY: by the contract.
            fortran: unsafe { place.as_ref() }.fortran.clone(),
            number,
            predefined,
        };
        // SAFETY: by the contract.
        unsafe { place.cast().write(Cased { header, value }) };
        Self(AnyObj(place), PhantomData)
    }

    /// A new reference to the object behind a program's handle.
    ///
    /// # Safety
    /// As for [`AnyObj::from_address`].
    #[inline(always)]
    pub unsafe fn from_handle(address: usize) -> Option<Self> {
        let (header, _) = AnyObj::header_at(address).filter(|&(_, class)| std::ptr::eq(class, T::class()))?;
        Some(Self(AnyObj::retain(header), PhantomData))
    }

    /// Gives this reference to the program.
    #[inline(always)]
    pub fn into_handle(self) -> usize {
        if self.is_predefined() {
            return self.address();
        }
        self.0.header().handles.update(|count| count + 1);
        std::mem::ManuallyDrop::new(self).0.0.as_ptr() as usize
    }

    /// Takes one reference back from the program. Freeing a predefined object does nothing.
    #[inline(always)]
    pub fn free_handle(&self) -> Result<()> {
        if !self.is_predefined() {
            let handles = &self.0.header().handles;
            let already = || Error::new(T::class().error, format_args!("the {} is already freed", T::class().noun));
            handles.set(handles.get().checked_sub(1).ok_or_else(already)?);
            drop(AnyObj(self.0.0));
        }
        Ok(())
    }

    /// How many handles to it the program has not freed.
    pub fn handles(&self) -> u32 {
        self.0.header().handles.get()
    }

    #[inline(always)]
    pub fn is_predefined(&self) -> bool {
        self.0.header().predefined
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.address()
    }

    #[inline(always)]
    pub fn any(&self) -> &AnyObj {
        &self.0
    }
}

impl<T> Deref for Obj<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the class was checked when this reference was made, and the count keeps it alive.
        unsafe { &self.0.0.cast::<Cased<T>>().as_ref().value }
    }
}

impl<T> Clone for Obj<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// Identity, as with handles.
impl<T> PartialEq for Obj<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;

    struct Probe(#[expect(dead_code, reason = "its count is what the test reads")] Rc<()>);
    class!(Probe, "probe", MPI_Probe, MPI_INFO_NULL, MPI_ERR_INFO);

    #[test]
    fn an_object_outlives_its_handle_and_a_second_free_fails() {
        let _guard = crate::sys::lock::enter();
        let witness = Rc::new(());
        let ours = Obj::new(Probe(witness.clone()));
        let handle = ours.clone().into_handle();
        ours.free_handle().unwrap();
        assert!(ours.free_handle().is_err());
        assert_eq!(Rc::strong_count(&witness), 2);
        drop(ours);
        assert_eq!(Rc::strong_count(&witness), 1);
        // SAFETY: it was a handle.
        assert!(unsafe { Obj::<Probe>::from_handle(handle) }.is_none());
    }
}
