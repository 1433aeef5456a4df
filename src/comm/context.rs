//! Context ids. A process mints them from its own rank and a counter, so no two are ever equal, no
//! table limits them, and threads need not agree. Disjoint groups may share one.

use std::cell::Cell;
use std::hash::Hash;

use crate::buffer::Buffer;
use crate::coll::{self, Call, Channel, Root, Team};
use crate::engine::Context;
use crate::error::Result;
use crate::sys::lock::Guarded;
use crate::{proc, rte, sys};

pub const WORLD: Context = Context(0);
pub const SELF: Context = Context(Channel::SPAN);
/// For a team whose id is not yet agreed.
pub const PENDING: Context = Context(2 * Channel::SPAN);

const COUNTER_BITS: u32 = 42;
/// How many ids a communicator gets at once, so that making most of its children takes no message.
const BATCH: u64 = 32;

/// It starts above the predefined ids.
static NEXT: Guarded<Cell<u64>> = Guarded::new(Cell::new(16 * Channel::SPAN));

/// The first of `count` consecutive new ids.
pub fn mint(count: u64) -> u64 {
    if proc::knows_other_jobs() {
        return mint_for_any_job(count);
    }
    let first = NEXT.replace(NEXT.get() + count * Channel::SPAN);
    assert!(NEXT.get() < 1 << COUNTER_BITS, "this process has used up its context ids");
    u64::from(rte::job().me.0) << COUNTER_BITS | first
}

/// Ranks and counters repeat in other jobs, so there chance keeps ids apart: at least 55 bits of it.
pub fn mint_for_any_job(count: u64) -> u64 {
    (u64::from_ne_bytes(sys::random()) | 1 << 63) & !((count * Channel::SPAN).next_power_of_two() - 1)
}

/// Where processes that share no communicator meet, to agree on an id. No counted id has the top bit.
pub fn rendezvous(name: impl Hash) -> Context {
    Context((sys::digest(name) | 1 << 63) & !(Channel::SPAN - 1))
}

/// The first of `count` new ids, the same on every rank of the call, on both sides.
pub async fn agree(call: &Call<'_>, count: u64) -> Context {
    let (mut ours, mut theirs) = ([if call.rank() == 0 { mint(count) } else { 0 }], [u64::MAX]);
    let root = if call.rank() == 0 { Root::Me } else { Root::Peer(0) };
    coll::bcast(&call.own_side(), &Buffer::of(&mut ours), root).await;
    if call.is_inter() {
        coll::trade(call, &Buffer::of(&mut ours), &Buffer::of(&mut theirs)).await;
    }
    Context(ours[0].min(theirs[0]))
}

/// The ids that a communicator has left for its children. Its ranks use them up in step.
#[derive(Default)]
pub struct Reserve {
    next: Cell<u64>,
    left: Cell<u64>,
}

impl Reserve {
    /// A blocking collective call on `team`.
    pub fn take(&self, team: &Team) -> Result<Context> {
        if self.left.get() == 0 {
            team.run_blocking(async |call| self.next.set(agree(call, BATCH).await.0))?;
            self.left.set(BATCH);
        }
        Ok(self.take_if_any().expect("there is one left"))
    }

    pub fn latest(&self) -> Option<Context> {
        self.next.get().checked_sub(Channel::SPAN).map(Context)
    }

    pub fn take_if_any(&self) -> Option<Context> {
        self.left.set(self.left.get().checked_sub(1)?);
        Some(Context(self.next.replace(self.next.get() + Channel::SPAN)))
    }
}
