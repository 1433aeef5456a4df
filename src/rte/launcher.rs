//! The component for a rank that our own `mpirun` started.

use std::sync::Mutex;
use std::{env, io};

use oxmpi_runtime::link::{ADDRESS_VARIABLE, Link, RANK_VARIABLE};
use oxmpi_runtime::messages::{Answer, FromRank, Greeting, Request};

use super::{Job, Placement, Runtime};
use crate::mca::Component;
use crate::proc::Proc;
use crate::sys::process;

pub const COMPONENT: Component<(), Job> = Component {
    names: &["mpirun"],
    priority: 100,
    query: |()| env::var_os(ADDRESS_VARIABLE).is_some(),
    open: |()| greet().map_err(|cause| error!(MPI_ERR_OTHER, "cannot join the job that mpirun started: {cause}")),
};

fn greet() -> io::Result<Job> {
    let rank = env::var(RANK_VARIABLE).ok().and_then(|rank| rank.parse().ok());
    let rank = rank.ok_or_else(|| io::Error::other(format!("{RANK_VARIABLE} does not hold a rank")))?;
    let link = Link::connect(&env::var(ADDRESS_VARIABLE).map_err(io::Error::other)?)?;
    link.send(&FromRank::Hello { rank }, &[])?;
    let (greeting, files) = link.receive::<Greeting>()?;
    let welcome = greeting.map_err(io::Error::other)?;
    let Ok([node_memory, lifeline]) = <[_; 2]>::try_from(files) else {
        return Err(io::Error::other("this process has run out of file descriptors"));
    };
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
        runtime: Box::new(Launcher { link, turn: Mutex::new(()) }),
    })
}

struct Launcher {
    link: Link,
    /// Held from a request to its answer.
    turn: Mutex<()>,
}

impl Launcher {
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

    fn publish_card(&self, card: &[u8]) -> io::Result<()> {
        self.link.send(&FromRank::Card(card.into()), &[])
    }

    fn ask(&self, request: Request) -> io::Result<Answer> {
        let _turn = self.turn.lock();
        self.link.send(&FromRank::Ask(request), &[])?;
        Ok(self.link.receive()?.0)
    }
}
