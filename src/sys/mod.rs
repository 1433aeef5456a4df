//! The operating system and the processor, behind small interfaces.

pub mod copy;
pub mod lock;
pub mod mapping;
pub mod process;
pub mod scratch;

use std::time::Duration;

use rustix::time::{ClockId, clock_getres, clock_gettime};

/// Time on the host's monotonic clock, which all its ranks share.
pub fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

pub fn clock_resolution() -> Duration {
    clock_getres(ClockId::Monotonic).try_into().unwrap_or_default()
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
