//! Handles, which are integers.

use std::fmt;
use std::marker::PhantomData;

use crate::api::kinds::{Committed, FromC, Handle, MPI_Comm, MPI_Datatype, MessageType, ToC};
use crate::consts::MPI_COMM_WORLD;
use crate::error::Result;
use crate::object::{Obj, Object, from_fortran};

/// The integer for a handle whose C type is `H`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Integer<H>(i32, PhantomData<H>);

impl<T: Object> Integer<Handle<T>> {
    #[inline(always)]
    pub fn address(self) -> usize {
        from_fortran::<T>(self.0)
    }

    #[inline(always)]
    pub fn in_c(self) -> Handle<T> {
        Handle::new(self.address())
    }
}

impl<T: Object> fmt::Debug for Integer<Handle<T>> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let in_c = format!("{:?}", self.in_c());
        if in_c.starts_with("MPI") { formatter.write_str(&in_c) } else { self.0.fmt(formatter) }
    }
}

macro_rules! taken {
    ($($(for<$class:ident>)? [$handle:ty] => $kind:ty;)*) => {$(
        impl$(<$class: Object>)? FromC<Integer<$handle>> for $kind {
            #[inline(always)]
            unsafe fn from_c(raw: Integer<$handle>, name: &'static str) -> Result<Self> {
                // SAFETY: every integer gives a handle or zero.
                unsafe { Self::from_c(raw.in_c(), name) }
            }
        }
    )*};
}

taken! {
    for<T> [Handle<T>] => Obj<T>;
    for<T> [Handle<T>] => Option<Obj<T>>;
    [MPI_Datatype] => Committed;
    [MPI_Datatype] => MessageType;
}

/// For `MPI_Abort`, which holds no lock to look a handle up with, and ends every rank.
impl FromC<Integer<MPI_Comm>> for MPI_Comm {
    unsafe fn from_c(_: Integer<MPI_Comm>, _: &'static str) -> Result<Self> {
        Ok(Self::new(MPI_COMM_WORLD.address()))
    }
}

impl<T: Object> ToC<Integer<Handle<T>>> for Option<Obj<T>> {
    #[inline(always)]
    fn to_c(self) -> Result<Integer<Handle<T>>> {
        self.map_or(Ok(Integer(Obj::<T>::fortran_null(), PhantomData)), ToC::to_c)
    }
}

impl<T: Object> ToC<Integer<Handle<T>>> for Obj<T> {
    #[inline(always)]
    fn to_c(self) -> Result<Integer<Handle<T>>> {
        let integer = self.fortran();
        self.into_handle();
        Ok(Integer(integer, PhantomData))
    }
}
