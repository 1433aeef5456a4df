//! Other processes: copying to and from their memory, and dying with them.

use std::io;
use std::os::fd::{IntoRawFd, OwnedFd};

use rustix::process::{PTracer, Pid, set_ptracer};

#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
}

/// Copies between `local` and the address `remote` in process `pid`. On failure, part may have been copied.
///
/// # Safety
/// Both ranges must be buffers that their owners have handed over for this transfer.
pub unsafe fn copy(pid: u32, direction: Direction, local: *mut u8, remote: usize, len: usize) -> io::Result<()> {
    let mut done = 0;
    // One call moves at most 2 GiB.
    while done < len {
        // SAFETY: by the contract.
        done += unsafe { copy_once(pid, direction, local.wrapping_add(done), &[piece(remote + done, len - done)]) }?;
    }
    Ok(())
}

/// Like [`copy`], between consecutive bytes at `local` and short `pieces` there, each an address and a length.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn copy_pieces(
    pid: u32,
    direction: Direction,
    mut local: *mut u8,
    pieces: impl Iterator<Item = (usize, usize)>,
) -> io::Result<()> {
    let pieces: Vec<_> = pieces.map(|(address, len)| piece(address, len)).collect();
    for some in pieces.chunks(libc::UIO_MAXIOV as usize) {
        // SAFETY: by the contract.
        let copied = unsafe { copy_once(pid, direction, local, some) }?;
        if copied < some.iter().map(|piece| piece.iov_len).sum() {
            return Err(io::Error::from_raw_os_error(libc::EFAULT));
        }
        local = local.wrapping_add(copied);
    }
    Ok(())
}

fn piece(address: usize, len: usize) -> libc::iovec {
    libc::iovec { iov_base: address as *mut _, iov_len: len }
}

/// Returns how many bytes it copied, which is at least one.
unsafe fn copy_once(pid: u32, direction: Direction, local: *mut u8, there: &[libc::iovec]) -> io::Result<usize> {
    let call = match direction {
        Direction::Read => libc::process_vm_readv,
        Direction::Write => libc::process_vm_writev,
    };
    let here = piece(local as usize, there.iter().map(|piece| piece.iov_len).sum());
    // SAFETY: the caller vouches for the ranges; the kernel checks that they are mapped.
    match unsafe { call(pid as libc::pid_t, &here, 1, there.as_ptr(), there.len() as _, 0) } {
        ..=0 => Err(io::Error::last_os_error()),
        copied => Ok(copied as usize),
    }
}

/// Lets the descendants of `ancestor` use [`copy`] on this process under Yama's default policy.
pub fn allow_copies_by_descendants_of(ancestor: u32) {
    if let Some(pid) = Pid::from_raw(ancestor as i32) {
        // It fails where there is no Yama, and then it is not needed.
        let _ = set_ptracer(PTracer::ProcessID(pid));
    }
}

/// Has the kernel kill this process when the other end of `pipe` closes.
pub fn die_with(pipe: OwnedFd) -> io::Result<()> {
    oxmpi_runtime::lifeline::arm(pipe.into_raw_fd(), std::process::id() as i32)
}

/// Ends the process as a C program would want: its buffered output appears, but no exit handler calls MPI.
pub fn exit(code: i32) -> ! {
    flush_c_streams();
    // SAFETY: _exit has no preconditions.
    unsafe { libc::_exit(code) }
}

pub fn flush_c_streams() {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        fn ftrylockfile(stream: *mut libc::FILE) -> libc::c_int;
        fn funlockfile(stream: *mut libc::FILE);
    }
    // SAFETY: `stdout` is always a stream. It is skipped if locked, since its holder may never let go.
    unsafe {
        if ftrylockfile(stdout) == 0 {
            libc::fflush(stdout);
            funlockfile(stdout);
        }
    }
}
