//! The values of attributes, which each language sets and reads in its own way.

use std::ffi::c_void;

use super::{FromC, Out, ToC};
use crate::attr::Value;
use crate::error::Result;

pub struct Attribute(pub Value);

impl FromC<*mut c_void> for Attribute {
    unsafe fn from_c(raw: *mut c_void, _: &'static str) -> Result<Self> {
        Ok(Self(Value::pointer(raw as usize)))
    }
}

/// In C, a `void *` that is really the address of a pointer.
pub struct AttributeOut(pub Out<Value>);

impl FromC<*mut c_void> for AttributeOut {
    unsafe fn from_c(raw: *mut c_void, name: &'static str) -> Result<Self> {
        // SAFETY: by the contract.
        unsafe { FromC::from_c(raw.cast::<*mut c_void>(), name) }.map(Self)
    }
}

impl ToC<*mut c_void> for Value {
    fn to_c(self) -> Result<*mut c_void> {
        Ok(self.c as *mut c_void)
    }
}
