//! Joins a job that another launcher started, using only its store of values and its fence.
//!
//! ```text
//! all:     put where I am, my socket and my public key;  fence
//! rank 0:  read them; put each rank's host, and for each host's first rank the job's key, sealed;  fence
//! firsts:  make the node's memory, and hand it to the neighbours with the job's key, over the socket
//! ```
//!
//! Such launchers carry values in the clear, so cards and ports are sealed with the job's key.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::fd::{AsFd, OwnedFd};
use std::{fs, io};

use oxmpi_runtime::link::{self, Link};
use oxmpi_runtime::messages::{Answer, Request};
use oxmpi_runtime::node_memory;
use oxmpi_runtime::seal::{Key, Seal};
use rustix::process::{Pid, getppid};
use rustix::thread::{CpuSet, sched_getaffinity};

use super::nursery::Nursery;
use super::{Job, Placement, Runtime};
use crate::proc::Proc;
use crate::sys::{self, process};

/// Keys and values have no spaces and no `=`.
pub trait Store: Send + Sync {
    fn put(&self, key: &str, value: &str) -> io::Result<()>;
    /// Waits for all ranks. What they have put can then be got.
    fn fence(&self) -> io::Result<()>;
    fn get(&self, rank: u32, key: &str) -> io::Result<String>;
    fn publish(&self, service: &str, port: &str) -> io::Result<()>;
    fn unpublish(&self, service: &str) -> io::Result<()>;
    fn lookup(&self, service: &str) -> io::Result<String>;
    fn abort(&self, code: i32);
    /// A rank that exits without this has failed.
    fn leave(&self);
}

pub struct Identity {
    pub rank: u32,
    pub size: u32,
    pub program: u32,
    pub universe: u32,
}

/// What each rank puts first.
struct Whereabouts {
    place: String,
    pid: Option<Pid>,
    socket: String,
    public_key: String,
}

impl Whereabouts {
    fn put(store: &dyn Store, socket: &str, key: &Key) -> io::Result<()> {
        // Ranks can share memory if they can reach each other's sockets and name each other's processes.
        let namespaces = ["net", "pid"].map(|kind| fs::read_link(format!("/proc/self/ns/{kind}")).ok());
        let place = (fs::read("/proc/sys/kernel/random/boot_id").ok(), namespaces, sys::host_name());
        let place = BuildHasherDefault::<DefaultHasher>::new().hash_one(place);
        store.put("where", &format!("{place:x},{},{socket},{}", std::process::id(), key.public()))
    }

    fn of(rank: u32, store: &dyn Store) -> io::Result<Self> {
        let words: Vec<_> = store.get(rank, "where")?.split(',').map(String::from).collect();
        let [place, pid, socket, public_key] = words.try_into().map_err(|_| garbled())?;
        Ok(Self { place, pid: pid.parse().ok().and_then(Pid::from_raw), socket, public_key })
    }
}

fn garbled() -> io::Error {
    io::Error::other("the launcher has garbled a value")
}

/// The job's id and key.
type Secret = (u64, Key);

