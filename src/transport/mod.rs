//! Transports: ordered frames to a peer, and bulk copies from its memory. They know nothing of tags.
//!
//! This file is the BML: it makes a peer's [`Endpoint`] on first use, over the best BTL that reaches it.

pub mod sm;

use std::cell::OnceCell;

pub use sm::Endpoint;
pub use sm::link::{Frame, Header, INLINE};

use crate::error::Result;
use crate::mca::{Framework, params};
use crate::proc::Proc;
use crate::rte::{self, Job};
use crate::sys::lock::Guarded;

/// An opened transport.
pub struct Btl {
    reaches: fn(Proc) -> bool,
    connect: fn(Proc) -> Endpoint,
    /// Whether the peers it reaches can also map our [`sm::Region`]s.
    shares_memory: bool,
}

static FRAMEWORK: Framework<Job, Btl> =
    Framework { filter: &params::BTL, verbose: &params::BTL_VERBOSE, components: &[sm::SELF, sm::SM] };

static BTLS: Guarded<OnceCell<Vec<Btl>>> = Guarded::new(OnceCell::new());

pub fn open(job: &'static Job) -> Result<()> {
    if BTLS.get().is_none() {
        let btls = FRAMEWORK.select_all(job)?;
        sm::node::attach(job)?;
        BTLS.get_or_init(|| btls);
    }
    Ok(())
}

fn best(peer: Proc) -> Option<&'static Btl> {
    BTLS.get()?.iter().find(|btl| (btl.reaches)(peer))
}

pub fn shares_memory(peer: Proc) -> bool {
    best(peer).is_some_and(|btl| btl.shares_memory)
}

/// The caller keeps the endpoint, and asks once for each peer.
pub fn connect(peer: Proc) -> Endpoint {
    let Some(btl) = best(peer) else {
        rte::abort(1, format_args!("no transport reaches rank {} with btl = \"{}\"", peer.0, params::BTL.text()))
    };
    (btl.connect)(peer)
}
