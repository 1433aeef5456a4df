//! What the transports between hosts have in common.
//!
//! A process starts its networks when it first needs one, and sums up its addresses on a *card*. The card holds a
//! secret too, so only those who were given it can connect. A pair uses the best network that is on both cards.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};

use super::{Frame, Header};
use crate::error::Result;
use crate::mca::params;
use crate::proc::{Name, Proc};
use crate::sys::lock::Guarded;
use crate::sys::process::Direction;
use crate::{rte, sys};

/// Open MPI sends this much over TCP without waiting for a receive.
pub const LONGEST_FRAME: usize = 64 << 10;

/// How a peer names memory that has been prepared for it: an address, to which offsets may be added, and a key.
pub type Landing = [u64; 2];

/// A poll sets it when an operation is over.
pub type Flag = Rc<Cell<bool>>;

/// The connection to one peer. Frames and bulks arrive in the order that they were sent.
pub trait Line {
    /// Whether it can take two more frames, or a bulk.
    fn has_room(&self) -> bool;
    /// The payload is free on return.
    fn send(&self, header: Header, payload: &[u8]);
    fn peek(&self) -> Option<Frame>;
    fn consume(&self);
    /// How many frames and bulks have been sent, and how many consumed.
    fn frames(&self) -> [u64; 2];

    /// Prepares for a bulk that goes straight to `to`, if it can.
    ///
    /// # Safety
    /// The memory must stay valid until the bulk's frame has come.
    unsafe fn expect(&self, to: *mut u8, len: usize) -> Option<Landing>;

    /// Sends the bulk that the peer has expected longest. It then gets `header` as an empty frame.
    ///
    /// # Safety
    /// The memory must stay valid until the flag is set.
    unsafe fn deliver(&self, header: Header, from: *const u8, len: usize, landing: Landing) -> Flag;

    /// Starts a copy to or from memory that the peer has [exposed](Network::expose). The flag is set at its end.
    ///
    /// # Safety
    /// The local memory must stay valid until then.
    unsafe fn access(&self, _: Direction, _local: *mut u8, _len: usize, _remote: Landing) -> Option<Flag> {
        None
    }

    /// Whether the peer has gone, and all its frames have been consumed.
    fn is_closed(&self) -> bool;
}

/// What a poll has to tell.
pub enum News {
    Visitor(Proc, Rc<dyn Line>),
    /// Bytes have moved, though perhaps no whole frame.
    Movement,
    /// A line has closed.
    Departure,
}

pub trait Network {
    fn address(&self) -> Vec<u8>;
    /// `Ok(None)` if that address is of no use to this network.
    fn dial(&self, peer: Proc, address: &[u8], secret: &Secret) -> Result<Option<Rc<dyn Line>>>;
    /// Sends what it can of the backlog, and finds out which lines have frames.
    fn poll(&self, hear: &mut dyn FnMut(News));
    /// Has this rank's bell rung when a poll would next find work. Returns false if it cannot.
    fn watch(&self) -> bool;

    /// Lets peers [`Line::access`] memory, if this network can, until the second value is dropped.
    ///
    /// # Safety
    /// The memory must stay valid until then.
    unsafe fn expose(&self, _start: *mut u8, _len: usize) -> Option<(Landing, Box<dyn Any>)> {
        None
    }

    fn has_backlog(&self) -> bool;
    /// Tells the peers that this process may now end.
    fn say_goodbye(&self);
    /// Whether all that was sent would arrive even if this process ended now.
    fn is_drained(&self) -> bool;
    fn bytes_moved(&self) -> u64;
}

#[derive(Clone, Copy)]
pub struct Starter {
    pub name: &'static str,
    /// `Ok(None)` if the host turns out to have no such network.
    pub start: fn(Secret) -> Result<Option<&'static dyn Network>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Secret([u8; 16]);

pub type Proof = [u8; 32];

impl Secret {
    fn mac(&self, claim: &impl Serialize) -> Hmac<sha2::Sha256> {
        Hmac::new_from_slice(&self.0).map(|mac: Hmac<_>| mac.chain_update(encode(claim))).expect("any key will do")
    }

    /// Shows that the maker of `claim` knows the secret, without giving it away.
    pub fn prove(&self, claim: &impl Serialize) -> Proof {
        self.mac(claim).finalize().into_bytes().into()
    }

