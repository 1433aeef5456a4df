//! The operating system and the processor, behind small interfaces.

pub mod copy;
pub mod lock;
pub mod mapping;
pub mod process;
pub mod scratch;
pub mod stack;
pub mod threads;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;
use std::{io, thread};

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

/// Bytes that nobody can guess.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    let filled =
        rustix::io::retry_on_intr(|| rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty()));
    assert_eq!(filled, Ok(N), "the kernel gives no random numbers");
    bytes
}

/// A number that is the same for equal values in every process, and all but surely differs for others.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Starts a thread that gets no signals: they belong to the program's threads.
pub fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<thread::Thread> {
    // SAFETY: zeros are a valid set, and the calls get valid pointers.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned.map(|handle| handle.thread().clone())
    }
}
