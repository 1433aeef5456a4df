//! Performance variables. The engine always counts; a handle only remembers where its own count began.

use std::cell::Cell;

use super::Handles;
use crate::consts::{MPI_T_ERR_INVALID_HANDLE, MPI_T_ERR_INVALID_SESSION};
use crate::consts::{MPI_T_PVAR_CLASS_AGGREGATE, MPI_T_PVAR_CLASS_LEVEL};
use crate::engine;
use crate::error::Result;
use crate::sys::lock::Guarded;

pub struct Variable {
    pub name: &'static str,
    pub description: &'static str,
    pub class: i32,
    sample: fn() -> u64,
}

impl Variable {
    /// A level is continuous and read-only. A sum can be started, stopped and written.
    pub fn is_level(&self) -> bool {
        self.class == MPI_T_PVAR_CLASS_LEVEL
    }
}

pub static VARIABLES: [Variable; 6] = [
    Variable {
        name: "pml_posted_recvq_length",
        description: "How many receives wait for a message, those of the library's own operations included.",
        class: MPI_T_PVAR_CLASS_LEVEL,
        sample: || engine::queue_depths().0 as u64,
    },
    Variable {
        name: "pml_unexpected_msgq_length",
        description: "How many messages wait for a receive, those of the library's own operations included.",
        class: MPI_T_PVAR_CLASS_LEVEL,
        sample: || engine::queue_depths().1 as u64,
    },
    Variable {
        name: "btl_self_bytes_moved",
        description: "The bytes of the messages from this process to itself.",
        class: MPI_T_PVAR_CLASS_AGGREGATE,
        sample: || engine::bytes_moved("self"),
    },
    Variable {
        name: "btl_sm_bytes_moved",
        description: "The bytes of messages that this process has sent to others on its host, or fetched from them.",
        class: MPI_T_PVAR_CLASS_AGGREGATE,
        sample: || engine::bytes_moved("sm"),
    },
    Variable {
        name: "btl_tcp_bytes_moved",
        description: "The bytes of the frames that this process has sent over TCP.",
        class: MPI_T_PVAR_CLASS_AGGREGATE,
        sample: || engine::bytes_moved("tcp"),
    },
    Variable {
        name: "btl_ofi_bytes_moved",
        description: "The bytes that this process has sent, written or read through libfabric.",
        class: MPI_T_PVAR_CLASS_AGGREGATE,
        sample: || engine::bytes_moved("ofi"),
    },
];

pub struct Session(pub Handles<Reading>);

pub static SESSIONS: Guarded<Handles<Session>> = Guarded::new(Handles::new(MPI_T_ERR_INVALID_SESSION));

impl Session {
    pub fn new() -> Self {
        Self(Handles::new(MPI_T_ERR_INVALID_HANDLE))
    }
}

/// One handle's view of a variable.
pub struct Reading {
    pub variable: &'static Variable,
    /// Its value when it was last started, stopped or written.
    base: Cell<u64>,
    /// The sample at that time, if it is running.
    since: Cell<Option<u64>>,
}

impl Reading {
    pub fn new(variable: &'static Variable) -> Self {
        Self { variable, base: Cell::new(0), since: Cell::new(variable.is_level().then_some(0)) }
    }

    pub fn value(&self) -> u64 {
        self.base.get().wrapping_add(self.since.get().map_or(0, |since| (self.variable.sample)() - since))
    }

    pub fn set_running(&self, running: bool) -> Result<()> {
        ensure!(!self.variable.is_level(), MPI_T_ERR_PVAR_NO_STARTSTOP, "{} is continuous", self.variable.name);
        self.base.set(self.value());
        self.since.set(running.then(self.variable.sample));
        Ok(())
    }

    pub fn write(&self, value: u64) -> Result<()> {
        ensure!(!self.variable.is_level(), MPI_T_ERR_PVAR_NO_WRITE, "{} is read-only", self.variable.name);
        self.base.set(value);
        self.since.set(self.since.get().map(|_| (self.variable.sample)()));
        Ok(())
    }
}