    pub fn confirms(&self, claim: &impl Serialize, proof: &Proof) -> bool {
        self.mac(claim).verify_slice(proof).is_ok()
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be serialised")
}

#[derive(Serialize, Deserialize)]
struct Card {
    secret: Secret,
    host: String,
    addresses: Vec<(String, Vec<u8>)>,
}

struct Started {
    networks: Vec<(&'static str, &'static dyn Network)>,
    card: Vec<u8>,
}

static STARTERS: Guarded<OnceCell<Vec<Starter>>> = Guarded::new(OnceCell::new());
static STARTED: Guarded<OnceCell<Started>> = Guarded::new(OnceCell::new());
static HAS_LEFT: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
static WITHDRAWN: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
static ON_BACKLOG: Guarded<Cell<fn()>> = Guarded::new(Cell::new(|| ()));

pub(super) fn prepare(starters: Vec<Starter>, on_backlog: fn()) {
    STARTERS.get_or_init(|| starters);
    ON_BACKLOG.set(on_backlog);
}

pub(super) fn report_backlog() {
    ON_BACKLOG.get()();
}

fn started() -> Result<&'static Started> {
    if let Some(started) = STARTED.get() {
        return Ok(started);
    }
    let (secret, mut networks) = (Secret(sys::random()), Vec::new());
    for Starter { name, start } in STARTERS.get().into_iter().flatten() {
        networks.extend(start(secret)?.map(|network| (*name, network)));
    }
    let addresses = networks.iter().map(|&(name, network)| (name.to_owned(), network.address())).collect();
    let card = encode(&Card { secret, host: sys::host_name(), addresses });
    Ok(STARTED.get_or_init(|| Started { networks, card }))
}

pub fn own_card() -> Result<&'static [u8]> {
    Ok(&started()?.card)
}

pub(super) fn own_name() -> Name {
    rte::job().me.name()
}

pub(super) fn dial(peer: Proc) -> Result<Rc<dyn Line>> {
    let ours = &started()?.networks;
    let unreached = || error!(MPI_ERR_OTHER, "no transport reaches {peer} with btl = \"{}\"", params::BTL.text());
    let card = match peer.card() {
        None if ours.is_empty() || peer.is_foreign() => return Err(unreached()),
        None => rte::job().card_of(peer)?,
        Some(card) => card.to_vec(),
    };
    let card: Card = postcard::from_bytes(&card).map_err(|_| unreached())?;
    let mut ours = ours.clone();
    // TCP can tell when the process of another job has gone.
    ours.sort_by_key(|&(name, _)| peer.is_foreign() && name != "tcp");
    for (name, network) in ours {
        if let Some((_, address)) = card.addresses.iter().find(|(theirs, _)| *theirs == name)
            && let Some(line) = network
                .dial(peer, address, &card.secret)
                .inspect_err(|_| _ = (!peer.is_foreign()).then(defer_to_launcher))
                .map_err(|error| error.about(format_args!("cannot reach {peer} on {} by {name}", card.host)))?
        {
            return Ok(line);
        }
    }
    Err(unreached())
}

#[inline(always)]
pub fn is_in_use() -> bool {
    STARTED.get().is_some()
}

/// The networks that have been started.
pub fn all() -> impl Iterator<Item = &'static dyn Network> {
    STARTED.get().filter(|_| !WITHDRAWN.get()).into_iter().flat_map(|it| &it.networks).map(|&(_, network)| network)
}

/// Ends the use of all networks as the process exits, unless an exit handler may yet call MPI.
#[cfg(libfabric)]
pub(super) fn withdraw() -> bool {
    WITHDRAWN.set(HAS_LEFT.get());
    WITHDRAWN.get()
}

/// Notes whether MPI is in use.
pub fn set_active(active: bool) {
    if !HAS_LEFT.replace(!active) && !active {
        all().for_each(Network::say_goodbye);
    }
}

/// Returns whether a rank may sleep until its bell rings.
pub fn watch() -> bool {
    all().fold(true, |rings, network| network.watch() & rings)
}

pub fn has_backlog() -> bool {
    all().any(Network::has_backlog)
}

pub fn named(name: &str) -> Option<&'static dyn Network> {
    STARTED.get()?.networks.iter().find(|(other, _)| *other == name).map(|&(_, network)| network)
}

/// A connection has broken. That matters unless the peer is of another job, and we have disconnected from it.
pub(super) fn lost(peer: Proc, cause: &dyn std::fmt::Display) {
    if peer.is_foreign() && peer.references() == 0 {
        return;
    }
    defer_to_launcher();
    rte::abort(1, format_args!("the connection to {peer} is lost: {cause}"))
}

/// If a peer has died, its launcher knows better why, and ends us first.
fn defer_to_launcher() {
    std::thread::sleep(std::time::Duration::from_secs(2));
}
