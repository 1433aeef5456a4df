//! What the library and the launcher must agree on: their conversation, and where parameters come from.

pub mod hardware;
pub mod lifeline;
pub mod link;
pub mod node_memory;
pub mod settings;

/// The identity that tools parse to recognise Open MPI.
pub const OPEN_MPI_VERSION: &str = "5.0.11";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
