//! Datatypes. Each has a [`Layout`] (where its bytes lie), a [`Signature`] (what they mean) and bounds.
//!
//! All three are worked out when the type is built, and none refers to another datatype object, so
//! a type can be freed at any time without harm to those built from it.

mod basic;
mod build;
mod copier;
mod lanes;
mod layout;
mod recipe;
mod signature;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};

pub use basic::{Basic, Family, Number, Scalar, install_predefined};
pub use build::{Block, Typemap, block_length};
pub use layout::{Layout, Runs, Visitor};
pub use recipe::{Argument, Contents, Recipe};
pub use signature::Signature;

use crate::object::{Obj, class};

pub struct Datatype {
    pub map: Typemap,
    /// The call that built it; `None` for a named type.
    pub recipe: Option<Box<Recipe>>,
    pub committed: Cell<bool>,
    pub name: RefCell<Vec<u8>>,
}

class!(Datatype, "datatype", MPI_Datatype, MPI_DATATYPE_NULL, MPI_ERR_TYPE);

impl Datatype {
    pub fn derived(map: Typemap, recipe: Box<Recipe>) -> Obj<Self> {
        Obj::new(Self { map, recipe: Some(recipe), committed: Cell::new(false), name: RefCell::default() })
    }

    /// The bytes of data in one element.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.map.size()
    }

    #[inline(always)]
    pub fn extent(&self) -> isize {
        self.map.extent()
    }

    /// For messages.
    pub fn describe(&self) -> String {
        let name = self.name.borrow();
        if name.is_empty() { "a derived datatype".into() } else { String::from_utf8_lossy(&name).into() }
    }
}
