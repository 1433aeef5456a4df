//! Algorithms made of messages, which work over any transport.

pub mod halving;
pub mod movement;
pub mod reduction;
