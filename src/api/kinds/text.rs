//! Strings, which are bytes in whatever encoding the program uses.

use std::ffi::{CStr, c_char};

use super::{Array, FromC, InOut, ToC};
use crate::error::Result;

pub struct Text(pub Vec<u8>);

impl FromC<*const c_char> for Text {
    unsafe fn from_c(raw: *const c_char, _: &'static str) -> Result<Self> {
        ensure!(!raw.is_null(), MPI_ERR_ARG, "a string is needed");
        // SAFETY: by the contract.
        Ok(Self(unsafe { CStr::from_ptr(raw) }.to_bytes().to_vec()))
    }
}

impl Text {
    /// As much as fits in an array of `room` with its terminator.
    pub fn truncated(mut self, room: i32) -> Vec<u8> {
        self.0.truncate(room as usize - 1);
        self.0
    }
}

pub struct TextOut {
    start: *mut u8,
    name: &'static str,
}

impl FromC<*mut c_char> for TextOut {
    unsafe fn from_c(raw: *mut c_char, name: &'static str) -> Result<Self> {
        Ok(Self { start: raw.cast(), name })
    }
}

impl TextOut {
    /// Writes as much as fits in `room` bytes with a terminator, and returns how much that was.
    pub fn set(&self, text: impl AsRef<[u8]>, room: usize) -> Result<usize> {
        let Some(longest) = room.checked_sub(1) else { return Ok(0) };
        ensure!(!self.start.is_null(), MPI_ERR_ARG, "{} = NULL: it must point somewhere", self.name);
        let len = text.as_ref().len().min(longest);
        // SAFETY: the program vouches for `room` bytes.
        unsafe {
            self.start.copy_from(text.as_ref().as_ptr(), len);
            self.start.add(len).write(0);
        }
        Ok(len)
    }

    /// The convention in which `len` comes in as the room, and goes out as the room that all of it needs.
    pub fn set_measured(&self, text: impl AsRef<[u8]>, len: &InOut<usize>) -> Result<()> {
        self.set(&text, len.get()?)?;
        len.set(text.as_ref().len() + 1)
    }

    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }
}

/// `argv`, which `MPI_Init` may change but has no need to.
pub enum Arguments {}

impl ToC<*mut *mut c_char> for Arguments {
    fn to_c(self) -> Result<*mut *mut c_char> {
        match self {}
    }
}

/// An array of strings, which C declares without `const`.
pub struct Texts(pub Array<Text>);

impl FromC<*mut *mut c_char> for Texts {
    unsafe fn from_c(raw: *mut *mut c_char, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { FromC::from_c(raw.cast_const().cast::<*const c_char>(), name) }.map(Self)
    }
}
