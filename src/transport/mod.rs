//! Transports: ordered frames to a peer, and bulk copies. They know nothing of tags.
//!
//! This file is the BML: it makes a peer's [`Endpoint`] on first use, over the best BTL that reaches it.

mod endpoint;
pub mod network;
#[cfg(libfabric)]
mod ofi;
pub mod sm;
mod tcp;

use std::cell::OnceCell;

pub use endpoint::Endpoint;
pub use sm::link::{Frame, Header, INLINE};

use crate::error::Result;
use crate::mca::{Framework, params};
use crate::proc::Proc;
use crate::rte::Job;
use crate::sys::lock::Guarded;

/// An opened transport.
pub enum Btl {
    /// The peers that it reaches can also map our [`sm::Region`]s.
    Memory { reaches: fn(Proc) -> bool },
    /// It is started only when some peer needs it.
    Network(network::Starter),
}

pub static FRAMEWORK: Framework<Job, Btl> = Framework {
    filter: &params::BTL,
    verbose: &params::BTL_VERBOSE,
    components: &[
        sm::SELF,
        sm::SM,
        #[cfg(libfabric)]
        ofi::OFI,
        tcp::TCP,
    ],
};

static BTLS: Guarded<OnceCell<Vec<Btl>>> = Guarded::new(OnceCell::new());

/// `on_backlog` is called when a network holds bytes that will not leave unless it is polled.
pub fn open(job: &'static Job, on_backlog: fn()) -> Result<()> {
    if BTLS.get().is_some() {
        return Ok(());
    }
    ensure!(cfg!(libfabric) || !is_cm(), MPI_ERR_OTHER, "mtl = ofi: oxmpi was built without libfabric's headers");
    let btls = FRAMEWORK.select_all(job, if is_cm() { "self,ofi".into() } else { params::BTL.text() })?;
    sm::node::attach(job)?;
    let starters = BTLS.get_or_init(|| btls).iter().filter_map(|btl| match btl {
        Btl::Network(starter) => Some(*starter),
        Btl::Memory { .. } => None,
    });
    network::prepare(starters.collect(), on_backlog);
    if !(0..job.size as u32).map(Proc).all(|rank| rank == job.me || shares_memory(rank)) {
        job.publish_card(network::own_card()?)?;
    }
    Ok(())
}

/// Whether the parameters say, in Open MPI's way, that libfabric is to carry everything.
fn is_cm() -> bool {
    params::PML.names("cm") && params::MTL.names("ofi")
}

pub fn shares_memory(peer: Proc) -> bool {
    BTLS.get().into_iter().flatten().any(|btl| matches!(btl, Btl::Memory { reaches } if reaches(peer)))
}

/// The caller keeps the endpoint, and asks once for each peer.
pub fn connect(peer: Proc) -> Result<Endpoint> {
    // Scripts that name only networks leave `self` out.
    if shares_memory(peer) || peer == crate::rte::job().me {
        Ok(Endpoint::Memory(sm::Endpoint::new(peer)))
    } else {
        network::dial(peer).map(Endpoint::Network)
    }
}
