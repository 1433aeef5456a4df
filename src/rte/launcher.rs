//! The component for a rank that our own `mpirun` started.

use std::os::fd::OwnedFd;
use std::sync::Mutex;
use std::{env, io};

use oxmpi_runtime::link::{ADDRESS_VARIABLE, JOB_VARIABLE, Link, RANK_VARIABLE};
use oxmpi_runtime::messages::{Answer, FromRank, Greeting, Request, Welcome};

use super::{Job, Placement, Runtime, number_in};
use crate::mca::Component;
use crate::proc::Proc;
use crate::sys::process;

pub const COMPONENT: Component<(), Job> = Component {
    names: &["mpirun"],
    priority: 100,
    query: |()| env::var_os(ADDRESS_VARIABLE).is_some(),
    open: |()| open().map_err(|cause| error!(MPI_ERR_OTHER, "cannot join the job that mpirun started: {cause}")),
};

fn open() -> io::Result<Job> {
    let (job, rank) = (number_in(JOB_VARIABLE)?, number_in(RANK_VARIABLE)?);
    let link = Link::connect(&env::var(ADDRESS_VARIABLE).map_err(io::Error::other)?)?;
    let (launcher, welcome, [node_memory, lifeline]) = Launcher::greet(link, job, rank)?;
    process::die_with(lifeline)?;
    process::allow_copies_by_descendants_of(welcome.launcher_pid);
    Ok(Job {
        id: welcome.id,
        me: Proc(rank),
        size: welcome.hosts.len(),
        placement: Placement::new(welcome.hosts, Proc(rank)),
        program: welcome.program,
        processors: welcome.processors as usize,
        universe: welcome.universe as usize,
        parent: welcome.parent,
        node_memory,
        runtime: Box::new(launcher),
    })
}

pub struct Launcher {
    link: Link,
    /// Held from a request to its answer.
    turn: Mutex<()>,
}

impl Launcher {
    /// The files are the node's memory, and a pipe that closes when the launcher has done with us.
    pub fn greet(link: Link, job: u32, rank: u32) -> io::Result<(Self, Welcome, [OwnedFd; 2])> {
        link.send(&FromRank::Hello { job, rank }, &[])?;
        let (greeting, files) = link.receive::<Greeting>()?;
        let welcome = greeting.map_err(io::Error::other)?;
        let files = files.try_into().map_err(|_| io::Error::other("this process has run out of file descriptors"))?;
        Ok((Self { link, turn: Mutex::new(()) }, welcome, files))
    }

    pub fn hang_up(&self) {
        let _ = rustix::net::shutdown(&self.link, rustix::net::Shutdown::Both);
    }

    /// A launcher that cannot hear has died, and so must its ranks.
    fn tell(&self, message: FromRank) {
        if self.link.send(&message, &[]).is_err() {
            process::exit(1);
        }
    }
}

impl Runtime for Launcher {
    fn set_active(&self, active: bool) {
        self.tell(FromRank::Active(active));
    }

    fn abort(&self, code: i32) {
        self.tell(FromRank::Abort { code });
    }

    fn watcher(&self) -> Option<&Link> {
        Some(&self.link)
    }

    fn publish_card(&self, card: &[u8]) -> io::Result<()> {
        self.link.send(&FromRank::Card(card.into()), &[])
    }

    fn ask(&self, request: Request) -> io::Result<Answer> {
        let _turn = self.turn.lock();
        self.link.send(&FromRank::Ask(request), &[])?;
        Ok(self.link.receive()?.0)
    }
}
