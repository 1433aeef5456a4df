//! Profiling tools that define a procedure of `mpi_f08` which the module reaches under another name.

use std::ffi::{CStr, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

const NOBODY: *mut c_void = std::ptr::without_provenance_mut(1);

/// Who defines one name. It is looked up at the first call, so that loading the library does not pay for hundreds.
pub struct Definer(AtomicPtr<c_void>);

impl Definer {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline(always)]
    pub fn is_no_tool(&self) -> bool {
        self.0.load(Relaxed) == NOBODY
    }

    /// The function called `name`. `linked` is what a static link made of that name, and `own` is ours.
    #[inline(never)]
    pub fn find(&self, name: &CStr, linked: *mut c_void, own: *mut c_void) -> *mut c_void {
        let found = match self.0.load(Relaxed) {
            NOBODY => own,
            known if !known.is_null() => known,
            // SAFETY: the name is a C string.
            _ => Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
                .filter(|it| !it.is_null())
                .unwrap_or(linked),
        };
        self.0.store(if found == own { NOBODY } else { found }, Relaxed);
        found
    }
}
