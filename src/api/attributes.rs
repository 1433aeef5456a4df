//! Attributes of communicators and datatypes.

use std::cell::OnceCell;

use super::prelude::*;
use crate::attr::Value;
use crate::errhandler::codes;
use crate::sys::lock::Guarded;
use crate::{attr, rte};

/// A null function does nothing, as the predefined `NULL` ones do.
pub(super) fn create_keyval<T: Object>(
    copy: Option<Callback<impl Function<Pointer = CopyAttribute> + 'static>>,
    delete: Option<Callback<impl Function<Pointer = DeleteAttribute> + 'static>>,
    keyval: &Out<i32>,
    state: *mut c_void,
) -> Result<()> {
    let copy = move |handle, mut key, value: Value| {
        let Some(copy) = &copy else { return Ok(None) };
        let (mut handle, mut state, mut given) = (copy.handle::<T>(handle), state, value.fortran);
        let (mut result, mut wanted) = (0, 0);
        // SAFETY: these are the arguments that the standard gives it.
        let code = unsafe {
            match copy.1 {
                Language::C => copy.invoke(|copy| copy(handle, key, state, value.c, &mut result, &mut wanted)),
                _ => copy.invoke_fortran(references![handle, key, state, given, result, wanted]),
            }
        };
        Error::from_callback(code, "copy")?;
        // A plain copy reads in every language as the original does.
        Ok((wanted != 0).then(|| match copy.1 {
            Language::C if result != value.c => Value::pointer(result),
            Language::Fortran if result as isize != value.fortran => Value::integer(result as isize),
            Language::OldFortran if result as i32 != value.fortran as i32 => Value::integer(result as i32),
            _ => value,
        }))
    };
    let delete = move |handle, mut key, value: &Value| {
        let Some(delete) = &delete else { return Ok(()) };
        let (mut handle, mut state, mut given) = (delete.handle::<T>(handle), state, value.fortran);
        // SAFETY: as above.
        let code = unsafe {
            match delete.1 {
                Language::C => delete.invoke(|delete| delete(handle, key, value.c, state)),
                _ => delete.invoke_fortran(references![handle, key, given, state]),
            }
        };
        Error::from_callback(code, "delete")
    };
    keyval.required()?.set(attr::create_keyval::<T>(Box::new(copy), Box::new(delete))?)
}

pub(super) fn free_keyval<T: Object>(keyval: &InOut<i32>) -> Result<()> {
    attr::free_keyval::<T>(keyval.get()?)?;
    keyval.set(MPI_KEYVAL_INVALID)
}

pub(super) fn report(found: Option<Value>, value: &AttributeOut, flag: &Out<bool>) -> Result<()> {
    flag.set(found.is_some())?;
    found.map_or(Ok(()), |found| value.0.set(found))
}

/// What a predefined key gives, on any communicator.
fn predefined(key: i32) -> Option<Value> {
    static VALUES: Guarded<OnceCell<[(i32, i32); 6]>> = Guarded::new(OnceCell::new());
    let values = VALUES.get_or_init(|| {
        let job = rte::job();
        [
            (MPI_TAG_UB, i32::MAX),
            (MPI_HOST, MPI_PROC_NULL),
            (MPI_IO, MPI_ANY_SOURCE),
            (MPI_WTIME_IS_GLOBAL, 0),
            (MPI_APPNUM, job.program as i32),
            (MPI_UNIVERSE_SIZE, job.universe as i32),
        ]
    });
    let fixed = values.iter().find(|(name, _)| *name == key).map(|(_, value)| Value::at(value, *value));
    fixed.or((key == MPI_LASTUSEDCODE).then(|| Value::at(codes::LAST_USED.as_ptr(), codes::LAST_USED.get())))
}

#[doc(alias = "MPI_Keyval_create")]
pub fn comm_create_keyval(
    comm_copy_attr_fn: Option<Callback<MPI_Comm_copy_attr_function>>,
    comm_delete_attr_fn: Option<Callback<MPI_Comm_delete_attr_function>>,
    comm_keyval: Out<i32>,
    extra_state: *mut c_void,
) -> Result<()> {
    create_keyval::<Comm>(comm_copy_attr_fn, comm_delete_attr_fn, &comm_keyval, extra_state)
}

#[doc(alias = "MPI_Keyval_free")]
pub fn comm_free_keyval(comm_keyval: InOut<i32>) -> Result<()> {
    free_keyval::<Comm>(&comm_keyval)
}

#[doc(alias = "MPI_Attr_put")]
pub fn comm_set_attr(comm: Obj<Comm>, comm_keyval: i32, attribute_val: Attribute) -> Result<()> {
    attr::set(&comm, comm_keyval, attribute_val.0)
}

#[doc(alias = "MPI_Attr_get")]
pub fn comm_get_attr(comm: Obj<Comm>, comm_keyval: i32, attribute_val: AttributeOut, flag: Out<bool>) -> Result<()> {
    let found = match predefined(comm_keyval) {
        None if comm_keyval != MPI_FT => attr::get(&comm, comm_keyval)?,
        found => found,
    };
    report(found, &attribute_val, &flag)
}

#[doc(alias = "MPI_Attr_delete")]
pub fn comm_delete_attr(comm: Obj<Comm>, comm_keyval: i32) -> Result<()> {
    attr::delete(&comm, comm_keyval)
}

pub fn type_create_keyval(
    type_copy_attr_fn: Option<Callback<MPI_Type_copy_attr_function>>,
    type_delete_attr_fn: Option<Callback<MPI_Type_delete_attr_function>>,
    type_keyval: Out<i32>,
    extra_state: *mut c_void,
) -> Result<()> {
    create_keyval::<Datatype>(type_copy_attr_fn, type_delete_attr_fn, &type_keyval, extra_state)
}

pub fn type_free_keyval(type_keyval: InOut<i32>) -> Result<()> {
    free_keyval::<Datatype>(&type_keyval)
}

pub fn type_set_attr(datatype: Obj<Datatype>, type_keyval: i32, attribute_val: Attribute) -> Result<()> {
    attr::set(&datatype, type_keyval, attribute_val.0)
}

pub fn type_get_attr(
    datatype: Obj<Datatype>,
    type_keyval: i32,
    attribute_val: AttributeOut,
    flag: Out<bool>,
) -> Result<()> {
    report(attr::get(&datatype, type_keyval)?, &attribute_val, &flag)
}

pub fn type_delete_attr(datatype: Obj<Datatype>, type_keyval: i32) -> Result<()> {
    attr::delete(&datatype, type_keyval)
}
