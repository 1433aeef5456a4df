//! Control variables, which are the MCA parameters.

use std::ffi::c_char;
use std::rc::Rc;

use super::{index_of, load, nth, report, store};
use crate::api::datatype_lookup::named;
use crate::api::prelude::*;
use crate::mca::{Value, params};
use crate::tool::catalog::Enumeration;
use crate::tool::{CONTROLS, Control};

/// The least room that a tool is asked to have for a text.
const TEXT_ROOM: usize = 256;

pub fn t_cvar_get_num(num_cvar: Out<usize>) -> Result<()> {
    num_cvar.set(params::ALL.len())
}

pub fn t_cvar_get_index(name: Text, cvar_index: Out<usize>) -> Result<()> {
    cvar_index.set(index_of(params::ALL, |param| param.name.as_bytes() == name.0)?)
}

pub fn t_cvar_get_info(
    cvar_index: i32,
    name: TextOut,
    name_len: InOut<usize>,
    verbosity: Out<i32>,
    datatype: Out<Obj<Datatype>>,
    enumtype: Out<MPI_T_enum>,
    desc: TextOut,
    desc_len: InOut<usize>,
    bind: Out<i32>,
    scope: Out<i32>,
) -> Result<()> {
    let param = nth(params::ALL, cvar_index)?;
    let (c_type, enumeration) = match (param.is_switch(), param.is_number()) {
        (true, _) => (&MPI_INT, Enumeration::BOOLEAN),
        (_, true) => (&MPI_UNSIGNED_LONG_LONG, 0),
        _ => (&MPI_CHAR, 0),
    };
    report(param.name, &name, &name_len)?;
    report(param.description, &desc, &desc_len)?;
    verbosity.set_if_wanted(MPI_T_VERBOSITY_USER_BASIC)?;
    datatype.set_if_wanted(named(c_type))?;
    enumtype.set_if_wanted(Handle::new(enumeration))?;
    bind.set_if_wanted(MPI_T_BIND_NO_OBJECT)?;
    scope.set_if_wanted(if params::are_frozen() { MPI_T_SCOPE_READONLY } else { MPI_T_SCOPE_ALL_EQ })
}

pub fn t_cvar_handle_alloc(
    cvar_index: i32,
    _obj_handle: *mut c_void,
    handle: Out<MPI_T_cvar_handle>,
    count: Out<usize>,
) -> Result<()> {
    let param = nth(params::ALL, cvar_index)?;
    let room = if param.is_number() { 1 } else { TEXT_ROOM.max(param.text().len() + 1) };
    count.set(room)?;
    handle.required()?.set(Handle::new(CONTROLS.insert(|_| Rc::new(Control(param, room)))))
}

pub fn t_cvar_handle_free(handle: InOut<MPI_T_cvar_handle>) -> Result<()> {
    CONTROLS.remove(handle.get()?.address())?;
    handle.set(Handle::new(0))
}

pub fn t_cvar_read(handle: MPI_T_cvar_handle, buf: RecvBuf) -> Result<()> {
    let Control(param, room) = *CONTROLS.get(handle.address())?;
    match param.value()? {
        Value::Number(number) if param.is_switch() => store(buf, &mut [i32::from(number != 0)]),
        Value::Number(number) => store(buf, &mut [number]),
        Value::Text(text) => store(buf, &mut text.bytes().take(room - 1).chain([0]).collect::<Vec<_>>()),
    }
}

pub fn t_cvar_write(handle: MPI_T_cvar_handle, buf: SendBuf) -> Result<()> {
    let Control(param, room) = *CONTROLS.get(handle.address())?;
    param.set(if param.is_switch() {
        Value::Number((load::<i32>(buf)? != 0).into())
    } else if param.is_number() {
        Value::Number(load(buf)?)
    } else {
        // SAFETY: the program vouches for a string.
        let Text(text) = unsafe { argument(buf.address() as *const c_char, "buf") }?;
        ensure!(text.len() < room, MPI_T_ERR_INVALID, "buf: the text is longer than the handle's count");
        Value::Text(String::from_utf8_lossy(&text).trim().into())
    })
}
