//! An open file's system calls. They may block and touch no guarded state: call them without the library's lock.

use std::ops::Range;
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Mutex, MutexGuard};

use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};

use crate::consts::*;
use crate::error::Error;
use crate::sys::scratch::Scratch;

type Result<T> = rustix::io::Result<T>;

const CLOSED: i32 = -1;
/// How many buffers a file keeps between calls, so that their pages need not be faulted in again.
const SPARES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

/// How far a transfer came. Short with no error, it met the end of the file.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub bytes: usize,
    pub error: Option<Errno>,
}

impl Moved {
    pub fn then(self, next: Self) -> Self {
        Self { bytes: self.bytes + next.bytes, error: self.error.or(next.error) }
    }
}

/// A system error in the standard's class for it.
pub fn failure(action: &str, path: &Path, errno: Errno) -> Error {
    let class = match errno {
        Errno::NOENT => MPI_ERR_NO_SUCH_FILE,
        Errno::EXIST => MPI_ERR_FILE_EXISTS,
        Errno::ACCESS | Errno::PERM => MPI_ERR_ACCESS,
        Errno::ROFS => MPI_ERR_READ_ONLY,
        Errno::NOSPC => MPI_ERR_NO_SPACE,
        Errno::DQUOT => MPI_ERR_QUOTA,
        Errno::BUSY | Errno::TXTBSY => MPI_ERR_FILE_IN_USE,
        Errno::NAMETOOLONG | Errno::NOTDIR | Errno::ISDIR | Errno::LOOP => MPI_ERR_BAD_FILE,
        Errno::NOMEM => MPI_ERR_NO_MEM,
        _ => MPI_ERR_IO,
    };
    Error::new(class, format_args!("cannot {action} {path:?}: {errno}"))
}

/// Repeats a call of the C library that a signal interrupted.
fn system_call(mut call: impl FnMut() -> isize) -> Result<usize> {
    let last_error = |_| Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO);
    retry_on_intr(|| usize::try_from(call()).map_err(last_error))
}

pub struct Disk {
    descriptor: AtomicI32,
    /// Whether it has been changed since the last flush.
    dirty: AtomicBool,
    /// The kernel's locks belong to the descriptor, so they do not keep this process's threads apart.
    locker: Mutex<()>,
    spares: Mutex<Vec<Scratch>>,
}

impl Disk {
    pub fn open(path: &Path, flags: OFlags, permissions: u32) -> Result<Self> {
        let file = retry_on_intr(|| fs::open(path, flags | OFlags::CLOEXEC, Mode::from_raw_mode(permissions)))?;
        if FileType::from_raw_mode(fs::fstat(&file)?.st_mode).is_dir() {
            return Err(Errno::ISDIR);
        }
        let (dirty, locker, spares) = Default::default();
        Ok(Self { descriptor: AtomicI32::new(file.into_raw_fd()), dirty, locker, spares })
    }

    fn descriptor(&self) -> i32 {
        self.descriptor.load(Relaxed)
    }

