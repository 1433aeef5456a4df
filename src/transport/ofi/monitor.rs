//! The memory monitor that libfabric's registration cache imports, so that nothing patches the C library.
//!
//! The kernel tells a thread, through a `userfaultfd`, when watched memory is unmapped, moved or emptied. Where
//! that cannot be had, every subscription is refused, and libfabric then caches nothing.

use std::ffi::{c_int, c_void};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use rustix::event::{PollFd, PollFlags, poll};

use super::library::{self, Library};
use crate::sys;

/// From `linux/userfaultfd.h`.
const USER_MODE_ONLY: c_int = 1;
const API: (libc::Ioctl, u64) = (0xc018_aa3f_u32 as _, 0xaa);
const REGISTER: libc::Ioctl = 0xc020_aa00_u32 as _;
const REMAP_REMOVE_AND_UNMAP: u64 = 1 << 2 | 1 << 3 | 1 << 6;
/// We protect no page, so in this mode no access ever waits for us.
const WRITE_PROTECT_MODE: u64 = 2;
const REMAP_EVENT: u8 = 0x14;

static EVENTS: OnceLock<OwnedFd> = OnceLock::new();
/// The unmapping thread goes on once its event has been read, which is before the cache has heard of it.
static IS_TELLING: AtomicBool = AtomicBool::new(false);

fn control<const N: usize>(file: &OwnedFd, request: libc::Ioctl, mut words: [u64; N]) -> io::Result<()> {
    // SAFETY: each request is given as many words as it reads and writes.
    if unsafe { libc::ioctl(file.as_raw_fd(), request, words.as_mut_ptr()) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

fn open() -> io::Result<OwnedFd> {
    // SAFETY: the call takes only flags, and the new descriptor has no other owner.
    let file =
        match unsafe { libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | libc::O_NONBLOCK | USER_MODE_ONLY) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            file => unsafe { OwnedFd::from_raw_fd(file as c_int) },
        };
    control(&file, API.0, [API.1, REMAP_REMOVE_AND_UNMAP, 0]).map(|()| file)
}

extern "C" fn subscribe(_: *mut c_void, start: usize, len: usize) -> c_int {
    let page = rustix::param::page_size();
    let (first, end) = (start / page * page, (start + len).next_multiple_of(page));
    let range = [first as u64, (end - first) as u64, WRITE_PROTECT_MODE, 0];
    if EVENTS.get().is_some_and(|file| control(file, REGISTER, range).is_ok()) { 0 } else { -libc::EFAULT }
}

extern "C" fn is_valid(_: *mut c_void, _: usize, _: usize) -> bool {
    !IS_TELLING.load(SeqCst)
}

fn watch(file: &OwnedFd, notify: fn(usize, usize)) {
    loop {
        // Whatever ends the wait, the read finds an event or nothing.
        let _ = poll(&mut [PollFd::new(file, PollFlags::IN)], None);
        IS_TELLING.store(true, SeqCst);
        let mut event = [0; 32];
        if rustix::io::read(file, &mut event).is_ok() {
            let [start, end, moved] = [1, 2, 3].map(|at| u64::from_ne_bytes(event.as_chunks().0[at]) as usize);
            notify(start, if event[0] == REMAP_EVENT { moved } else { end - start });
        }
        IS_TELLING.store(false, SeqCst);
    }
}

fn tell_libfabric(start: usize, len: usize) {
    // SAFETY: only an imported monitor has subscriptions.
    unsafe { library::oxofi_notify(start, len) }
}

/// Once in a process, before any domain is opened.
pub fn install(library: Library) -> io::Result<()> {
    install_with(library, tell_libfabric)
}

fn install_with(library: Library, notify: fn(usize, usize)) -> io::Result<()> {
    // SAFETY: the library is loaded.
    library.check(unsafe { library::oxofi_import_monitor(subscribe, is_valid) })?;
    if let Ok(file) = open() {
        let read_end = file.try_clone()?;
        sys::spawn_thread("oxmpi-monitor", move || watch(&read_end, notify))?;
        EVENTS.get_or_init(|| file);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::ptr::null_mut;
    use std::sync::Mutex;

    use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

    use super::*;

    static HEARD: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

    fn heard() -> Vec<(usize, usize)> {
        while !is_valid(null_mut(), 0, 0) {}
        std::mem::take(&mut HEARD.lock().unwrap())
    }

    #[test]
    fn libfabric_takes_the_monitor_and_hears_of_lost_pages() {
        let (library, page) = (Library::load().unwrap(), rustix::param::page_size());
        // SAFETY: the test uses only its own mapping.
        unsafe {
            let start = mm::mmap_anonymous(null_mut(), 8 * page, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
                .unwrap();
            let at = |index: usize| start as usize + index * page;
            assert_ne!(subscribe(null_mut(), at(0), page), 0, "nothing may be cached while nothing watches");
            install_with(library, |start, len| {
                (tell_libfabric(start, len), HEARD.lock().unwrap().push((start, len))).1
            })
            .unwrap();
            assert!(library.offers().count() > 0, "its cache is set up by now, as it is before any subscription");
            assert!(install(library).is_err(), "libfabric has kept the first");
            assert_eq!(subscribe(null_mut(), at(0) + 1, 4 * page - 2) == 0, open().is_ok());
            if open().is_err() {
                return;
            }
            mm::munmap(at(7) as _, page).unwrap();
            assert_eq!(heard(), []);
            mm::munmap(at(3) as _, page).unwrap();
            assert_eq!(heard(), [(at(3), page)]);
            mm::madvise(at(1) as _, 2 * page, Advice::LinuxDontNeed).unwrap();
            assert_eq!(heard(), [(at(1), 2 * page)]);
            (at(1) as *mut u8).write_volatile(1);
            mm::mremap_fixed(at(0) as _, page, page, MremapFlags::MAYMOVE, at(6) as _).unwrap();
            assert!(heard().contains(&(at(0), page)));
        }
    }
}
