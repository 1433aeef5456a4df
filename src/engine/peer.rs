//! What the engine keeps for each process that it has talked to.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::hoard::Account;
use super::inbound::Assembly;
use super::request::Request;
use super::transfer::{Pulls, Stream};
use super::wire::Control;
use crate::error::Result;
use crate::object::Obj;
use crate::proc::Proc;
use crate::rte;
use crate::sys::lock::Guarded;
use crate::transport::network::Line;
use crate::transport::{self, Endpoint};

pub struct Peer {
    pub proc: Proc,
    pub endpoint: Endpoint,
    /// Whether `sends` has any, so that a new message must not overtake them.
    pub held_up: Cell<bool>,
    /// Whether it is in [`Peers::busy`].
    listed: Cell<bool>,
    /// Three queues of what found no room, in the order that they are served.
    pub controls: RefCell<VecDeque<Control>>,
    pub sends: RefCell<VecDeque<Obj<Request>>>,
    pub streams: RefCell<VecDeque<Stream>>,
    pub assembly: RefCell<Option<Assembly>>,
    pub pulls: RefCell<Pulls>,
    pub account: Account,
}

pub struct Peers {
    by_proc: RefCell<Vec<Option<&'static Peer>>>,
    pub connected: RefCell<Vec<&'static Peer>>,
    /// Those with something queued or a transfer under way.
    pub busy: RefCell<Vec<&'static Peer>>,
}

pub static PEERS: Guarded<Peers> = Guarded::new(Peers {
    by_proc: RefCell::new(Vec::new()),
    connected: RefCell::new(Vec::new()),
    busy: RefCell::new(Vec::new()),
});

/// Connects now, for a caller that can do something about a failure.
pub fn reach(proc: Proc) -> Result<()> {
    match Peer::known(proc) {
        Some(peer) => ensure!(!peer.has_gone(), MPI_ERR_OTHER, "{proc} has ended"),
        None => _ = Peer::adopt(proc, transport::connect(proc)?),
    }
    Ok(())
}

pub fn line_to(proc: Proc) -> Option<&'static dyn Line> {
    Peer::of(proc).endpoint.line()
}

pub fn has_gone(proc: Proc) -> bool {
    Peer::known(proc).is_some_and(Peer::has_gone)
}

impl Peer {
    #[inline(always)]
    pub fn known(proc: Proc) -> Option<&'static Self> {
        *PEERS.by_proc.borrow().get(proc.index())?
    }

    /// Connects on first use; the library's lock makes that happen once.
    #[inline(always)]
    pub fn of(proc: Proc) -> &'static Self {
        Self::known(proc).unwrap_or_else(|| Self::connect(proc))
    }

    #[cold]
    fn connect(proc: Proc) -> &'static Self {
        Self::adopt(proc, transport::connect(proc).unwrap_or_else(|error| rte::abort(1, format_args!("{error}"))))
    }

    pub fn adopt(proc: Proc, endpoint: Endpoint) -> &'static Self {
        let (held_up, listed, controls, sends, streams, assembly, pulls, account) = Default::default();
        let peer = Box::leak(Box::new(Self {
            proc,
            endpoint,
            held_up,
            listed,
            controls,
            sends,
            streams,
            assembly,
            pulls,
            account,
        }));
        let mut by_proc = PEERS.by_proc.borrow_mut();
        if by_proc.len() <= proc.index() {
            by_proc.resize(proc.index() + 1, None);
        }
        by_proc[proc.index()] = Some(peer);
        PEERS.connected.borrow_mut().push(peer);
        peer
    }

    pub fn has_gone(&self) -> bool {
        self.endpoint.line().is_some_and(Line::is_closed)
    }

    pub fn mark_busy(&'static self) {
        if !self.listed.replace(true) {
            PEERS.busy.borrow_mut().push(self);
        }
    }

    /// Whether it must stay in [`Peers::busy`].
    pub fn stays_busy(&self) -> bool {
        let queued = self.held_up.get() || !self.controls.borrow().is_empty() || !self.streams.borrow().is_empty();
        self.listed.set(queued || !self.pulls.borrow().is_empty());
        self.listed.get()
    }

    #[inline]
    pub fn try_control(&self, control: Control) -> bool {
        // SAFETY: the lane gives the room that was asked for.
        self.endpoint.send(control.header, size_of::<[u64; 3]>(), |room| unsafe {
            room.start.cast::<[u64; 3]>().write_unaligned(control.notes);
        })
    }

    /// Sends it now or later, in order with other controls.
    pub fn control(&'static self, control: Control) {
        let mut controls = self.controls.borrow_mut();
        if !controls.is_empty() || !self.try_control(control) {
            controls.push_back(control);
            self.mark_busy();
        }
    }
}
