//! oxmpi's `libmpi`. `docs/architecture.md` explains the layers; each group below uses only those above it.

// What serves only Fortran is left unused there.
#![cfg_attr(feature = "standard-abi", allow(dead_code, unused_imports))]

#[macro_use]
mod error;
mod consts;
mod mca;
mod object;
mod sys;

mod buffer;
mod datatype;
mod group;
mod info;
mod op;
mod proc;
mod rte;
mod section;

mod transport;

mod engine;

mod coll;

mod attr;
mod bsend;
mod comm;
mod errhandler;
mod instance;
mod session;
mod topo;

mod external32;
mod io;
mod partitioned;
mod rma;

mod stall;
mod tool;

mod api;

mod abi;
