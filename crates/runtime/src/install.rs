//! The folders of this installation, found from the file that holds this code, so that the tree can be moved.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, mem};

/// `mpirun` tells its ranks, since a statically linked one could not know.
pub const BINDIR_VARIABLE: &str = "OXMPI_BINDIR";

pub fn bindir() -> Option<PathBuf> {
    let beside_mpirun = || Some(env::current_exe().ok()?.parent()?.to_owned()).filter(|it| it.join("mpirun").exists());
    let from_libdir = option_env!("OXMPI_BINDIR_FROM_LIBDIR").unwrap_or("../bin");
    let beside_library = || shared_library()?.parent()?.join(from_libdir).canonicalize().ok();
    beside_library().or_else(beside_mpirun).or_else(|| env::var_os(BINDIR_VARIABLE).map(PathBuf::from))
}

pub fn libdir() -> Option<PathBuf> {
    bindir()?.join(option_env!("OXMPI_LIBDIR_FROM_BINDIR").unwrap_or("../lib")).canonicalize().ok()
}

pub fn sysconfdir() -> Option<PathBuf> {
    bindir()?.join(option_env!("OXMPI_SYSCONFDIR_FROM_BINDIR").unwrap_or("../etc")).canonicalize().ok()
}

/// `None` in a program.
fn shared_library() -> Option<PathBuf> {
    // SAFETY: the structure is valid as zeros, and on success it names a file for as long as this code is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(shared_library as *const _, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    path.file_name()?.as_bytes().starts_with(b"lib").then(|| path.canonicalize().ok())?
}
