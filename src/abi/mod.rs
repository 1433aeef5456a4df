//! The C interface: the generated exports, and the few symbols that are not procedures.

mod callbacks;
mod failure;
#[cfg(not(feature = "standard-abi"))]
mod fortran;
mod inventory;
mod objectless;
#[cfg(not(feature = "standard-abi"))]
mod sentinels;

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, unused_unsafe, reason = "the code is generated")]
mod exports {
    use std::ffi::{c_char, c_int, c_void};

    use super::failure::checked;
    use super::objectless::{checked_by, tool_call};
    use crate::api;
    use crate::api::kinds::*;
    use crate::api::plan::Collective;
    use crate::sys::lock;

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}
