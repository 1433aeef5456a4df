//! The ABI's constants and predefined objects, generated from `mpi.h.in` and `ompi-compat/handles.txt`.
//!
//! The library is compiled once for each ABI, so no code may assume the value of a constant.

pub use generated::*;

use crate::object::Place;

pub struct Predefined {
    pub name: &'static str,
    pub c_type: &'static str,
    pub storage: Place,
    /// The Fortran handle, or -1 if it has none.
    pub fortran: i32,
}

#[expect(dead_code, reason = "the header has constants that only programs use")]
mod generated {
    use super::Predefined;
    use crate::object::Storage;

    include!(concat!(env!("OUT_DIR"), "/consts.rs"));
}
