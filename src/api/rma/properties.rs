//! What a window has besides memory: its group, name, hints, attributes and error handler.

use crate::api::attributes::{create_keyval, free_keyval, report};
use crate::api::communicators::report_name;
use crate::api::errors::{call_handler, user_handler};
use crate::api::handles::{from_integer, to_integer};
use crate::api::prelude::*;
use crate::attr::{self, Value};
use crate::errhandler::Errhandler;
use crate::rma::Win;

pub fn win_get_group(win: Obj<Win>, group: Out<Obj<Group>>) -> Result<()> {
    group.set(win.team.group.clone())
}

pub fn win_set_name(win: Obj<Win>, win_name: Text) -> Result<()> {
    win.name.replace(win_name.truncated(MPI_MAX_OBJECT_NAME));
    Ok(())
}

pub fn win_get_name(win: Option<Obj<Win>>, win_name: TextOut, resultlen: Out<usize>) -> Result<()> {
    report_name::<Win>(win.map(|win| win.name.borrow().clone()), &win_name, &resultlen)
}

pub fn win_set_info(win: Obj<Win>, info: Option<Obj<Info>>) -> Result<()> {
    info.inspect(|info| win.hints.update(info));
    Ok(())
}

pub fn win_get_info(win: Obj<Win>, info_used: Out<Obj<Info>>) -> Result<()> {
    info_used.set(Obj::new(win.hints.report()))
}

pub fn win_create_keyval(
    win_copy_attr_fn: Option<Callback<MPI_Win_copy_attr_function>>,
    win_delete_attr_fn: Option<Callback<MPI_Win_delete_attr_function>>,
    win_keyval: Out<i32>,
    extra_state: *mut c_void,
) -> Result<()> {
    create_keyval::<Win>(win_copy_attr_fn, win_delete_attr_fn, &win_keyval, extra_state)
}

pub fn win_free_keyval(win_keyval: InOut<i32>) -> Result<()> {
    free_keyval::<Win>(&win_keyval)
}

pub fn win_set_attr(win: Obj<Win>, win_keyval: i32, attribute_val: Attribute) -> Result<()> {
    attr::set(&win, win_keyval, attribute_val.0)
}

pub fn win_get_attr(win: Obj<Win>, win_keyval: i32, attribute_val: AttributeOut, flag: Out<bool>) -> Result<()> {
    let found = match win_keyval {
        MPI_WIN_BASE => Some(Value::pointer(win.facts.base)),
        MPI_WIN_SIZE => Some(Value::at(&win.facts.size, win.facts.size)),
        MPI_WIN_DISP_UNIT => Some(Value::at(&win.facts.unit, win.facts.unit)),
        MPI_WIN_CREATE_FLAVOR => Some(Value::at(&win.facts.flavor, win.facts.flavor)),
        MPI_WIN_MODEL => Some(Value::at(&win.facts.model, win.facts.model)),
        _ => attr::get(&win, win_keyval)?,
    };
    report(found, &attribute_val, &flag)
}

pub fn win_delete_attr(win: Obj<Win>, win_keyval: i32) -> Result<()> {
    attr::delete(&win, win_keyval)
}

pub fn win_create_errhandler(
    win_errhandler_fn: Callback<MPI_Win_errhandler_function>,
    errhandler: Out<Obj<Errhandler>>,
) -> Result<()> {
    errhandler.set(user_handler::<Win>(win_errhandler_fn))
}

pub fn win_set_errhandler(win: Obj<Win>, errhandler: Obj<Errhandler>) -> Result<()> {
    win.handler.set::<Win>(errhandler)
}

pub fn win_get_errhandler(win: Obj<Win>, errhandler: Out<Obj<Errhandler>>) -> Result<()> {
    errhandler.set(win.handler.get())
}

pub fn win_call_errhandler(win: Obj<Win>, errorcode: i32) -> Result<()> {
    call_handler("MPI_Win_call_errhandler", &win.handler, win.address(), errorcode)
}

#[doc(alias = "MPI_Win_toint")]
pub fn win_c2f(win: MPI_Win) -> MPI_Fint {
    to_integer(win)
}

#[doc(alias = "MPI_Win_fromint")]
pub fn win_f2c(win: MPI_Fint) -> MPI_Win {
    from_integer(win)
}
