//! Arguments that are reached through a pointer, or converted later.
//!
//! Each remembers the conversion for the C type that it was given, so one procedure serves every form.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use super::{FromC, ToC, argument};
use crate::error::{Error, Result};

type Reader<K> = unsafe fn(*const (), usize, &'static str) -> Result<K>;
type Writer<K> = unsafe fn(*mut (), usize, K) -> Result<()>;

#[inline(always)]
unsafe fn read<C: Copy + Debug, K: FromC<C>>(start: *const (), index: usize, name: &'static str) -> Result<K> {
    // SAFETY: the program vouches for the array, and the procedure for the index.
    unsafe { argument(start.cast::<C>().add(index).read(), name) }
}

#[inline(always)]
unsafe fn write<C, K: ToC<C>>(start: *mut (), index: usize, value: K) -> Result<()> {
    // SAFETY: as in `read`.
    unsafe { start.cast::<C>().add(index).write(value.to_c()?) };
    Ok(())
}

#[cold]
fn null(name: &str) -> Error {
    error!(MPI_ERR_ARG, "{name} = NULL: it must point somewhere")
}

/// An input array. It may be null if no element is read.
pub struct Array<K> {
    start: *const (),
    name: &'static str,
    reader: Reader<K>,
}

impl<C: Copy + Debug, K: FromC<C>> FromC<*const C> for Array<K> {
    #[inline(always)]
    unsafe fn from_c(raw: *const C, name: &'static str) -> Result<Self> {
        Ok(Self { start: raw.cast(), name, reader: read::<C, K> })
    }
}

impl<K> Array<K> {
    /// One that is not laid out as C's are.
    ///
    /// # Safety
    /// `reader` must be safe to call with `start`, for as long as the call lasts.
    #[cfg(not(feature = "standard-abi"))]
    pub unsafe fn read_by(reader: Reader<K>, start: *const (), name: &'static str) -> Self {
        Self { start, name, reader }
    }

    /// `index` is below the length that the standard gives the array.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Result<K> {
        if self.start.is_null() {
            return Err(null(self.name));
        }
        // SAFETY: the reader is the one for this pointer's type.
        unsafe { (self.reader)(self.start, index, self.name) }
    }

    /// For telling special values, such as `MPI_UNWEIGHTED`, from arrays.
    pub fn address(&self) -> usize {
        self.start as usize
    }

    pub fn first(&self, len: usize) -> Result<Vec<K>> {
        (0..len).map(|index| self.at(index)).collect()
    }
}

/// A result, or an array of them. A null pointer is an error when it is written or [required](Self::required).
pub struct Out<K> {
    start: *mut (),
    name: &'static str,
    writer: Writer<K>,
}

impl<C, K: ToC<C>> FromC<*mut C> for Out<K> {
    #[inline(always)]
    unsafe fn from_c(raw: *mut C, name: &'static str) -> Result<Self> {
        Ok(Self { start: raw.cast(), name, writer: write::<C, K> })
    }
}

impl<K> Out<K> {
    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    /// As [`Array::address`].
    pub fn address(&self) -> usize {
        self.start as usize
    }

    /// Sets it unless the program passed a null pointer, in which case `value` is dropped.
    pub fn set_if_wanted(&self, value: K) -> Result<()> {
        if self.is_null() { Ok(()) } else { self.set(value) }
    }

    /// For a procedure to call before it does what cannot be undone.
    #[inline(always)]
    pub fn required(&self) -> Result<&Self> {
        if self.is_null() { Err(null(self.name)) } else { Ok(self) }
    }

    #[inline(always)]
    pub fn set(&self, value: K) -> Result<()> {
        self.set_at(0, value)
    }

    /// `index` is below the length that the standard gives the array.
    #[inline(always)]
    pub fn set_at(&self, index: usize, value: K) -> Result<()> {
        // SAFETY: the writer is the one for this pointer's type.
        unsafe { (self.writer)(self.required()?.start, index, value) }
    }

    pub fn fill(&self, values: impl IntoIterator<Item = K>) -> Result<()> {
        values.into_iter().enumerate().try_for_each(|(index, value)| self.set_at(index, value))
    }
}

/// A value or an array that is both read and written.
pub struct InOut<K> {
    input: Array<K>,
    output: Out<K>,
}

impl<C: Copy + Debug, K: FromC<C> + ToC<C>> FromC<*mut C> for InOut<K> {
    #[inline(always)]
    unsafe fn from_c(raw: *mut C, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { Ok(Self { input: Array::from_c(raw.cast_const(), name)?, output: Out::from_c(raw, name)? }) }
    }
}

impl<K> InOut<K> {
    #[inline(always)]
    pub fn get(&self) -> Result<K> {
        self.at(0)
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Result<K> {
        self.input.at(index)
    }
}

impl<K> std::ops::Deref for InOut<K> {
    type Target = Out<K>;

    #[inline(always)]
    fn deref(&self) -> &Out<K> {
        &self.output
    }
}

/// An argument that matters only on some ranks, so that it is checked only when it is wanted.
pub struct Late<K> {
    raw: MaybeUninit<u64>,
    name: &'static str,
    reader: Reader<K>,
}

impl<C: Copy + Debug, K: FromC<C>> FromC<C> for Late<K> {
    #[inline(always)]
    unsafe fn from_c(raw: C, name: &'static str) -> Result<Self> {
        const { assert!(size_of::<C>() <= size_of::<u64>()) };
        let mut late = Self { raw: MaybeUninit::uninit(), name, reader: read::<C, K> };
        // SAFETY: it fits.
        unsafe { late.raw.as_mut_ptr().cast::<C>().write(raw) };
        Ok(late)
    }
}

impl<K> Late<K> {
    #[inline(always)]
    pub fn get(&self) -> Result<K> {
        // SAFETY: `raw` holds the type that the reader takes.
        unsafe { (self.reader)(self.raw.as_ptr().cast(), 0, self.name) }
    }
}
