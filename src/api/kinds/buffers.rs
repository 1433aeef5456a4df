//! The addresses of data.

use std::ffi::c_void;

use super::{Array, Committed, Count, Displacement, FromC, Late, MPI_Aint, MPI_Datatype};
use crate::buffer::Buffer;
use crate::coll::Blocks;
use crate::consts::{MPI_DATATYPE_NULL, MPI_IN_PLACE};
use crate::datatype::Typemap;
use crate::error::{Error, Result};
use crate::section::Section;

/// The program vouches for the memory that a call's counts and datatypes describe from here.
#[derive(Clone, Copy)]
pub struct Address<const WRITTEN: bool> {
    base: *mut u8,
    name: &'static str,
}

pub type SendBuf = Address<false>;
pub type RecvBuf = Address<true>;

impl FromC<*const c_void> for SendBuf {
    #[inline(always)]
    unsafe fn from_c(raw: *const c_void, name: &'static str) -> Result<Self> {
        Ok(Self { base: raw.cast_mut().cast(), name })
    }
}

impl FromC<*mut c_void> for RecvBuf {
    #[inline(always)]
    unsafe fn from_c(raw: *mut c_void, name: &'static str) -> Result<Self> {
        Ok(Self { base: raw.cast(), name })
    }
}

impl<const WRITTEN: bool> Address<WRITTEN> {
    #[inline(always)]
    pub fn address(self) -> usize {
        self.base as usize
    }

    #[inline(always)]
    pub fn is_in_place(self) -> bool {
        self.address() == MPI_IN_PLACE
    }

    /// `count` elements from here.
    #[inline(always)]
    pub fn of(self, count: Count, datatype: &Committed) -> Result<Buffer> {
        self.shifted(0, count, datatype)
    }

    #[inline(always)]
    fn shifted(self, bytes: isize, count: Count, datatype: &Committed) -> Result<Buffer> {
        if self.address() as isize <= MPI_IN_PLACE as isize {
            return Ok(self.special(bytes, count, datatype)?.into_registers());
        }
        // SAFETY: the program vouches for it.
        unsafe { Buffer::new(self.base.wrapping_offset(bytes), count.0, datatype) }
    }

    fn section(self) -> Option<Section> {
        // SAFETY: a descriptor lives until the call returns, and an `Address` no longer.
        unsafe { Section::marked_by(self.address()) }
    }

    /// A null address is `MPI_BOTTOM`, which needs a datatype of absolute addresses.
    #[cold]
    #[inline(never)]
    fn special(self, bytes: isize, count: Count, datatype: &Committed) -> Result<Buffer> {
        let has_data = count.0 > 0 && datatype.size() > 0;
        let absolute = datatype.map.true_bounds().0.wrapping_add(bytes).unsigned_abs() >= 4096;
        if has_data && (self.is_in_place() || self.base.is_null() && !absolute) {
            return Err(self.unusable());
        }
        // SAFETY: the program vouches for it.
        unsafe {
            match has_data.then(|| self.section()).flatten() {
                Some(section) => section.select(bytes, &datatype.map.contiguous(count.0)?, self.name),
                None => Buffer::new(self.base.wrapping_offset(bytes), count.0, datatype),
            }
        }
    }

    #[cold]
    fn unusable(self) -> Error {
        let value =
            if self.is_in_place() { "MPI_IN_PLACE: it is not allowed here" } else { "NULL: there is data to move" };
        error!(MPI_ERR_BUFFER, "{} = {value}", self.name)
    }

    /// Plain bytes, as for packed data.
    pub fn bytes(self, len: usize) -> Result<Buffer> {
        if self.address() <= MPI_IN_PLACE && len > 0 {
            return Err(self.unusable());
        }
        // SAFETY: the program vouches for it.
        unsafe {
            match self.section() {
                Some(section) => section.select(0, &Typemap::bytes(len), self.name),
                None => Ok(Buffer::bytes(self.base, len)),
            }
        }
    }

    /// Like [`Self::of`], for arguments that are not always wanted.
    #[inline(always)]
    pub fn late(self, count: &Late<Count>, datatype: &Late<Committed>) -> Result<Buffer> {
        self.of(count.get()?, &datatype.get()?)
    }

    /// `None` for `MPI_IN_PLACE`, which only an intracommunicator allows.
    #[inline(always)]
    pub fn unless_in_place<T>(self, inter: bool, describe: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        match self.is_in_place() {
            true if inter => Err(self.unusable()),
            true => Ok(None),
            false => describe(self).map(Some),
        }
    }

    /// `blocks` consecutive blocks of `count` elements.
    #[inline(always)]
    pub fn even(self, blocks: usize, count: Count, datatype: &Committed) -> Result<Blocks> {
        let whole = self.of(Count(count.0.saturating_mul(blocks)), datatype)?;
        Ok(Blocks::Even { whole, each: count.0.wrapping_mul(datatype.size()) })
    }

    /// The blocks of a `v` call, whose displacements count elements.
    pub fn varying(
        self,
        blocks: usize,
        counts: &Array<Count>,
        displacements: &Array<Displacement>,
        datatype: &Committed,
    ) -> Result<Blocks> {
        let block = |index| self.shifted(datatype.map.scaled(displacements.at(index)?.0)?, counts.at(index)?, datatype);
        (0..blocks).map(block).collect::<Result<_>>().map(Blocks::Listed)
    }

    /// The blocks of a `w` call, whose displacements count bytes. An empty block needs no datatype.
    pub fn mixed(
        self,
        blocks: usize,
        counts: &Array<Count>,
        displacement: impl Fn(usize) -> Result<MPI_Aint>,
        datatypes: &Array<Committed>,
    ) -> Result<Blocks> {
        let block = |index| match counts.at(index)? {
            Count(0) => Ok(Buffer::EMPTY),
            count => self.shifted(displacement(index)?, count, &datatypes.at(index)?),
        };
        (0..blocks).map(block).collect::<Result<_>>().map(Blocks::Listed)
    }
}

/// A `void *` parameter that is really the address of a pointer, to be set.
pub struct PointerOut(pub super::Out<*mut c_void>);

impl FromC<*mut c_void> for PointerOut {
    unsafe fn from_c(raw: *mut c_void, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { FromC::from_c(raw.cast::<*mut c_void>(), name) }.map(Self)
    }
}

impl PointerOut {
    pub fn set(&self, address: usize) -> Result<()> {
        self.0.set(address as *mut c_void)
    }
}

/// The datatype of a send or a receive. As in MPICH, it may be null if the count is zero.
pub struct MessageType {
    datatype: Option<Committed>,
    name: &'static str,
}

impl FromC<MPI_Datatype> for MessageType {
    #[inline(always)]
    unsafe fn from_c(raw: MPI_Datatype, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        let datatype = (raw.address() != MPI_DATATYPE_NULL.address()).then(|| unsafe { Committed::from_c(raw, name) });
        Ok(Self { datatype: datatype.transpose()?, name })
    }
}

impl<const WRITTEN: bool> Address<WRITTEN> {
    #[inline(always)]
    pub fn message(self, count: Count, MessageType { datatype, name }: &MessageType) -> Result<Buffer> {
        match datatype {
            Some(datatype) => self.of(count, datatype),
            None if count.0 == 0 => Ok(Buffer::EMPTY),
            None => Err(error!(MPI_ERR_TYPE, "{name} = MPI_DATATYPE_NULL: there is data to move")),
        }
    }
}
