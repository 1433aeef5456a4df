//! What the library and the launcher must agree on: their conversation, and where parameters come from.

pub mod hardware;
pub mod install;
pub mod launch_parameters;
pub mod lifeline;
pub mod link;
pub mod messages;
pub mod node_memory;
pub mod seal;
pub mod settings;
pub mod stall;
pub mod topology;

/// The identity that tools parse to recognise Open MPI.
pub const OPEN_MPI_VERSION: &str = "5.0.11";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn random() -> std::io::Result<u64> {
    random_bytes().map(u64::from_ne_bytes)
}

fn random_bytes<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    rustix::rand::getrandom(&mut bytes[..], rustix::rand::GetRandomFlags::empty())?;
    Ok(bytes)
}
