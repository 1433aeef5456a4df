//! Sessions, their process sets, and the communicators that are made from groups alone.

use super::prelude::*;
use super::{buffered, errors};
use crate::errhandler::{Errhandler, HandlerSlot};
use crate::session::{ProcessSet, Session};
use crate::{engine, rte};

pub fn session_init(info: Option<Obj<Info>>, errhandler: Obj<Errhandler>, session: Out<Obj<Session>>) -> Result<()> {
    let handler = HandlerSlot::new::<Session>(errhandler)?;
    session.required()?.set(Session::start(info.as_deref().unwrap_or(&Info::default()), handler)?)
}

pub fn session_finalize(session: Freed<Session>) -> Result<()> {
    let ended = session.live()?;
    session.release().map(|()| ended.end())
}

pub fn session_get_info(session: Obj<Session>, info_used: Out<Obj<Info>>) -> Result<()> {
    info_used.set(Obj::new(session.hints.clone()))
}

/// Open MPI's addition. The thread level stays as it is.
pub fn session_set_info(session: Obj<Session>, info: Obj<Info>) -> Result<()> {
    session.hints.accept_memory_assertion(&info);
    Ok(())
}

pub fn session_get_num_psets(_session: Obj<Session>, _info: Option<Obj<Info>>, npset_names: Out<usize>) -> Result<()> {
    npset_names.set(ProcessSet::ALL.len())
}

pub fn session_get_nth_pset(
    _session: Obj<Session>,
    _info: Option<Obj<Info>>,
    n: usize,
    pset_len: InOut<usize>,
    pset_name: TextOut,
) -> Result<()> {
    let count = ProcessSet::ALL.len();
    ensure!(n < count, MPI_ERR_ARG, "n = {n}: there are {count} process sets");
    pset_name.set_measured(ProcessSet::ALL[n].0, &pset_len)
}

pub fn session_get_pset_info(_session: Obj<Session>, pset_name: Text, info: Out<Obj<Info>>) -> Result<()> {
    let size = ProcessSet::named(&pset_name.0)?.size().to_string();
    info.set(Obj::new(Info::of([("mpi_size", size.as_str())])))
}

pub fn group_from_session_pset(session: Obj<Session>, pset_name: Text, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(session.group(ProcessSet::named(&pset_name.0)?))
}

/// The two constructors. `make` is not called for an empty group.
fn from_nothing(
    group: Obj<Group>,
    stringtag: &Text,
    info: Option<Obj<Info>>,
    errhandler: Obj<Errhandler>,
    make: impl FnOnce(Obj<Group>, HandlerSlot) -> Result<Obj<Comm>>,
) -> Result<Option<Obj<Comm>>> {
    let handler = HandlerSlot::new::<Comm>(errhandler)?;
    let len = stringtag.0.len();
    ensure!(len <= MPI_MAX_STRINGTAG_LEN as usize, MPI_ERR_ARG, "stringtag: {len} bytes pass MPI_MAX_STRINGTAG_LEN");
    if group.size() == 0 {
        return Ok(None);
    }
    ensure!(crate::instance::is_running(), MPI_ERR_GROUP, "the group's session has been finalized");
    ensure!(group.contains(rte::job().me), MPI_ERR_GROUP, "the group must include the calling process");
    make(group, handler).inspect(|comm| comm.accept_hints(info.as_deref())).map(Some)
}

pub fn comm_create_from_group(
    group: Obj<Group>,
    stringtag: Text,
    info: Option<Obj<Info>>,
    errhandler: Obj<Errhandler>,
    newcomm: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    let make = |group, handler| Comm::from_group(group, &stringtag.0, handler);
    newcomm.required()?.set(from_nothing(group, &stringtag, info, errhandler, make)?)
}

pub fn intercomm_create_from_groups(
    local_group: Obj<Group>,
    local_leader: Rank,
    remote_group: Late<Obj<Group>>,
    remote_leader: Rank,
    stringtag: Text,
    info: Option<Obj<Info>>,
    errhandler: Obj<Errhandler>,
    newintercomm: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    if remote_group.get().is_ok_and(|remote| remote.size() == 0) {
        return newintercomm.set(None);
    }
    let other_leader = || {
        let remote = remote_group.get()?;
        let leader = remote.proc(remote_leader.within(remote.size())?);
        ensure!(!local_group.contains(leader), MPI_ERR_GROUP, "remote_leader: it is in the local group too");
        Ok(leader)
    };
    let make = |group: Obj<Group>, handler| {
        let leader = local_leader.within(group.size())?;
        Comm::between_groups(group, leader, other_leader, &stringtag.0, handler)
    };
    newintercomm.required()?.set(from_nothing(local_group.clone(), &stringtag, info, errhandler, make)?)
}

pub fn session_create_errhandler(
    function: Callback<MPI_Session_errhandler_function>,
    errhandler: Out<Obj<Errhandler>>,
) -> Result<()> {
    errhandler.set(errors::user_handler::<Session>(function))
}

pub fn session_set_errhandler(session: Obj<Session>, errhandler: Obj<Errhandler>) -> Result<()> {
    session.handler.set::<Session>(errhandler)
}

pub fn session_get_errhandler(session: Obj<Session>, errhandler: Out<Obj<Errhandler>>) -> Result<()> {
    errhandler.set(session.handler.get())
}

pub fn session_call_errhandler(session: Obj<Session>, errorcode: i32) -> Result<()> {
    errors::call_handler("MPI_Session_call_errhandler", &session.handler, session.address(), errorcode)
}

pub fn session_attach_buffer(session: Obj<Session>, buffer: *mut c_void, size: Late<Count>) -> Result<()> {
    buffered::attach(&session.instance.buffer, buffer, &size)
}

pub fn session_detach_buffer(session: Obj<Session>, buffer_addr: PointerOut, size: Out<Size>) -> Result<()> {
    buffered::detach(&session.instance.buffer, &buffer_addr, &size)
}

pub fn session_flush_buffer(session: Obj<Session>) -> Result<()> {
    engine::block_on(session.instance.buffer.flushed());
    Ok(())
}

pub fn session_iflush_buffer(session: Obj<Session>, request: Out<Obj<Request>>) -> Result<()> {
    request.set(buffered::start_flush(&session.instance.buffer, Some(session.any().clone())))
}
