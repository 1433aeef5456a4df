//! The predefined attribute callbacks, which `libmpi.ld.in` names for each class of object, and a hook for C++.

use std::ffi::{c_int, c_void};

use crate::api::kinds::{MPI_Op, Operator};
use crate::consts::MPI_SUCCESS;
use crate::datatype::Datatype;
use crate::object::Obj;
use crate::op::Op;
use crate::sys::lock;

type Opaque = *mut c_void;

#[unsafe(export_name = "OMPI_C_MPI_NULL_COPY_FN")]
extern "C" fn null_copy(_: Opaque, _: c_int, _: Opaque, _: Opaque, _: Opaque, flag: &mut c_int) -> c_int {
    *flag = 0;
    MPI_SUCCESS
}

#[unsafe(export_name = "OMPI_C_MPI_DUP_FN")]
extern "C" fn dup(_: Opaque, _: c_int, _: Opaque, value: Opaque, copy: &mut Opaque, flag: &mut c_int) -> c_int {
    (*copy, *flag) = (value, 1);
    MPI_SUCCESS
}

#[unsafe(export_name = "OMPI_C_MPI_NULL_DELETE_FN")]
extern "C" fn null_delete(_: Opaque, _: c_int, _: Opaque, _: Opaque) -> c_int {
    MPI_SUCCESS
}

type Intercept = unsafe extern "C" fn(*const u8, *mut u8, c_int, usize, Opaque);

/// For `libmpi_cxx`: from now on a user's operation calls `intercept`, with `function` as the last argument.
#[unsafe(no_mangle)]
unsafe extern "C" fn oxmpi_op_intercept(op: MPI_Op, intercept: Intercept, function: Opaque) {
    let _guard = lock::enter();
    // SAFETY: the program vouches for the handle.
    let op = unsafe { Obj::<Op>::from_handle(op.address()) };
    if let Some(Op::User { function: current, .. }) = op.as_deref() {
        let reduce = move |input, inout, len, datatype: &Obj<Datatype>| {
            let handle = datatype.address();
            // SAFETY: both arrays have `len` elements.
            lock::unlocked(|| unsafe { intercept(input, inout, len, handle, function) });
        };
        current.replace(Operator::in_pieces(c_int::MAX as usize, reduce).0);
    }
}
