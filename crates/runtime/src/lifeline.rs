//! Ties the life of processes to a pipe, with no thread to watch it.

use std::io;
use std::os::fd::RawFd;

const F_SETSIG: libc::c_int = 10;

/// Has the kernel send `SIGKILL` to `owner` (a process, or a group if negative) at the next event on `file`.
///
/// It makes only system calls, so it may run between `fork` and `exec`.
pub fn arm(file: RawFd, owner: i32) -> io::Result<()> {
    for (command, value) in [(libc::F_SETOWN, owner), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)] {
        // SAFETY: these commands take an integer and touch no memory.
        if unsafe { libc::fcntl(file, command, value) } == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}
