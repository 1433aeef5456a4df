//! Performance variables.

use std::rc::Rc;

use super::{index_of, load, nth, report, store};
use crate::api::datatype_lookup::named;
use crate::api::prelude::*;
use crate::tool::performance::{Reading, SESSIONS, Session, VARIABLES};

pub fn t_pvar_get_num(num_pvar: Out<usize>) -> Result<()> {
    num_pvar.set(VARIABLES.len())
}

pub fn t_pvar_get_index(name: Text, var_class: i32, pvar_index: Out<usize>) -> Result<()> {
    pvar_index.set(index_of(&VARIABLES, |variable| variable.name.as_bytes() == name.0 && variable.class == var_class)?)
}

pub fn t_pvar_get_info(
    pvar_index: i32,
    name: TextOut,
    name_len: InOut<usize>,
    verbosity: Out<i32>,
    var_class: Out<i32>,
    datatype: Out<Obj<Datatype>>,
    enumtype: Out<MPI_T_enum>,
    desc: TextOut,
    desc_len: InOut<usize>,
    bind: Out<i32>,
    readonly: Out<bool>,
    continuous: Out<bool>,
    atomic: Out<bool>,
) -> Result<()> {
    let variable = nth(&VARIABLES, pvar_index)?;
    report(variable.name, &name, &name_len)?;
    report(variable.description, &desc, &desc_len)?;
    verbosity.set_if_wanted(MPI_T_VERBOSITY_USER_BASIC)?;
    var_class.set_if_wanted(variable.class)?;
    datatype.set_if_wanted(named(&MPI_UNSIGNED_LONG_LONG))?;
    enumtype.set_if_wanted(Handle::new(0))?;
    bind.set_if_wanted(MPI_T_BIND_NO_OBJECT)?;
    readonly.set_if_wanted(variable.is_level())?;
    continuous.set_if_wanted(variable.is_level())?;
    atomic.set_if_wanted(!variable.is_level())
}

pub fn t_pvar_session_create(session: Out<MPI_T_pvar_session>) -> Result<()> {
    session.required()?.set(Handle::new(SESSIONS.insert(|_| Rc::new(Session::new()))))
}

pub fn t_pvar_session_free(session: InOut<MPI_T_pvar_session>) -> Result<()> {
    SESSIONS.remove(session.get()?.address())?;
    session.set(Handle::new(0))
}

pub fn t_pvar_handle_alloc(
    session: MPI_T_pvar_session,
    pvar_index: i32,
    _obj_handle: *mut c_void,
    handle: Out<MPI_T_pvar_handle>,
    count: Out<usize>,
) -> Result<()> {
    let (session, variable) = (SESSIONS.get(session.address())?, nth(&VARIABLES, pvar_index)?);
    count.set(1)?;
    handle.required()?.set(Handle::new(session.0.insert(|_| Rc::new(Reading::new(variable)))))
}

pub fn t_pvar_handle_free(session: MPI_T_pvar_session, handle: InOut<MPI_T_pvar_handle>) -> Result<()> {
    SESSIONS.get(session.address())?.0.remove(handle.get()?.address())?;
    handle.set(Handle::new(0))
}

fn reading(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result<Rc<Reading>> {
    SESSIONS.get(session.address())?.0.get(handle.address())
}

/// Changes one handle, or each one of the session that can be changed.
fn change(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, how: impl Fn(&Reading) -> Result<()>) -> Result<()> {
    if handle.address() != MPI_T_PVAR_ALL_HANDLES {
        return how(&*reading(session, handle)?);
    }
    SESSIONS.get(session.address())?.0.all().iter().filter(|it| !it.variable.is_level()).try_for_each(|it| how(it))
}

pub fn t_pvar_start(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result<()> {
    change(session, handle, |reading| reading.set_running(true))
}

pub fn t_pvar_stop(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result<()> {
    change(session, handle, |reading| reading.set_running(false))
}

pub fn t_pvar_reset(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle) -> Result<()> {
    change(session, handle, |reading| reading.write(0))
}

pub fn t_pvar_read(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: RecvBuf) -> Result<()> {
    store(buf, &mut [reading(session, handle)?.value()])
}

pub fn t_pvar_write(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: SendBuf) -> Result<()> {
    reading(session, handle)?.write(load(buf)?)
}

pub fn t_pvar_readreset(session: MPI_T_pvar_session, handle: MPI_T_pvar_handle, buf: RecvBuf) -> Result<()> {
    t_pvar_read(session, handle, buf)?;
    t_pvar_reset(session, handle)
}
