//! What a launcher asks of ranks that wait, and what they answer.
//!
//! The launcher writes its latest [`Inquiry`] at the start of the node's memory. A rank looks there only between two
//! sleeps of a wait, and answers each inquiry once.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;

use serde::{Deserialize, Serialize};

/// An even one asks for a [`Pulse`], as fresh memory does. An odd one asks for a [`Scene`].
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default, Debug)]
pub struct Inquiry(pub u32);

impl Inquiry {
    pub fn next(self, wants_scene: bool) -> Self {
        Self((self.0 | 1).wrapping_add(1) | u32::from(wants_scene))
    }

    pub fn wants_scene(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn post(self, node_memory: impl AsFd) -> io::Result<()> {
        Ok(rustix::io::pwrite(node_memory, &self.0.to_ne_bytes(), 0).map(drop)?)
    }
}

/// The word of a rank that has long been idle, and that nothing but another rank can move.
#[derive(Serialize, Deserialize, PartialEq, Debug)]
pub struct Pulse {
    pub job: u64,
    /// It changes whenever anything happens in the rank.
    pub mark: u64,
    /// The sum over all ranks is zero when no frame is on a network.
    pub traffic: u64,
    /// The other jobs that it is connected to.
    pub partners: Vec<u64>,
}

/// Where a rank waits, and for what.
#[derive(Serialize, Deserialize, Debug)]
pub struct Scene {
    pub job: u64,
    /// That of each waiting thread, from the inside out.
    pub stacks: Vec<Vec<Frame>>,
    pub items: Vec<Item>,
    /// How many more operations it waits for.
    pub omitted: usize,
}

#[derive(Serialize, Deserialize, Debug)]
pub struct Frame {
    pub file: OsString,
    /// Within a call instruction, as the file counts addresses.
    pub address: u64,
    /// The function, if it is exported.
    pub symbol: Option<String>,
}

#[derive(Serialize, Deserialize, Debug)]
pub struct Item {
    pub kind: Kind,
    pub scope: Scope,
    /// `None` stands for any.
    pub peer: Option<Peer>,
    pub tag: Option<i32>,
    pub bytes: usize,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Kind {
    Receive,
    Send,
    /// Its tag counts the scope's collective calls from 0, unless it is persistent.
    Collective,
    /// Any other step of the library's.
    Step,
    /// A window's lock that the rank holds or has asked for.
    Lock,
    /// A message that has come, and the one thing that keeps it from matching a receive.
    Unmatched(Option<Difference>),
    /// A message of a collective call that this rank has left.
    Leftover,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Difference {
    Tag,
    Communicator,
    Source,
}

/// A communicator, a window or a file.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Scope {
    /// The same on all its ranks, unlike its name.
    pub id: u64,
    pub name: String,
    pub size: usize,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Peer {
    pub job: u64,
    pub rank: u32,
    pub rank_in_scope: Option<u32>,
}
