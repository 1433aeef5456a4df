//! The kinds of parameter. Each converts and checks its arguments in one place.

mod attributes;
mod buffers;
mod c_types;
mod callbacks;
mod dynamic;
mod handles;
mod io;
mod numbers;
mod pointers;
mod ranks;
mod rma;
mod statuses;
mod text;
mod tool;

use std::fmt::Debug;

pub use attributes::*;
pub use buffers::*;
pub use c_types::*;
pub use callbacks::*;
pub use dynamic::*;
pub use handles::*;
pub use io::*;
pub use numbers::*;
pub use pointers::*;
pub use ranks::*;
pub use rma::*;
pub use statuses::*;
pub use text::*;
pub use tool::*;

use crate::error::Result;

/// A kind that C passes as a `C`.
pub trait FromC<C>: Sized {
    /// `name` is the parameter's, for kinds that report errors later.
    ///
    /// # Safety
    /// `raw` must be what the standard asks of this parameter: pointers are valid for as long as it says.
    unsafe fn from_c(raw: C, name: &'static str) -> Result<Self>;
}

/// A kind that C gets back as a `C`.
pub trait ToC<C> {
    fn to_c(self) -> Result<C>;
}

/// Converts one argument. An error names it and gives its value.
///
/// # Safety
/// As for [`FromC::from_c`].
#[inline(always)]
pub unsafe fn argument<C: Copy + Debug, K: FromC<C>>(raw: C, name: &'static str) -> Result<K> {
    #[cold]
    #[inline(never)]
    fn blame<C: Debug>(error: crate::error::Error, raw: C, name: &str) -> crate::error::Error {
        error.about(format_args!("{name} = {raw:?}"))
    }
    // SAFETY: by the contract.
    unsafe { K::from_c(raw, name) }.map_err(|error| blame(error, raw, name))
}

/// Not a parameter in C: it tells whether the `_c` form was called.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Int,
    Large,
}
