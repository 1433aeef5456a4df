//! Algorithms made of messages, which work over any transport.

pub mod movement;
pub mod reduction;
