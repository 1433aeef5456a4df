//! The bytes of messages that came before their receives. When they are many, peers are asked to send offers instead.
//!
//! A peer on this host sees a flag. One on a network may send only so much before it has had a [receipt](wire::RECEIPT).

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::peer::Peer;
use super::wire::{self, Control};
use crate::rte;
use crate::sys::lock::Guarded;
use crate::transport::Header;
use crate::transport::sm::node;

const ENOUGH: usize = 16 << 20;
const ON_CREDIT: usize = 8 << 20;

static TOTAL: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

pub struct Hoarded(pub Box<[MaybeUninit<u8>]>);

impl Hoarded {
    pub fn new(len: usize) -> Self {
        set_total(TOTAL.get() + len);
        Self(Box::new_uninit_slice(len))
    }
}

impl Drop for Hoarded {
    fn drop(&mut self) {
        set_total(TOTAL.get() - self.0.len());
    }
}

fn set_total(total: usize) {
    if (TOTAL.replace(total) > ENOUGH) != (total > ENOUGH) {
        node::get().desk(rte::job().me).set_congested(total > ENOUGH);
    }
}

/// The count of the bytes in medium messages between us and a peer on a network.
#[derive(Default)]
pub struct Account {
    /// Those that we have sent, and those that we have taken, with no receipt yet.
    sent: Cell<usize>,
    taken: Cell<usize>,
    /// What the last receipt in each direction said.
    peer_is_congested: Cell<bool>,
    said_congested: Cell<bool>,
}

impl Account {
    pub fn has_credit(&self) -> bool {
        self.sent.get() < ON_CREDIT
    }

    pub fn charge(&self, len: usize) {
        self.sent.update(|sent| sent + len);
    }

    pub fn take_receipt(&self, [len, congested]: [u64; 2]) {
        self.sent.update(|sent| sent.saturating_sub(len as usize));
        self.peer_is_congested.set(congested != 0);
    }
}

impl Peer {
    /// Whether it wants no more than it must take.
    #[inline(always)]
    pub fn is_congested(&self) -> bool {
        self.endpoint.memory().map_or(self.account.peer_is_congested.get(), |link| link.is_congested())
    }

    /// It has sent a medium message of `len` bytes, or an offer.
    pub fn account_for(&'static self, len: usize) {
        let (Account { taken, said_congested, .. }, congested) = (&self.account, TOTAL.get() > ENOUGH);
        if self.endpoint.line().is_some() {
            taken.update(|taken| taken + len);
            if said_congested.replace(congested) != congested || taken.get() >= ON_CREDIT / 2 {
                let header = Header { kind: wire::RECEIPT, words: [taken.take() as u64, congested.into()] };
                self.control(Control { header, notes: [0; 3] });
            }
        }
    }
}
