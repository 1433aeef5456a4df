//! Reduction operations.

mod builtin;
mod numbers;
mod reducer;
mod vector;

use std::cell::RefCell;
use std::rc::Rc;

pub use builtin::Builtin;
pub use reducer::Reducer;
pub use vector::Kernel;

use crate::consts::*;
use crate::datatype::Datatype;
use crate::object::{Obj, class};

/// Sets `inout = input op inout` on `count` elements of the datatype, whose origins the pointers are.
pub type UserFunction = Rc<dyn Fn(*const u8, *mut u8, usize, &Obj<Datatype>)>;

pub enum Op {
    Builtin(Builtin),
    /// Only the C++ bindings change the function, just after they make the operation.
    User {
        function: RefCell<UserFunction>,
        commutative: bool,
    },
}

class!(Op, "operation", MPI_Op, MPI_OP_NULL, MPI_ERR_OP);

pub fn install_predefined() {
    use Builtin::*;
    for (storage, builtin) in [
        (&MPI_MAX, Max),
        (&MPI_MIN, Min),
        (&MPI_SUM, Sum),
        (&MPI_PROD, Prod),
        (&MPI_LAND, Land),
        (&MPI_LOR, Lor),
        (&MPI_LXOR, Lxor),
        (&MPI_BAND, Band),
        (&MPI_BOR, Bor),
        (&MPI_BXOR, Bxor),
        (&MPI_MAXLOC, Maxloc),
        (&MPI_MINLOC, Minloc),
        (&MPI_REPLACE, Replace),
        (&MPI_NO_OP, NoOp),
    ] {
        storage.place().install(Op::Builtin(builtin));
    }
}
