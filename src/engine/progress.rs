//! One pass over all pending work.

use std::cell::Cell;

use super::peer::{PEERS, Peer};
use super::{deputy, inbound, outbound, task, transfer, wait, wire};
use crate::error::Result;
use crate::rte;
use crate::rte::Job;
use crate::sys::lock::Guarded;
use crate::transport::network::{self, Network, News};
use crate::transport::sm::{self, node};
use crate::transport::{self, Endpoint};

/// How many frames are taken from one lane before the others get their turn.
const BATCH: usize = 64;

/// It grows whenever anything happens, so a waiter can tell that it is idle.
static ACTIVITY: Guarded<Cell<u64>> = Guarded::new(Cell::new(0));
/// The lane that the next pass starts at.
static CURSOR: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

pub fn open(job: &'static Job) -> Result<()> {
    transport::open(job, deputy::summon)?;
    network::set_active(true);
    wait::configure(job);
    Ok(())
}

/// Waits until this process could end, and lose nothing that it has sent.
pub fn leave() {
    network::set_active(false);
    wait::unaided(|| task::block_on(task::until(|| network::all().all(Network::is_drained))));
}

/// Notes that something happened which a waiter, perhaps in another thread, may care about.
#[inline(always)]
pub fn stir() {
    ACTIVITY.update(|count| count + 1);
    wait::wake_own_threads();
}

#[inline(always)]
pub fn activity() -> u64 {
    ACTIVITY.get()
}

#[inline(always)]
pub fn has_chores() -> bool {
    task::any_unfinished() || any_busy()
}

#[inline(always)]
pub fn any_busy() -> bool {
    !PEERS.busy.borrow().is_empty()
}

/// Whether no message is on its way in. Those who wait for this are woken by its last frame.
pub fn nothing_arriving() -> bool {
    PEERS.connected.borrow().iter().all(|peer| peer.assembly.borrow().is_none() && peer.pulls.borrow().is_empty())
}

/// Stops taking frames once `enough`: looking at the next slot would cost a cache miss on the way out.
#[inline]
pub fn pass(desk: &node::Desk, enough: &dyn Fn() -> bool) {
    listen(desk, enough);
    if has_chores() {
        do_chores(task::Which::All);
    }
}

pub fn pass_as_deputy() {
    listen(node::get().desk(rte::job().me), &|| false);
    do_chores(task::Which::Services);
}

#[inline(always)]
fn listen(desk: &node::Desk, enough: &dyn Fn() -> bool) {
    if desk.has_visitors() {
        admit_visitors();
    }
    if network::is_in_use() {
        poll_networks();
    }
    take_frames(enough);
}

#[inline(never)]
fn poll_networks() {
    for network in network::all() {
        network.poll(&mut |news| {
            match news {
                News::Visitor(proc, line) => _ = Peer::adopt(proc, Endpoint::Network(line)),
                News::Movement => {}
                News::Departure => {
                    PEERS.connected.borrow_mut().retain(|peer| !peer.has_gone());
                    CURSOR.set(0);
                }
            }
            stir();
        });
    }
}

#[cold]
fn admit_visitors() {
    node::get().admit_visitors(|proc| _ = Peer::of(proc));
}

#[inline(always)]
fn take_frames(enough: &dyn Fn() -> bool) {
    // Handling a frame talks only to its sender, so it connects to no one new.
    let peers = PEERS.connected.borrow();
    let mut index = CURSOR.get();
    for _ in 0..peers.len() {
        let peer = peers[index];
        index = if index + 1 == peers.len() { 0 } else { index + 1 };
        for taken in 0..BATCH {
            // The frames before it may let a task post its receive, which saves copying it aside.
            let Some(frame) = peer.endpoint.peek().filter(|frame| taken == 0 || !wire::starts_long_message(frame))
            else {
                break;
            };

            inbound::handle(peer, frame);
            peer.endpoint.consume(&frame);
            stir();
            if enough() {
                return CURSOR.set(index);
            }
        }
    }
}

#[inline(never)]
fn do_chores(tasks: task::Which) {
    PEERS.busy.borrow_mut().retain(|&peer| {
        outbound::flush(peer);
        transfer::push_streams(peer);
        transfer::fetch_if_stalled(peer);
        peer.stays_busy()
    });
    task::run_parked(tasks);
}

/// The payload bytes that this process has moved over a transport: those it sent, and those it fetched.
pub fn bytes_moved(transport: &str) -> u64 {
    let peers = PEERS.connected.borrow();
    let links = peers.iter().filter_map(|peer| peer.endpoint.memory()).filter(|link| link.transport() == transport);
    network::named(transport).map_or_else(|| links.map(sm::Endpoint::bytes_moved).sum(), Network::bytes_moved)
}
