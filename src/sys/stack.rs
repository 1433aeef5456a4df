//! The calling thread's stack, as addresses in files. Looking up their lines is left to the launcher.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, mem, ptr};

use oxmpi_runtime::stall::Frame;

/// It need only reach a little beyond the library.
const DEPTH: usize = 32;
const RTLD_DL_LINKMAP: i32 = 2;

/// The start of the loader's `link_map`.
#[repr(C)]
struct Loaded {
    bias: usize,
    /// Empty for the program.
    name: *const c_char,
}

pub fn frames() -> Vec<Frame> {
    let mut returns = [ptr::null_mut(); DEPTH];
    // SAFETY: it has that much room.
    let depth = unsafe { libc::backtrace(returns.as_mut_ptr(), DEPTH as i32) };
    returns[..depth as usize].iter().map_while(|after| locate(after.wrapping_byte_sub(1))).collect()
}

fn locate(address: *mut c_void) -> Option<Frame> {
    // SAFETY: zeros are a valid `Dl_info`. What the loader gives lasts while the code on our stack stays loaded.
    unsafe {
        let (mut info, mut loaded) = (mem::zeroed(), ptr::null_mut());
        libc::dladdr1(address, &mut info, &mut loaded, RTLD_DL_LINKMAP);
        let loaded = loaded.cast::<Loaded>().as_ref()?;
        let name = OsStr::from_bytes(CStr::from_ptr(loaded.name).to_bytes());
        let file = if name.is_empty() { env::current_exe() } else { std::path::absolute(name) }.ok()?.into();
        let symbol = (!info.dli_sname.is_null()).then(|| CStr::from_ptr(info.dli_sname).to_string_lossy().into());
        Some(Frame { file, address: (address as usize - loaded.bias) as u64, symbol })
    }
}
