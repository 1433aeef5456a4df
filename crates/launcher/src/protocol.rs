//! What the head and a host say to each other.

use std::ffi::OsString;
use std::fmt;

use oxmpi_runtime::messages::{Answer, FromRank};
use oxmpi_runtime::stall::{Inquiry, Scene};
use oxmpi_runtime::topology::Topology;
use serde::{Deserialize, Serialize};

/// Jobs are numbered from 1 as they are asked for. Job 0 is a process that started us to spawn its children.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Who {
    pub job: u32,
    pub rank: u32,
}

pub const ADOPTED: Who = Who { job: 0, rank: 0 };

impl fmt::Display for Who {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.job {
            0 => write!(formatter, "the parent process"),
            1 => write!(formatter, "rank {}", self.rank),
            job => write!(formatter, "rank {} of spawned job {job}", self.rank),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Survey,
    Launch(Box<Launch>),
    /// Kills a job that could not start everywhere.
    Cancel(u32),
    Answer(Who, Answer),
    /// For every rank.
    Signal(i32),
    Inquire(Inquiry),
    /// The next part of standard input, or none at its end.
    Input(Vec<u8>),
    /// So much more output may be sent, by [`output_cost`].
    Credit(usize),
    /// Every rank has ended: send the rest of the output.
    Finish,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Surveyed(Result<Topology, String>),
    /// The processors that each seat was bound to, or an exit status and why.
    Launched(u32, Result<Vec<Vec<usize>>, (u8, String)>),
    Rank(Who, News),
    Sighted(Who, Inquiry, Sighting),
    /// No bytes is the stream's end.
    Output(Who, Stream, Vec<u8>),
    InputTaken,
    Finished,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    /// It, or a descendant, has begun an MPI program.
    Joined,
    Said(FromRank),
    /// That program has ended.
    Left,
    Exited(i32),
    Killed(i32),
}

/// A scene whose stacks have been made into calls.
#[derive(Serialize, Deserialize)]
pub struct Sighting {
    pub calls: Vec<Call>,
    pub scene: Scene,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub place: Option<String>,
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.name)?;
        self.place.iter().try_for_each(|place| write!(formatter, " {place}"))
    }
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stream {
    Out,
    Err,
}

pub fn output_cost(bytes: &[u8]) -> usize {
    bytes.len() + 64
}

/// One host's part of a job.
#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Launch {
    pub job: u32,
    pub id: u64,
    /// Each rank's host.
    pub hosts: Vec<u32>,
    pub universe: u32,
    pub parent: Option<String>,
    pub programs: Vec<Executable>,
    pub seats: Vec<Seat>,
    /// Nobody has asked for a binding, or for none.
    pub may_bind: bool,
    /// The seats' processors are those of an imagined topology.
    pub is_imagined: bool,
    /// The rank that reads standard input.
    pub reader: Option<u32>,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Executable {
    pub command: Vec<OsString>,
    /// Where it was asked for, which another host may lack.
    pub folder: OsString,
    pub wdir: Option<OsString>,
    /// Searched before `PATH`.
    pub path: Option<OsString>,
    pub variables: Vec<(OsString, OsString)>,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Seat {
    pub rank: u32,
    pub program: u32,
    /// None if it is not bound.
    pub cpus: Vec<usize>,
}
