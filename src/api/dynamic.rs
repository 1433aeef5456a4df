//! Dynamic processes.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

use super::prelude::*;
use crate::comm::dynamic;
use crate::comm::ports::Port;
use crate::instance;
use crate::rte::{self, Spawn};
use crate::sys::lock;

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn program(command: Text, argv: Argv, maxprocs: i32, info: Option<Obj<Info>>) -> Result<Spawn> {
    ensure!(maxprocs >= 0, MPI_ERR_ARG, "maxprocs = {maxprocs}: it must not be negative");
    Ok(Spawn {
        command: OsString::from_vec(command.0),
        arguments: argv.0.into_iter().map(|word| OsString::from_vec(word.0)).collect(),
        count: maxprocs as usize,
        info: info.iter().flat_map(|info| info.entries()).map(|(key, value)| (lossy(&key), lossy(&value))).collect(),
    })
}

fn spawn(
    comm: &Comm,
    root: Rank,
    intercomm: &Out<Option<Obj<Comm>>>,
    errcodes: &Out<i32>,
    programs: impl FnOnce() -> Result<Vec<Spawn>>,
) -> Result<()> {
    intercomm.set(None)?;
    let (children, counts) = comm.spawn(root_of(root, comm)?, programs);
    if !errcodes.is_null() {
        let code = |rank, started| if rank < started { MPI_SUCCESS } else { MPI_ERR_SPAWN };
        errcodes.fill(counts.into_iter().flat_map(|[wanted, started]| (0..wanted).map(move |it| code(it, started))))?;
    }
    intercomm.set(Some(children?))
}

fn root_of(root: Rank, comm: &Comm) -> Result<usize> {
    root.within(comm.size()).map_err(|error| error.with_code(MPI_ERR_ROOT))
}

pub fn comm_spawn(
    command: Late<Text>,
    argv: Late<Argv>,
    maxprocs: i32,
    info: Late<Option<Obj<Info>>>,
    root: Rank,
    comm: Obj<Comm>,
    intercomm: Out<Option<Obj<Comm>>>,
    array_of_errcodes: Out<i32>,
) -> Result<()> {
    let programs = || Ok(vec![program(command.get()?, argv.get()?, maxprocs, info.get()?)?]);
    spawn(&comm, root, &intercomm, &array_of_errcodes, programs)
}

pub fn comm_spawn_multiple(
    count: i32,
    array_of_commands: Texts,
    array_of_argv: Argvs,
    array_of_maxprocs: Array<i32>,
    array_of_info: Array<Option<Obj<Info>>>,
    root: Rank,
    comm: Obj<Comm>,
    intercomm: Out<Option<Obj<Comm>>>,
    array_of_errcodes: Out<i32>,
) -> Result<()> {
    spawn(&comm, root, &intercomm, &array_of_errcodes, || {
        ensure!(count > 0, MPI_ERR_ARG, "count = {count}: it must be positive");
        let nth = |at| {
            program(
                array_of_commands.0.at(at)?,
                array_of_argv.at(at)?,
                array_of_maxprocs.at(at)?,
                array_of_info.at(at)?,
            )
        };
        (0..count as usize).map(nth).collect()
    })
}

pub fn comm_get_parent(parent: Out<Option<Obj<Comm>>>) -> Result<()> {
    // However often it is asked for, the program frees it once.
    let comm = dynamic::parent();
    parent.set(comm.clone())?;
    comm.filter(|comm| comm.handles() > 1).map_or(Ok(()), |comm| comm.free_handle())
}

pub fn open_port(_info: Option<Obj<Info>>, port_name: TextOut) -> Result<()> {
    instance::require_running()?;
    port_name.set(Port::open()?.advertise()?, MPI_MAX_PORT_NAME as usize).map(drop)
}

pub fn close_port(port_name: Text) -> Result<()> {
    instance::require_running()?;
    Port::named(&port_name.0)?.close()
}

/// The `timeout` hint, in seconds.
fn timeout(info: Option<Obj<Info>>) -> Result<Option<Duration>> {
    let Some(text) = info.and_then(|info| info.get("timeout")).map(|text| lossy(&text)) else { return Ok(None) };
    let limit = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.map(Some).ok_or_else(|| error!(MPI_ERR_INFO_VALUE, "timeout = {text:?}: it takes a number of seconds"))
}

pub fn comm_accept(
    port_name: Late<Text>,
    info: Late<Option<Obj<Info>>>,
    root: Rank,
    comm: Obj<Comm>,
    newcomm: Out<Obj<Comm>>,
) -> Result<()> {
    let accept = || Port::named(&port_name.get()?.0)?.accept(timeout(info.get()?)?);
    newcomm.required()?.set(comm.meet_other_job(root_of(root, &comm)?, accept)?)
}

pub fn comm_connect(
    port_name: Late<Text>,
    info: Late<Option<Obj<Info>>>,
    root: Rank,
    comm: Obj<Comm>,
    newcomm: Out<Obj<Comm>>,
) -> Result<()> {
    let connect = || Port::named(&port_name.get()?.0)?.connect(timeout(info.get()?)?);
    newcomm.required()?.set(comm.meet_other_job(root_of(root, &comm)?, connect)?)
}

pub fn comm_join(fd: i32, intercomm: Out<Obj<Comm>>) -> Result<()> {
    instance::require_running()?;
    ensure!(fd >= 0, MPI_ERR_ARG, "fd = {fd}: it must be a connected socket");
    // SAFETY: the program keeps it open during the call, and a closed one only gives errors.
    intercomm.required()?.set(dynamic::join(unsafe { BorrowedFd::borrow_raw(fd) })?)
}

pub fn publish_name(service_name: Text, _info: Option<Obj<Info>>, port_name: Text) -> Result<()> {
    instance::require_running()?;
    lock::unlocked(|| rte::job().publish_name(&lossy(&service_name.0), &lossy(&port_name.0)))
}

pub fn unpublish_name(service_name: Text, _info: Option<Obj<Info>>, _port_name: Text) -> Result<()> {
    instance::require_running()?;
    lock::unlocked(|| rte::job().unpublish_name(&lossy(&service_name.0)))
}

pub fn lookup_name(service_name: Text, _info: Option<Obj<Info>>, port_name: TextOut) -> Result<()> {
    instance::require_running()?;
    let port = lock::unlocked(|| rte::job().lookup_name(&lossy(&service_name.0)))?;
    port_name.set(port, MPI_MAX_PORT_NAME as usize).map(drop)
}
