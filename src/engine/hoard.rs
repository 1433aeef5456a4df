//! The bytes of messages that came before their receives. When they are many, peers are asked to send offers instead.

use std::cell::Cell;
use std::mem::MaybeUninit;

use crate::rte;
use crate::sys::lock::Guarded;
use crate::transport::sm::node;

const ENOUGH: usize = 16 << 20;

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
