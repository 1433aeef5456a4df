//! Communicators.

pub mod bridge;
mod context;
mod create;
pub mod dynamic;
pub mod farewell;
mod hints;
pub mod ports;
pub mod resources;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use context::Reserve;
pub use context::mint;

use crate::bsend::{Attached, BufferSlot, PROCESS_BUFFER};
use crate::coll::Team;
use crate::consts::{MPI_COMM_SELF, MPI_COMM_WORLD};
use crate::engine::Context;
use crate::errhandler::HandlerSlot;
use crate::group::Group;
use crate::info::Info;
use crate::mca::event::Event;
use crate::object::{Obj, class};
use crate::proc::Proc;
use crate::rte::Job;
use crate::session::Instance;
use crate::topo::Topology;

pub struct Comm {
    pub team: Team,
    pub handler: HandlerSlot,
    pub name: RefCell<Vec<u8>>,
    /// Those that the program has set and we know.
    pub hints: Info,
    pub topology: OnceCell<Rc<Topology>>,
    pub buffer: BufferSlot,
    contexts: Reserve,
}

class!(Comm, "communicator", MPI_Comm, MPI_COMM_NULL, MPI_ERR_COMM, handler);

impl Comm {
    pub fn new(team: Team, handler: HandlerSlot) -> Self {
        let (name, hints, topology, buffer, contexts) = Default::default();
        Self { team, handler, name, hints, topology, buffer, contexts }
    }

    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.team.rank
    }

    /// The size of the local group.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.team.group.size()
    }

    /// How many ranks a call can name.
    #[inline(always)]
    pub fn peer_count(&self) -> usize {
        self.team.peers.size()
    }

    /// The buffer that its buffered sends use.
    pub fn attached_buffer(&self) -> Option<Rc<Attached>> {
        self.buffer.get().or_else(|| Instance::of(&self.team.group).buffer.get()).or_else(|| PROCESS_BUFFER.get())
    }

    /// Tells the tools, whose callbacks may call MPI.
    pub fn announce(&self, event: &Event) {
        let remote = if self.team.inter { self.peer_count() } else { 0 };
        event.raise(&[self.rank(), self.size(), remote].map(|number| number as i32));
    }

    /// The context that it last gave to a communicator, a window or a file.
    pub fn latest_child(&self) -> Option<Context> {
        self.contexts.latest()
    }

    pub fn require_intra(&self) -> crate::error::Result<()> {
        ensure!(!self.team.inter, MPI_ERR_COMM, "comm: this call does not take an intercommunicator");
        Ok(())
    }

    pub fn remote_group(&self) -> crate::error::Result<Obj<Group>> {
        self.team.remote().ok_or_else(|| error!(MPI_ERR_COMM, "comm: this call needs an intercommunicator"))
    }
}

/// Makes `MPI_COMM_WORLD` and `MPI_COMM_SELF`.
pub fn install_world(job: &Job) {
    let world = (MPI_COMM_WORLD.place(), Group::range(Proc(0), job.size), context::WORLD);
    for (place, group, context) in [world, (MPI_COMM_SELF.place(), Group::range(job.me, 1), context::SELF)] {
        place
            .install(Comm::new(Team::new(group, None, context), HandlerSlot::fatal()))
            .name
            .replace(place.name().into());
    }
}
