//! Ranks and tags. A rank is checked against its communicator when it is used.

use std::ffi::c_int;

use super::FromC;
use crate::coll;
use crate::comm::Comm;
use crate::consts::{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_PROC_NULL, MPI_ROOT};
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Rank {
    value: i32,
    name: &'static str,
}

impl FromC<c_int> for Rank {
    #[inline(always)]
    unsafe fn from_c(value: c_int, name: &'static str) -> Result<Self> {
        Ok(Self { value, name })
    }
}

impl Rank {
    /// A member of a group of `size`.
    #[inline(always)]
    pub fn within(self, size: usize) -> Result<usize> {
        if (self.value as usize) < size { Ok(self.value as usize) } else { Err(self.outside(size)) }
    }

    #[cold]
    fn outside(self, size: usize) -> Error {
        error!(MPI_ERR_RANK, "{} = {}: the group has {size} ranks, from 0", self.name, self.value)
    }

    /// `None` for `MPI_PROC_NULL`.
    #[inline(always)]
    pub fn or_nobody(self, size: usize) -> Result<Option<usize>> {
        if self.value == MPI_PROC_NULL { Ok(None) } else { self.within(size).map(Some) }
    }

    /// The source of a receive, which may be `MPI_ANY_SOURCE`.
    #[inline(always)]
    pub fn as_source(self, comm: &Comm) -> Result<Option<i32>> {
        if self.value == MPI_ANY_SOURCE {
            return Ok(Some(self.value));
        }
        Ok(self.or_nobody(comm.peer_count())?.map(|_| self.value))
    }

    #[inline(always)]
    pub fn as_root(self, comm: &Comm) -> Result<coll::Root> {
        match self.value {
            MPI_ROOT if comm.team.inter => Ok(coll::Root::Me),
            MPI_PROC_NULL if comm.team.inter => Ok(coll::Root::Elsewhere),
            _ => match self.within(comm.peer_count()).map_err(|error| error.with_code(crate::consts::MPI_ERR_ROOT))? {
                root if root == comm.rank() && !comm.team.inter => Ok(coll::Root::Me),
                root => Ok(coll::Root::Peer(root)),
            },
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tag(pub i32);

impl FromC<c_int> for Tag {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        ensure!(raw >= 0, MPI_ERR_TAG, "a tag must not be negative");
        Ok(Self(raw))
    }
}

/// A tag or `MPI_ANY_TAG`.
#[derive(Clone, Copy)]
pub struct AnyTag(pub i32);

impl FromC<c_int> for AnyTag {
    #[inline(always)]
    unsafe fn from_c(raw: c_int, _: &'static str) -> Result<Self> {
        ensure!(raw >= 0 || raw == MPI_ANY_TAG, MPI_ERR_TAG, "a tag must not be negative");
        Ok(Self(raw))
    }
}

/// A row of `int ranges[][3]`: first, last and stride.
pub struct RankRange(pub [i32; 3]);

impl FromC<[c_int; 3]> for RankRange {
    unsafe fn from_c(raw: [c_int; 3], _: &'static str) -> Result<Self> {
        ensure!(raw[2] != 0, MPI_ERR_ARG, "a stride must not be zero");
        Ok(Self(raw))
    }
}

/// That array, which C declares without `const`.
pub struct RankRanges(pub super::Array<RankRange>);

impl FromC<*mut [c_int; 3]> for RankRanges {
    unsafe fn from_c(raw: *mut [c_int; 3], name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { FromC::from_c(raw.cast_const(), name) }.map(Self)
    }
}
