//! Leaving without stranding a peer.
//!
//! A communicator that was made from a group, or between jobs, *ties* its processes until it is disconnected; those made
//! from it are covered by its tie. The end of a session starts a farewell on each tie, and waits for none,
//! since ranks may end their sessions in different orders. Only the runtime's last user waits for them all.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::Comm;
use crate::coll::{self, Team};
use crate::engine::{self, Context};
use crate::error::Result;
use crate::proc::Proc;
use crate::session::Instance;
use crate::sys::lock::Guarded;

/// A private team for each communicator, by that communicator's context.
#[derive(Default)]
pub struct Ties(RefCell<BTreeMap<Context, Team>>);

static UNFINISHED: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

/// A blocking collective call.
pub(super) fn tie(comm: &Comm) -> Result<()> {
    if comm.team.inter || comm.size() > 1 {
        let team = comm.private_team()?;
        Instance::of(&comm.team.group).ties.0.borrow_mut().insert(comm.team.context.get(), team);
    }
    Ok(())
}

pub fn untie(comm: &Comm) -> Option<Team> {
    Instance::of(&comm.team.group).ties.0.borrow_mut().remove(&comm.team.context.get())
}

/// As in Open MPI, another job may end once both sides have freed the communicator that brought them together.
pub fn loosen(comm: &Comm) {
    if comm.team.inter && comm.team.peers.procs().any(Proc::is_foreign) {
        untie(comm).into_iter().for_each(start_farewell);
    }
}

impl Ties {
    pub const fn new() -> Self {
        Self(RefCell::new(BTreeMap::new()))
    }

    pub fn start_farewells(&self) {
        self.0.take().into_values().for_each(start_farewell);
    }
}

fn start_farewell(team: Team) {
    UNFINISHED.update(|count| count + 1);
    engine::spawn(async move {
        settle(&team).await.expect("a barrier has no data to go wrong");
        UNFINISHED.update(|count| count - 1);
        engine::stir();
    });
}

pub fn wait_for_all() {
    engine::wait_for(|| (UNFINISHED.get() == 0).then_some(()));
}

/// Receives whose requests were freed finish between the barriers, while their senders are still here.
/// A send that has no receive is dropped, as Open MPI drops it.
pub async fn settle(team: &Team) -> Result<()> {
    team.run(coll::barrier).await?;
    engine::poll(|| false);
    engine::until(engine::nothing_arriving).await;
    team.run(coll::barrier).await
}
