//! One-sided communication.

pub mod memory;
