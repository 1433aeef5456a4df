//! Every parameter that the library reads. `docs/parameters.md` describes them.

use std::cell::Cell;

use super::Param;
use crate::error::Result;
use crate::sys::lock::Guarded;

/// The one line of documentation on each is the description that tools get.
macro_rules! params {
    ($(#[doc = $about:literal] $id:ident: $name:literal $(or $synonym:literal)? = $default:literal;)*) => {
        $(pub static $id: Param = Param::new($name, $about.trim_ascii(), [$(Some($synonym),)? None][0], $default);)*
        pub static ALL: &[&Param] = &[$(&$id),*];
    };
}

params! {
    /// The components that may join the job: a list to keep, or ^ and a list to drop.
    RTE: "rte" = "";
    /// Above 0, print each step of the choice of an rte component.
    RTE_VERBOSE: "rte_base_verbose" = "0";
    /// The transports that may be used: a list to keep, or ^ and a list to drop.
    BTL: "btl" = "";
    /// Above 0, print each step of the choice of transports.
    BTL_VERBOSE: "btl_base_verbose" = "0";
    /// Whether a rank may read another's memory through the kernel: cma or none.
    SINGLE_COPY: "btl_sm_single_copy_mechanism" or "btl_vader_single_copy_mechanism" = "cma";
    /// The interfaces or networks that TCP may use, such as eth0,10.1.0.0/16. It is ignored where none of them exists.
    TCP_INCLUDE: "btl_tcp_if_include" = "";
    /// The interfaces or networks that TCP may not use.
    TCP_EXCLUDE: "btl_tcp_if_exclude" = "";
    /// The first port at which a rank may listen; 0 lets the system choose.
    TCP_FIRST_PORT: "btl_tcp_port_min_v4" = "0";
    /// How many ports from that one on a rank may try.
    TCP_PORTS: "btl_tcp_port_range_v4" = "65536";
    /// After how many seconds without an answer a peer counts as unreachable.
    TCP_TIMEOUT: "btl_tcp_timeout" = "30";
    /// With cm here and ofi in mtl, libfabric carries all traffic.
    PML: "pml" = "";
    /// Whether libfabric may be used between hosts: ofi, or ^ofi.
    MTL: "mtl" = "";
    /// Above 0, print the choice of a libfabric provider.
    MTL_VERBOSE: "mtl_base_verbose" = "0";
    /// The libfabric providers that may be used.
    OFI_INCLUDE: "mtl_ofi_provider_include" or "opal_common_ofi_provider_include" = "";
    /// The libfabric providers that may not be used.
    OFI_EXCLUDE: "mtl_ofi_provider_exclude" or "opal_common_ofi_provider_exclude" = "";
    /// The components that may serve windows: a list to keep, or ^ and a list to drop.
    OSC: "osc" = "";
    /// Above 0, print each step of the choice of a window's component.
    OSC_VERBOSE: "osc_base_verbose" = "0";
    /// Whether a waiting rank yields its processor at once, as it does when ranks outnumber processors.
    YIELD_WHEN_IDLE: "mpi_yield_when_idle" = "false";
    /// Whether collective operations may go through shared memory instead of messages.
    SHARED_COLLECTIVES: "coll_sm_enable" = "true";
    /// How many collective operations a communicator runs before it gets that shared memory.
    SHARED_COLLECTIVES_AFTER: "coll_sm_after" = "8";
}

/// Reads them all, so that a bad value is reported at the start.
pub fn check() -> Result<()> {
    ALL.iter().try_for_each(|param| param.value().map(drop))
}

static FROZEN: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));

/// From now on no value changes, since components act on what they have read.
pub fn freeze() {
    FROZEN.set(true);
}

pub fn are_frozen() -> bool {
    FROZEN.get()
}
