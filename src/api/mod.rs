//! One typed function for each MPI procedure, a file for each chapter.
//!
//! The signature is the specification. From each `pub fn` here, the build makes the C exports:
//!
//! | In Rust | In C |
//! |---|---|
//! | `pub fn comm_rank(..) -> Result<()>` | `MPI_Comm_rank` and `PMPI_Comm_rank` |
//! | a parameter that is wider in `_c` calls, such as [`kinds::Count`] | also the `_c` form |
//! | `-> Result<impl Collective>` | the blocking, `MPI_I...`, `_init` and `MPIX_..._init` forms |
//! | `#[doc(alias = "MPI_Old_name")]` | that name too; one that ends in `_x` is of the large form |
//! | `pub fn mpix_query_cuda_support` | `MPIX_Query_cuda_support` |
//! | `pub fn t_cvar_read` | `MPI_T_cvar_read`, which returns its code and calls no error handler |
//!
//! Each parameter's type, from [`kinds`], converts and checks the argument. The library's lock is held.

pub mod kinds;

pub mod abi;
pub mod attributes;
pub mod buffered;
pub mod collectives;
pub mod communicators;
pub mod datatype_constructors;
pub mod datatype_decoding;
pub mod datatype_lookup;
pub mod datatypes;
pub mod dynamic;
pub mod environment;
pub mod errors;
pub mod generalized;
pub mod graphs;
pub mod groups;
pub mod handles;
pub mod info;
pub mod io;
pub mod neighborhood;
pub mod operations;
pub mod p2p;
pub mod partitioned;
pub mod plan;
pub mod probes;
pub mod reductions;
pub mod requests;
pub mod rma;
pub mod sessions;
pub mod statuses;
pub mod tool;
pub mod topologies;

/// What nearly every chapter uses.
mod prelude {
    pub use std::ffi::c_void;

    pub use super::kinds::*;
    pub use crate::buffer::Buffer;
    pub use crate::comm::Comm;
    pub use crate::consts::*;
    pub use crate::datatype::Datatype;
    pub use crate::engine::{Request, Status};
    pub use crate::error::{Error, Result};
    pub use crate::group::Group;
    pub use crate::info::Info;
    pub use crate::object::{Obj, Object};
    pub use crate::op::Op;
}
