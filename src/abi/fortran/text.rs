//! Strings, which have a length and are padded with blanks.

use std::ffi::{CStr, c_char, c_int};
use std::{fmt, slice};

use super::addresses::{ARGV_NULL, ARGVS_NULL};
use crate::api::kinds::{Argv, Argvs, Array, FromC, Text, Texts, argument};
use crate::consts::MPI_MAX_PORT_NAME;
use crate::error::Result;

/// In these parameters leading blanks count.
const VERBATIM: [&str; 4] = ["comm_name", "type_name", "win_name", "string"];

/// A string that Fortran gave. It is passed by reference, to fit in a `Late`.
pub struct Characters {
    start: *const u8,
    len: usize,
}

impl Characters {
    /// # Safety
    /// There must be `len` bytes, for as long as it lives.
    pub unsafe fn new(start: *const u8, len: c_int) -> Self {
        Self { start, len: len.max(0) as usize }
    }

    /// Without its padding. A null ends it too, because programs append one for C's sake.
    fn trimmed(&self) -> &[u8] {
        // SAFETY: by the contract of `new`.
        let all = if self.len == 0 { &[] } else { unsafe { slice::from_raw_parts(self.start, self.len) } };
        let text = CStr::from_bytes_until_nul(all).map_or(all, CStr::to_bytes);
        &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
    }
}

impl fmt::Debug for Characters {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "'{}'", self.trimmed().escape_ascii())
    }
}

impl FromC<&Characters> for Text {
    unsafe fn from_c(raw: &Characters, name: &'static str) -> Result<Self> {
        let is_padding = |&byte: &u8| byte == b' ' && !VERBATIM.contains(&name);
        Ok(Self(raw.trimmed().iter().copied().skip_while(is_padding).collect()))
    }
}

/// An array of strings with that many rows. Only a root's is read.
#[derive(Debug)]
pub struct Words {
    pub start: *const u8,
    pub len: c_int,
    pub rows: c_int,
}

impl Words {
    unsafe fn at(&self, index: usize, name: &'static str) -> Result<Text> {
        // SAFETY: the program vouches for the array, and the caller for the index.
        unsafe { argument(&Characters::new(self.start.add(index * self.len as usize), self.len), name) }
    }

    /// A row ends at a blank string.
    unsafe fn row(&self, row: usize, name: &'static str) -> Result<Argv> {
        let given = ![ARGV_NULL.address(), ARGVS_NULL.address()].contains(&(self.start as usize));
        // SAFETY: as above.
        let words = (row..).step_by(self.rows as usize).take_while(|_| given).map(|at| unsafe { self.at(at, name) });
        words.take_while(|word| !word.as_ref().is_ok_and(|word| word.0.is_empty())).collect::<Result<_>>().map(Argv)
    }
}

impl FromC<&Words> for Argv {
    unsafe fn from_c(raw: &Words, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { raw.row(0, name) }
    }
}

macro_rules! lists {
    ($($kind:ty: $method:ident),*) => {$(
        impl FromC<&Words> for $kind {
            unsafe fn from_c(raw: &Words, name: &'static str) -> Result<Self> {
                let start = std::ptr::from_ref(raw).cast();
                // SAFETY: the entry point keeps `raw` until the call returns.
                Ok(Self(unsafe { Array::read_by(|raw, at, name| (*raw.cast::<Words>()).$method(at, name), start, name) }))
            }
        }
    )*};
}

lists!(Texts: at, Argvs: row);

/// Room for a C string. If one is written there, it goes to Fortran's variable when this is dropped.
pub struct Padded {
    start: *mut u8,
    len: usize,
    room: Vec<u8>,
}

impl Padded {
    /// # Safety
    /// As for [`Characters::new`].
    pub unsafe fn new(start: *mut u8, len: c_int) -> Self {
        let len = len.max(0) as usize;
        // The variable may be shorter than the standard asks, and a port's name is the longest that it asks.
        Self { start, len, room: vec![b' '; len.max(MPI_MAX_PORT_NAME as usize) + 1] }
    }

    pub fn room(&mut self) -> *mut c_char {
        self.room.as_mut_ptr().cast()
    }
}

impl Drop for Padded {
    fn drop(&mut self) {
        if let Some(terminator) = self.room.iter_mut().find(|byte| **byte == 0) {
            *terminator = b' ';
            // SAFETY: by the contract of `new`.
            unsafe { self.start.copy_from(self.room.as_ptr(), self.len) };
        }
    }
}
