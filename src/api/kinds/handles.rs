//! Handles. `Obj<T>` must be a live object, and `Option<Obj<T>>` may also be the null handle.

use std::ops::Deref;

use super::{FromC, Handle, MPI_Datatype, ToC};
use crate::datatype::Datatype;
use crate::error::{Error, Result};
use crate::instance;
use crate::object::{Obj, Object};

impl<T: Object> FromC<Handle<T>> for Obj<T> {
    #[inline(always)]
    unsafe fn from_c(raw: Handle<T>, _: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { Self::from_handle(raw.address()).map_or_else(|| second_look(raw), Ok) }
    }
}

/// Some calls may come before `MPI_Init`, so a predefined object may only be waiting to be installed.
#[cold]
#[inline(never)]
unsafe fn second_look<T: Object>(raw: Handle<T>) -> Result<Obj<T>> {
    instance::install_predefined();
    // SAFETY: by the caller's contract.
    if let Some(object) = unsafe { Obj::from_handle(raw.address()) } {
        return Ok(object);
    }
    let (class, noun) = (T::class(), T::class().noun);
    Err(match instance::require_world() {
        _ if raw.address() == class.null.address() => {
            Error::new(class.error, format_args!("the {noun} must not be null"))
        }
        Err(why) if !instance::is_running() => why.with_code(class.error),
        _ => Error::new(class.error, format_args!("it is not a live {noun}")),
    })
}

impl<T: Object> FromC<Handle<T>> for Option<Obj<T>> {
    #[inline(always)]
    unsafe fn from_c(raw: Handle<T>, name: &'static str) -> Result<Self> {
        if raw.address() == T::class().null.address() {
            return Ok(None);
        }
        // SAFETY: by the contract.
        unsafe { Obj::from_c(raw, name) }.map(Some)
    }
}

impl<T: Object> ToC<Handle<T>> for Obj<T> {
    #[inline(always)]
    fn to_c(self) -> Result<Handle<T>> {
        Ok(Handle::new(self.into_handle()))
    }
}

impl<T: Object> ToC<Handle<T>> for Option<Obj<T>> {
    #[inline(always)]
    fn to_c(self) -> Result<Handle<T>> {
        Ok(Handle::new(self.map_or(T::class().null.address(), Obj::into_handle)))
    }
}

/// A datatype that may describe data.
pub struct Committed(pub Obj<Datatype>);

impl FromC<MPI_Datatype> for Committed {
    #[inline(always)]
    unsafe fn from_c(raw: MPI_Datatype, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        let datatype: Obj<Datatype> = unsafe { Obj::from_c(raw, name) }?;
        ensure!(datatype.committed.get(), MPI_ERR_TYPE, "the datatype is not committed");
        Ok(Self(datatype))
    }
}

impl Deref for Committed {
    type Target = Obj<Datatype>;

    #[inline(always)]
    fn deref(&self) -> &Obj<Datatype> {
        &self.0
    }
}

/// The argument of a call that frees an object.
pub type Freed<T> = super::InOut<Option<Obj<T>>>;

impl<T: Object> Freed<T> {
    /// Frees a derived object once `cleanup` has succeeded, and nulls the handle.
    pub fn free(&self, cleanup: impl FnOnce(&Obj<T>) -> Result<()>) -> Result<()> {
        let object = self.live()?;
        if object.is_predefined() {
            let handle = Handle::<T>::new(object.address());
            return Err(Error::new(T::class().error, format_args!("{handle:?} is predefined, and cannot be freed")));
        }
        cleanup(&object)?;
        self.release()
    }

    /// Gives back one handle, to a predefined object too, and nulls it.
    pub fn release(&self) -> Result<()> {
        self.live()?.free_handle()?;
        self.set(None)
    }

    #[inline(always)]
    pub fn live(&self) -> Result<Obj<T>> {
        let class = T::class();
        self.get()?.ok_or_else(|| Error::new(class.error, format_args!("the {} must not be null", class.noun)))
    }
}
