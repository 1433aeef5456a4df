//! Communicators between jobs. Spawning and joining are both an accept and a connect at a [`Port`].

use std::cell::RefCell;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, poll};

use super::bridge::Hotline;
use super::ports::Port;
use super::{Comm, context, farewell};
use crate::coll::Team;
use crate::consts::MPI_MAX_PORT_NAME;
use crate::engine::Context;
use crate::errhandler::HandlerSlot;
use crate::error::Result;
use crate::group::Group;
use crate::object::Obj;
use crate::rte::{self, Spawn};
use crate::sys::lock::{self, Guarded};

static PARENT: Guarded<RefCell<Option<Obj<Comm>>>> = Guarded::new(RefCell::new(None));

impl Comm {
    /// `MPI_Comm_accept` and `MPI_Comm_connect`. Only the root is asked for the hotline.
    pub fn meet_other_job(&self, root: usize, open: impl FnOnce() -> Result<Hotline>) -> Result<Obj<Self>> {
        self.require_intra()?;
        let comm = self.join_other_side(root, open)?;
        farewell::tie(&comm)?;
        Ok(comm)
    }

    /// Only the root is asked for the programs. Returns the intercommunicator, and for each program how many ranks
    /// were wanted and how many started.
    pub fn spawn(
        &self,
        root: usize,
        programs: impl FnOnce() -> Result<Vec<Spawn>>,
    ) -> (Result<Obj<Self>>, Vec<[usize; 2]>) {
        let (mut port, mut wanted) = (None, Vec::new());
        let asked = self.require_intra().and_then(|()| {
            self.delegate(root, || {
                wanted = programs()?;
                Ok(Vec::from_iter(wanted.iter().map(|program| program.count)))
            })
        });
        let mut counts: Vec<_> = asked.iter().flatten().map(|&count| [count, 0]).collect();
        let comm = asked.and_then(|_| {
            let started = self.delegate(root, || {
                let name = port.insert(Port::open()?).name();
                lock::unlocked(|| rte::job().spawn_each(&wanted, &name))
            })?;
            counts.iter_mut().zip(started).for_each(|(count, started)| count[1] = started);
            self.meet_other_job(root, || port.as_ref().expect("the root has opened it").accept(None))
        });
        (port.as_ref().map_or(Ok(()), Port::close).and(comm), counts)
    }
}

/// Connects a spawned job to those who spawned it.
pub fn meet_parents(world: &Comm) -> Result<()> {
    if let Some(port) = &rte::job().parent {
        let parent = world.meet_other_job(0, || Port::named(port.as_bytes())?.connect(None))?;
        parent.name.replace("MPI_COMM_PARENT".into());
        PARENT.replace(Some(parent));
    }
    Ok(())
}

pub fn parent() -> Option<Obj<Comm>> {
    PARENT.borrow().clone()
}

/// The program is done with `comm`.
pub fn forget(comm: &Obj<Comm>) {
    PARENT.borrow_mut().take_if(|parent| parent == comm);
}

/// `MPI_Comm_join`: the two ends trade the names of ports, and the lesser accepts.
pub fn join(socket: BorrowedFd) -> Result<Obj<Comm>> {
    let ours = Port::open()?;
    let mut name = format!("{:1$}", ours.name(), MPI_MAX_PORT_NAME as usize).into_bytes();
    let mut socket = Blocking(socket);
    let traded = lock::unlocked(|| socket.write_all(&name).and_then(|()| socket.read_exact(&mut name)));
    let team = Team::new(Group::range(rte::job().me, 1), None, Context(context::mint(1)));
    let joined = Comm::new(team, HandlerSlot::fatal()).meet_other_job(0, || {
        traded.map_err(|cause| error!(MPI_ERR_ARG, "fd: {cause}"))?;
        let theirs = Port::named(&name)?;
        if ours.name() < theirs.name() { ours.accept(None) } else { theirs.connect(None) }
    });
    ours.close().and(joined)
}

/// The program's socket, which may be set not to block.
struct Blocking<'a>(BorrowedFd<'a>);

impl Read for Blocking<'_> {
    fn read(&mut self, to: &mut [u8]) -> std::io::Result<usize> {
        poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None)?;
        Ok(rustix::io::read(self.0, to)?)
    }
}

impl Write for Blocking<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)?;
        Ok(rustix::net::send(self.0, bytes, rustix::net::SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
