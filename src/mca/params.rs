//! Every parameter that the library reads. `docs/parameters.md` describes them.

use super::Param;
use crate::error::Result;

macro_rules! params {
    ($($id:ident: $name:literal $(or $synonym:literal)? = $default:literal;)*) => {
        $(pub static $id: Param = Param::new($name, [$(Some($synonym),)? None][0], $default);)*
        pub static ALL: &[&Param] = &[$(&$id),*];
    };
}

params! {
    RTE: "rte" = "";
    RTE_VERBOSE: "rte_base_verbose" = "0";
    BTL: "btl" = "";
    BTL_VERBOSE: "btl_base_verbose" = "0";
    SINGLE_COPY: "btl_sm_single_copy_mechanism" or "btl_vader_single_copy_mechanism" = "cma";
    OSC: "osc" = "";
    OSC_VERBOSE: "osc_base_verbose" = "0";
    YIELD_WHEN_IDLE: "mpi_yield_when_idle" = "0";
    SHARED_COLLECTIVES: "coll_sm_enable" = "1";
    SHARED_COLLECTIVES_AFTER: "coll_sm_after" = "8";
}

/// Reads them all, so that a bad value is reported at the start.
pub fn check() -> Result<()> {
    ALL.iter().try_for_each(|param| param.value().map(drop))
}
