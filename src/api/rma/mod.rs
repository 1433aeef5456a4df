//! One-sided communication.

pub mod accesses;
pub mod epochs;
pub mod memory;
pub mod properties;
pub mod windows;
