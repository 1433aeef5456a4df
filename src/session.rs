//! Sessions. Each is one user of the runtime, and its groups carry its [`Instance`] to their communicators.

use std::rc::Rc;

use crate::bsend::BufferSlot;
use crate::comm::farewell::Ties;
use crate::errhandler::HandlerSlot;
use crate::error::Result;
use crate::group::Group;
use crate::info::{Info, MEMORY_KINDS};
use crate::instance::{self, THREAD_LEVELS};
use crate::object::{Obj, class};
use crate::proc::Proc;
use crate::rte;
use crate::sys::lock::Guarded;

/// What the communicators of one session, or of the world model, have in common.
#[derive(Default)]
pub struct Instance {
    pub buffer: BufferSlot,
    pub ties: Ties,
}

static WORLD_MODEL: Guarded<Instance> = Guarded::new(Instance { buffer: BufferSlot::new(), ties: Ties::new() });

impl Instance {
    pub fn of(group: &Group) -> &Self {
        group.origin.get().and_then(|origin| origin.downcast_ref()).unwrap_or(&WORLD_MODEL)
    }
}

pub struct Session {
    pub instance: Rc<Instance>,
    pub handler: HandlerSlot,
    pub hints: Info,
}

class!(Session, "session", MPI_Session, MPI_SESSION_NULL, MPI_ERR_SESSION, handler);

impl Session {
    pub fn start(given: &Info, handler: HandlerSlot) -> Result<Obj<Self>> {
        let asked = given.get("thread_level").unwrap_or_else(|| "MPI_THREAD_MULTIPLE".into());
        let Some((_, level)) =
            THREAD_LEVELS.into_iter().find(|(_, level)| asked.trim_ascii().eq_ignore_ascii_case(level.as_bytes()))
        else {
            return Err(error!(MPI_ERR_INFO_VALUE, "info: thread_level = \"{}\" is no level", asked.escape_ascii()));
        };
        let hints = Info::of([("thread_level", level), MEMORY_KINDS]);
        hints.accept_memory_assertion(given);
        instance::retain()?;
        Ok(Obj::new(Self { instance: Rc::default(), handler, hints }))
    }

    pub fn group(&self, set: ProcessSet) -> Obj<Group> {
        let group = Group::range(if set == ProcessSet::World { Proc(0) } else { rte::job().me }, set.size());
        group.origin.get_or_init(|| self.instance.clone());
        group
    }

    /// Once only.
    pub fn end(&self) {
        self.instance.buffer.detach();
        self.instance.ties.start_farewells();
        instance::release();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ProcessSet {
    World,
    Own,
}

impl ProcessSet {
    pub const ALL: [(&str, Self); 2] = [("mpi://WORLD", Self::World), ("mpi://SELF", Self::Own)];

    pub fn named(name: &[u8]) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known.as_bytes()));
        let unknown = || error!(MPI_ERR_ARG, "pset_name = \"{}\": there is no such process set", name.escape_ascii());
        found.map(|(_, set)| set).ok_or_else(unknown)
    }

    pub fn size(self) -> usize {
        if self == Self::World { rte::job().size } else { 1 }
    }
}