pub fn join(store: Box<dyn Store>, Identity { rank, size, program, universe }: Identity) -> io::Result<Job> {
    let ((listener, socket), own_key) = (link::listen()?, Key::new()?);
    Whereabouts::put(&*store, &socket, &own_key)?;
    store.fence()?;
    if rank == 0 {
        survey(&*store, size, &own_key)?;
    }
    store.fence()?;
    let mut hosts = Vec::new();
    for run in store.get(0, "hosts")?.split(',') {
        let run = run.split_once('x').and_then(|(host, count)| host.parse().ok().zip(count.parse().ok()));
        hosts.extend(run.map(|(host, count)| std::iter::repeat_n::<u32>(host, count)).ok_or_else(garbled)?);
    }
    let placement = Placement::new(hosts, Proc(rank));

    let first = placement.neighbours()[0].0;
    let (((id, key), processors), node_memory) = if first == rank {
        let seal = own_key.seal_with(&Whereabouts::of(0, &*store)?.public_key)?;
        let parcel = (seal.open(&store.get(0, &format!("key{rank}"))?)?, count_processors(&*store, &placement)?);
        let memory = node_memory::create()?;
        for _ in 1..placement.neighbours().len() {
            let mut accepted = std::iter::repeat_with(|| Link::accept(&listener)).filter_map(Result::transpose);
            accepted.next().expect("it has no end")?.send(&parcel, &[memory.as_fd()])?;
        }
        (parcel, memory)
    } else {
        let (parcel, mut files): ((Secret, usize), Vec<OwnedFd>) =
            Link::connect(&Whereabouts::of(first, &*store)?.socket)?.receive()?;
        (parcel, files.pop().ok_or_else(|| io::Error::other("this process has run out of file descriptors"))?)
    };
    getppid().inspect(|parent| process::allow_copies_by_descendants_of(parent.as_raw_pid() as u32));

    let runtime = Box::new(Foreign { store, seal: key.seal_with(&key.public())?, nursery: Nursery::default() });
    let (me, size, universe) = (Proc(rank), size as usize, universe.max(size) as usize);
    Ok(Job { id, me, size, placement, program, processors, universe, parent: None, node_memory, runtime })
}

/// Rank 0's part.
fn survey(store: &dyn Store, size: u32, own_key: &Key) -> io::Result<()> {
    let secret: Secret = (oxmpi_runtime::random()?, Key::new()?);
    let (mut numbers, mut hosts) = (HashMap::new(), Vec::new());
    for rank in 0..size {
        let (found, known) = (Whereabouts::of(rank, store)?, numbers.len());
        hosts.push(*numbers.entry(found.place).or_insert(known));
        if numbers.len() > known {
            store.put(&format!("key{rank}"), &own_key.seal_with(&found.public_key)?.close(&secret)?)?;
        }
    }
    let runs: Vec<_> = hosts.chunk_by(PartialEq::eq).map(|run| format!("{}x{}", run[0], run.len())).collect();
    store.put("hosts", &runs.join(","))
}

/// The launcher may have bound each rank to a processor of its own.
fn count_processors(store: &dyn Store, placement: &Placement) -> io::Result<usize> {
    let mut all = CpuSet::new();
    for rank in placement.neighbours() {
        let its = sched_getaffinity(Whereabouts::of(rank.0, store)?.pid)?;
        (0..CpuSet::MAX_CPU).filter(|&cpu| its.is_set(cpu)).for_each(|cpu| all.set(cpu));
    }
    Ok(all.count() as usize)
}

struct Foreign {
    store: Box<dyn Store>,
    seal: Seal,
    nursery: Nursery,
}

impl Runtime for Foreign {
    fn set_active(&self, active: bool) {
        self.nursery.set_active(active);
    }

    fn leave(&self) {
        self.nursery.leave();
        self.store.leave();
    }

    fn abort(&self, code: i32) {
        self.nursery.abort(code);
        self.store.abort(code);
    }

    fn publish_card(&self, card: &[u8]) -> io::Result<()> {
        self.store.put("card", &self.seal.close(&card)?)?;
        self.store.fence()
    }

    fn ask(&self, request: Request) -> io::Result<Answer> {
        let key = |service: &str| service.bytes().fold("oxmpi".to_owned(), |key, byte| key + &format!("{byte:02x}"));
        let (service, outcome) = match &request {
            Request::Card(rank) => return self.seal.open(&self.store.get(*rank, "card")?).map(Ok),
            Request::Spawn { .. } => return self.nursery.ask(request),
            Request::Publish { service, port } => {
                (service, self.store.publish(&key(service), &self.seal.close(port)?).map(|()| Vec::new()))
            }
            Request::Unpublish(service) => {
                // Some launchers would not say that it is unknown.
                let known = self.store.lookup(&key(service));
                (service, known.and_then(|_| self.store.unpublish(&key(service))).map(|()| Vec::new()))
            }
            Request::Lookup(service) => {
                (service, self.store.lookup(&key(service)).and_then(|port| self.seal.open(&port)))
            }
        };
        Ok(outcome.map_err(|cause| format!("the service {service:?}: {cause}")))
    }
}
