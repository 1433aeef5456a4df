//! The arguments that a datatype was built from, kept for `MPI_Type_get_contents`.

use smallvec::SmallVec;

use super::Datatype;
use crate::object::Obj;

pub struct Recipe {
    /// An `MPI_COMBINER_` constant.
    pub combiner: i32,
    /// Whether the call was a `_c` form.
    pub large: bool,
    /// In the order of the constructor's parameters.
    pub arguments: SmallVec<[Argument; 12]>,
    pub datatypes: SmallVec<[Obj<Datatype>; 1]>,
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

/// The arguments, in the three arrays of numbers that `MPI_Type_get_contents` fills.
#[derive(Default)]
pub struct Contents {
    pub integers: Vec<i32>,
    pub addresses: Vec<isize>,
    pub large_counts: Vec<i64>,
}

impl Recipe {
    pub fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        for &argument in &self.arguments {
            match (argument, self.large) {
                (Argument::Int(number), _) => contents.integers.push(number),
                (Argument::Count(count), false) => contents.integers.push(count as i32),
                (Argument::Address(address), false) => contents.addresses.push(address),
                (Argument::Count(count), true) => contents.large_counts.push(count),
                (Argument::Address(address), true) => contents.large_counts.push(address as i64),
            }
        }
        contents
    }
}
