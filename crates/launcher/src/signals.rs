//! Signals, as a file that the main loop can poll.

use std::fs::File;
use std::io::{self, Read};
use std::mem::zeroed;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd};

use libc::{SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGURG, SIGUSR1, SIGUSR2};

/// These end the job.
pub const ENDING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
const OTHERS: [i32; 8] = [SIGCHLD, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGTTIN, SIGURG];

pub struct Signals {
    file: File,
    /// The mask that the launcher was given, which the ranks get too.
    pub original_mask: libc::sigset_t,
}

impl Signals {
    /// Call it before any thread starts. A signal that was ignored, as under `nohup`, stays so.
    pub fn capture() -> io::Result<Self> {
        // SAFETY: the structures are valid as zeros, and the new descriptor has no other owner.
        unsafe {
            libc::signal(SIGCHLD, libc::SIG_DFL);
            let (mut set, mut original_mask, mut action) = (zeroed(), zeroed(), zeroed::<libc::sigaction>());
            for signal in ENDING.into_iter().chain(OTHERS) {
                libc::sigaction(signal, std::ptr::null(), &mut action);
                if action.sa_sigaction != libc::SIG_IGN {
                    libc::sigaddset(&mut set, signal);
                }
            }
            libc::sigprocmask(libc::SIG_BLOCK, &set, &mut original_mask);
            match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => Err(io::Error::last_os_error()),
                file => Ok(Self { file: File::from_raw_fd(file), original_mask }),
            }
        }
    }

    pub fn next(&self) -> Option<i32> {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        (&self.file).read_exact(&mut record).ok()?;
        Some(i32::from_ne_bytes(*record.first_chunk()?))
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

pub fn describe(signal: i32) -> String {
    // SAFETY: strsignal returns a string for any number, and only this thread calls it.
    format!("signal {signal} ({})", unsafe { std::ffi::CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy())
}

pub fn set_of(signals: &[i32]) -> libc::sigset_t {
    // SAFETY: zeros are an empty set.
    let mut set = unsafe { zeroed() };
    for &signal in signals {
        // SAFETY: the set is valid.
        unsafe { libc::sigaddset(&mut set, signal) };
    }
    set
}

/// It is one system call, so it may run between `fork` and `exec`.
pub fn set_mask(mask: &libc::sigset_t) {
    // SAFETY: the mask is valid.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, mask, std::ptr::null_mut()) };
}
