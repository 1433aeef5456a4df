//! Ports, at which processes of different jobs find each other. A port's name is its owner's name and card.
//!
//! ```text
//! caller ── knock ──► porter       a task of the owner's, which queues the knock or refuses it
//!        ◄── go ───── acceptor     the rest is on a hotline that the knock named
//!        ─── stays ──►             or has left, if its time ran out
//! ```

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as TEXT;
use serde::{Deserialize, Serialize};

use super::bridge::{self, Hotline};
use crate::consts::{MPI_ERR_PORT, MPI_MAX_PORT_NAME};
use crate::engine::{self, until};
use crate::error::{Error, Result};
use crate::proc::{Name, Proc};
use crate::sys::lock::Guarded;
use crate::transport::network;
use crate::{rte, sys};

#[derive(Serialize, Deserialize)]
pub struct Port {
    pub owner: Name,
    number: u64,
    card: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Knock {
    port: u64,
    caller: Name,
    hotline: u64,
}

static OPEN: Guarded<RefCell<BTreeMap<u64, VecDeque<Knock>>>> = Guarded::new(RefCell::new(BTreeMap::new()));
static HAS_PORTER: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
/// Whether the program has seen a port's name, so that a knock may come after it is closed.
static ADVERTISED: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));

fn front_door(owner: Proc, as_caller: bool) -> Hotline {
    Hotline::named("ports", owner, as_caller)
}

fn fresh_number() -> u64 {
    u64::from_ne_bytes(sys::random())
}

impl Knock {
    fn hotline(&self) -> Hotline {
        Hotline::named(self.hotline, Proc::named(self.caller), false)
    }

    fn refuse(self) {
        engine::spawn(async move { _ = self.hotline().say(&false).await });
    }
}

async fn porter() {
    let knocks = front_door(rte::job().me, false).incoming;
    let is_needed = || ADVERTISED.get() || !OPEN.borrow().is_empty();
    while is_needed() {
        until(|| !is_needed() || engine::probe(knocks).is_some()).await;
        if let Ok(Some(knock)) = bridge::hear_now::<Knock>(knocks).await {
            match OPEN.borrow_mut().get_mut(&knock.port) {
                Some(queue) => queue.push_back(knock),
                None => knock.refuse(),
            }
        }
    }
    HAS_PORTER.set(false);
}

/// Waits for `condition`, but for no longer than `limit`.
fn wait(limit: Option<Duration>, mut condition: impl FnMut() -> bool) -> Result<()> {
    let (began, mut held) = (sys::now(), false);
    let over = until(|| (held = condition(), held || limit.is_some_and(|it| sys::now() - began >= it)).1);
    engine::unaided(|| engine::block_on(over));
    ensure!(held, MPI_ERR_PORT, "nobody came within the timeout");
    Ok(())
}

impl Port {
    pub fn open() -> Result<Self> {
        let port = Self { owner: rte::job().me.name(), number: fresh_number(), card: network::own_card()?.to_vec() };
        OPEN.borrow_mut().insert(port.number, VecDeque::new());
        if !HAS_PORTER.replace(true) {
            engine::spawn(porter());
        }
        Ok(port)
    }

    pub fn name(&self) -> String {
        TEXT.encode(network::encode(self))
    }

    /// Its name, for the program.
    pub fn advertise(&self) -> Result<String> {
        ADVERTISED.set(true);
        let fits = self.name().len() < MPI_MAX_PORT_NAME as usize;
        ensure!(fits, MPI_ERR_PORT, "this host has too many addresses for a port's name; set btl_tcp_if_include");
        Ok(self.name())
    }

    /// A name may have been through a file, and gained blanks at its ends.
    pub fn named(name: &[u8]) -> Result<Self> {
        let port = TEXT.decode(name.trim_ascii()).ok().and_then(|bytes| postcard::from_bytes::<Self>(&bytes).ok());
        let could_be = |port: &Self| port.owner.job != rte::job().id || (port.owner.rank as usize) < rte::job().size;
        port.filter(could_be).ok_or_else(|| error!(MPI_ERR_PORT, "port_name: MPI_Open_port gave no such name"))
    }

    fn not_ours() -> Error {
        error!(MPI_ERR_PORT, "port_name: this process has no such port open")
    }

    pub fn close(&self) -> Result<()> {
        let queue = OPEN.borrow_mut().remove(&self.number).ok_or_else(Self::not_ours)?;
        queue.into_iter().for_each(Knock::refuse);
        Ok(())
    }

    pub fn accept(&self, limit: Option<Duration>) -> Result<Hotline> {
        loop {
            wait(limit, || OPEN.borrow().get(&self.number).is_none_or(|queue| !queue.is_empty()))?;
            let knock = OPEN.borrow_mut().get_mut(&self.number).and_then(VecDeque::pop_front);
            let hotline = knock.ok_or_else(Self::not_ours)?.hotline();
            if let Ok(true) = engine::block_on(async { hotline.say(&true).await.and(hotline.hear().await) }) {
                return Ok(hotline);
            }
        }
    }

    pub fn connect(&self, limit: Option<Duration>) -> Result<Hotline> {
        let owner = Proc::named(self.owner);
        owner.keep_card(&self.card);
        engine::reach(owner).map_err(|error| error.with_code(MPI_ERR_PORT))?;
        let knock = Knock { port: self.number, caller: rte::job().me.name(), hotline: fresh_number() };
        let hotline = Hotline::named(knock.hotline, owner, true);
        engine::block_on(front_door(owner, true).say(&knock))?;
        let answered = wait(limit, || engine::probe(hotline.incoming).is_some() || engine::has_gone(owner));
        let accepted = answered.and_then(|()| engine::block_on(hotline.hear()));
        if !matches!(accepted, Ok(false)) {
            engine::block_on(hotline.say(&accepted.is_ok()))?;
        }
        ensure!(accepted?, MPI_ERR_PORT, "port_name: the port is closed");
        Ok(hotline)
    }
}
