//! What a rank and its launcher say to each other.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::stall::{Inquiry, Pulse, Scene};

#[derive(Serialize, Deserialize, Debug)]
pub enum FromRank {
    /// Answered by a [`Greeting`].
    Hello {
        job: u32,
        rank: u32,
    },
    /// Whether the rank is between initialising and finalising, when its exit would strand the others.
    Active(bool),
    Abort {
        code: i32,
    },
    /// The rank's addresses, which hold a secret.
    Card(Vec<u8>),
    /// Answered by an [`Answer`]. A rank has one open at a time.
    Ask(Request),
    Pulse(Inquiry, Pulse),
    Scene(Inquiry, Scene),
}

#[derive(Serialize, Deserialize, Debug)]
pub enum Request {
    /// The card of a rank of the asker's job, once it has one.
    Card(u32),
    /// Answered with each program's number of ranks, as little-endian `u32`s. `folder` is the asker's.
    Spawn {
        programs: Vec<Spawn>,
        port: String,
        folder: OsString,
    },
    Publish {
        service: String,
        port: String,
    },
    Unpublish(String),
    Lookup(String),
}

/// An error is a sentence for the user.
pub type Answer = Result<Vec<u8>, String>;

/// One program of a job that a rank asks for.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Spawn {
    pub command: OsString,
    pub arguments: Vec<OsString>,
    pub count: usize,
    pub info: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize, Debug)]
pub struct Welcome {
    pub id: u64,
    /// Each rank's host.
    pub hosts: Vec<u32>,
    /// Which of the command line's programs the rank runs.
    pub program: u32,
    /// How many processors the ranks of this host have between them.
    pub processors: u32,
    pub universe: u32,
    pub parent: Option<String>,
    pub launcher_pid: u32,
}

/// An error is a sentence for the user.
pub type Greeting = Result<Welcome, String>;
