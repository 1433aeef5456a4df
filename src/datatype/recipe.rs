//! The arguments that a datatype was built from, kept for `MPI_Type_get_contents`.

use super::Datatype;
use crate::object::Obj;

pub struct Recipe {
    /// An `MPI_COMBINER_` constant.
    pub combiner: i32,
    /// Whether the call was a `_c` form.
    pub large: bool,
    /// In the order of the constructor's parameters.
    pub arguments: Vec<Argument>,
    pub datatypes: Vec<Obj<Datatype>>,
}

#[derive(Clone, Copy)]
pub enum Argument {
    /// An `int` in both forms.
    Int(i32),
    /// An `int`, or an `MPI_Count` in the `_c` form.
    Count(i64),
    /// An `MPI_Aint`, or an `MPI_Count` in the `_c` form.
    Address(isize),
}
