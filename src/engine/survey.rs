//! The engine's unfinished business, for the report on a rank that has long been idle. Nothing here is quick.

use std::cell::RefCell;

use super::envelope::Envelope;
use super::peer::PEERS;
use super::request::{Request, Work};
use super::wait::Waiter;
use super::{inbound, outbound, progress};
use crate::object::Obj;
use crate::proc::Proc;
use crate::sys::lock::Guarded;
use crate::{rte, sys};

/// What the sleeping probes look for. They post nothing.
static PROBES: Guarded<RefCell<Vec<Envelope>>> = Guarded::new(RefCell::new(Vec::new()));

/// A send, a receive or a probe that has found no match.
pub struct Pending {
    pub envelope: Envelope,
    /// `None` unless it is a send.
    pub to: Option<Proc>,
    pub bytes: usize,
    /// Whether a call or a task holds it, and not only the program's handle and its queue.
    pub is_awaited: bool,
}

/// [`super::wait_for`], for a check that looks for a message with that pattern.
#[inline(always)]
pub fn wait_for_message<T>(pattern: Option<Envelope>, check: impl Fn() -> Option<T>) -> T {
    loop {
        if let Some(found) = check() {
            return found;
        }
        let (before, mut waiter) = (progress::activity(), Waiter::new());
        let has_news = || progress::activity() != before;
        while !has_news() {
            if waiter.is_asleep() { doze_as_probe(&mut waiter, pattern, &has_news) } else { waiter.turn(&has_news) }
        }
    }
}

#[cold]
fn doze_as_probe(waiter: &mut Waiter, pattern: Option<Envelope>, has_news: &dyn Fn() -> bool) {
    PROBES.borrow_mut().extend(pattern);
    waiter.turn(has_news);
    let mut probes = PROBES.borrow_mut();
    probes.iter().position(|&other| Some(other) == pattern).map(|at| probes.swap_remove(at));
}

pub fn pending() -> Vec<Pending> {
    let probe = |&envelope| Pending { envelope, to: None, bytes: 0, is_awaited: true };
    let mut all: Vec<_> = PROBES.borrow().iter().map(probe).collect();
    let mut add = |envelope, to, request: &Obj<Request>| {
        all.push(Pending { envelope, to, bytes: request.buffer.len(), is_awaited: request.inner_references() > 1 });
    };
    inbound::for_each_posted(|pattern, request| add(pattern, None, request));
    let mut add_send = |request: &Obj<Request>| {
        if let Work::Send(outgoing) = request.work {
            add(outgoing.envelope, Some(outgoing.to), request);
        }
    };
    outbound::for_each_awaiting(&mut add_send);
    PEERS.connected.borrow().iter().for_each(|peer| peer.sends.borrow().iter().for_each(&mut add_send));
    all
}

/// The frames sent on networks less those consumed. Each direction of each line has a weight of its own, so the sum
/// over some processes is zero only if none is in flight between them, and no line in use leads elsewhere.
pub fn traffic() -> u64 {
    let me = rte::job().me.name();
    let peers = PEERS.connected.borrow();
    let lines = peers.iter().filter_map(|peer| Some((peer.proc.name(), peer.endpoint.line()?)));
    lines.filter(|(_, line)| !line.is_closed()).fold(0, |sum, (peer, line)| {
        let [sent, consumed] = line.frames();
        let weigh = |count: u64, way| count.wrapping_mul(sys::digest(way) | 1);
        sum.wrapping_add(weigh(sent, (me, peer))).wrapping_sub(weigh(consumed, (peer, me)))
    })
}