    fn borrowed(&self) -> Result<BorrowedFd<'_>> {
        match self.descriptor() {
            CLOSED => Err(Errno::BADF),
            // SAFETY: a file is closed only once its accesses are over.
            descriptor => Ok(unsafe { BorrowedFd::borrow_raw(descriptor) }),
        }
    }

    pub fn is_on_nfs(&self) -> bool {
        self.borrowed().and_then(fs::fstatfs).is_ok_and(|system| system.f_type == fs::NFS_SUPER_MAGIC)
    }

    /// Some file systems report a failed write only now.
    pub fn close(&self) -> Result<()> {
        self.spares.lock().expect("a panic aborts").clear();
        match self.descriptor.swap(CLOSED, Relaxed) {
            CLOSED => Ok(()),
            // SAFETY: it is ours, and nobody else will get it. Linux closes it even when interrupted.
            descriptor if unsafe { libc::close(descriptor) } == 0 => Ok(()),
            _ => Errno::from_io_error(&std::io::Error::last_os_error())
                .filter(|&errno| errno != Errno::INTR)
                .map_or(Ok(()), Err),
        }
    }

    /// Moves the file's bytes `range`.
    ///
    /// # Safety
    /// `memory` must hold that many bytes.
    pub unsafe fn transfer(&self, direction: Direction, range: Range<usize>, memory: *mut u8) -> Moved {
        let mut bytes = 0;
        while bytes < range.len() {
            let (at, left, offset) = (memory.wrapping_add(bytes).cast(), range.len() - bytes, range.start + bytes);
            // SAFETY: by the contract.
            let result = system_call(|| unsafe {
                match direction {
                    Direction::Read => libc::pread(self.descriptor(), at, left, offset as i64),
                    Direction::Write => {
                        self.dirty.store(true, Relaxed);
                        libc::pwrite(self.descriptor(), at, left, offset as i64)
                    }
                }
            });
            match result {
                Ok(0) => return Moved { bytes, error: (direction == Direction::Write).then_some(Errno::IO) },
                Ok(count) => bytes += count,
                Err(errno) => return Moved { bytes, error: Some(errno) },
            }
        }
        Moved { bytes, error: None }
    }

    pub fn size(&self) -> Result<usize> {
        Ok(fs::fstat(self.borrowed()?)?.st_size as usize)
    }

    pub fn resize(&self, size: usize) -> Result<()> {
        self.dirty.store(true, Relaxed);
        retry_on_intr(|| fs::ftruncate(self.borrowed()?, size as u64))
    }

    pub fn preallocate(&self, size: usize) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        self.dirty.store(true, Relaxed);
        // The C library's call also serves the file systems that have no `fallocate`.
        // SAFETY: it takes no pointer.
        retry_on_intr(|| match unsafe { libc::posix_fallocate(self.descriptor(), 0, size as i64) } {
            0 => Ok(()),
            code => Err(Errno::from_raw_os_error(code)),
        })
    }

    /// Sends this process's changes to the device.
    pub fn flush(&self) -> Result<()> {
        if !self.dirty.swap(false, Relaxed) {
            return Ok(());
        }
        match retry_on_intr(|| fs::fdatasync(self.borrowed()?)) {
            // A device such as /dev/null has nothing to flush.
            Err(Errno::INVAL) => Ok(()),
            result => result.inspect_err(|_| self.dirty.store(true, Relaxed)),
        }
    }

    /// Makes what other hosts have flushed visible here: NFS checks its cache when a lock is taken.
    pub fn refresh(&self) {
        let _threads = self.locker.lock();
        // Without waiting, since the program may hold locks of its own. A file system with no locks needs none.
        if self.set_lock(libc::F_OFD_SETLK, libc::F_RDLCK, &(0..1)).is_ok() {
            _ = self.set_lock(libc::F_OFD_SETLK, libc::F_UNLCK, &(0..1));
        }
    }

    /// Waits until no conflicting access holds any of `range`, which is not empty.
    pub fn lock(&self, direction: Direction, range: Range<usize>) -> Result<Locked<'_>> {
        let threads = self.locker.lock().expect("a panic aborts");
        let kind = if direction == Direction::Read { libc::F_RDLCK } else { libc::F_WRLCK };
        self.set_lock(libc::F_OFD_SETLKW, kind, &range)?;
        Ok(Locked { disk: self, range, _threads: threads })
    }

    fn set_lock(&self, command: i32, kind: i32, range: &Range<usize>) -> Result<usize> {
        let (l_start, l_len) = (range.start as i64, range.len() as i64);
        let lock = libc::flock { l_type: kind as i16, l_whence: libc::SEEK_SET as i16, l_start, l_len, l_pid: 0 };
        // SAFETY: these commands take a `flock`.
        system_call(|| unsafe { libc::fcntl(self.descriptor(), command, &lock) } as isize)
    }

    /// At least `len` bytes of temporary memory.
    pub fn spare(&self, len: usize) -> Spare<'_> {
        let mut spares = self.spares.lock().expect("a panic aborts");
        let scratch = match spares.iter().position(|spare| spare.len() >= len) {
            Some(index) => spares.remove(index),
            None => Scratch::new(len),
        };
        Spare { disk: self, scratch }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Only a file that failed to open on another rank is still open here.
        _ = self.close();
    }
}

pub struct Locked<'a> {
    disk: &'a Disk,
    range: Range<usize>,
    _threads: MutexGuard<'a, ()>,
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        // Should this fail, closing the file releases the lock.
        _ = self.disk.set_lock(libc::F_OFD_SETLK, libc::F_UNLCK, &self.range);
    }
}

pub struct Spare<'a> {
    disk: &'a Disk,
    scratch: Scratch,
}

impl Spare<'_> {
    pub fn start(&self) -> *mut u8 {
        self.scratch.start()
    }
}

impl Drop for Spare<'_> {
    fn drop(&mut self) {
        let mut spares = self.disk.spares.lock().expect("a panic aborts");
        spares.push(std::mem::replace(&mut self.scratch, Scratch::new(0)));
        spares.sort_unstable_by_key(Scratch::len);
        if spares.len() > SPARES {
            spares.remove(0);
        }
    }
}
