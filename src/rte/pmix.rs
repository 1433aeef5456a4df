//! The component for PMIx, which Open MPI's `mpirun` and `srun --mpi=pmix` speak.
//!
//! `libpmix` is loaded only under such a launcher. The few types here are those of its stable ABI, so building needs
//! no header.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::{env, io};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::Job;
use super::foreign::{self, Identity, Store};
use crate::mca::Component;

pub const COMPONENT: Component<(), Job> = Component {
    names: &["pmix"],
    priority: 50,
    query: |()| env::var_os("PMIX_NAMESPACE").is_some(),
    open: |()| open().map_err(|cause| error!(MPI_ERR_OTHER, "cannot join the job through PMIx: {cause}")),
};

const WHOLE_JOB: u32 = u32::MAX - 1;
const GLOBAL_SCOPE: u8 = 3;
const BOOL: u16 = 1;
const STRING: u16 = 3;
const UINT32: u16 = 14;

#[repr(C)]
#[derive(Clone, Copy)]
struct Process {
    namespace: [u8; 256],
    rank: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
union Data {
    flag: bool,
    number: u32,
    text: *const c_char,
    room: [usize; 3],
}

#[repr(C)]
struct Value {
    kind: u16,
    data: Data,
}

#[repr(C)]
struct Info {
    key: [u8; 512],
    flags: u32,
    value: Value,
}

#[repr(C)]
struct Published {
    by: Process,
    key: [u8; 512],
    value: Value,
}

impl Value {
    fn of_text(text: &CStr) -> Self {
        Self { kind: STRING, data: Data { text: text.as_ptr() } }
    }

    /// # Safety
    /// It must come from the library, which allocates strings with `malloc`.
    unsafe fn into_text(self) -> io::Result<String> {
        // SAFETY: the kind says which field is there, and the string is ours by the contract.
        unsafe {
            match self.kind {
                UINT32 => Ok(self.data.number.to_string()),
                STRING if !self.data.text.is_null() => {
                    let text = CStr::from_ptr(self.data.text).to_string_lossy().into_owned();
                    libc::free(self.data.text.cast_mut().cast());
                    Ok(text)
                }
                kind => Err(io::Error::other(format!("a value has the unexpected type {kind}"))),
            }
        }
    }
}

fn key_of(name: &str) -> io::Result<[u8; 512]> {
    let mut key = [0; 512];
    key[..511]
        .get_mut(..name.len())
        .ok_or_else(|| io::Error::other("the name is too long"))?
        .copy_from_slice(name.as_bytes());
    Ok(key)
}

struct Pmix {
    library: Library,
    me: Process,
}

/// Calls a function of the library, each argument with its C type, and checks its status.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $kind:ty),*)) => {
        // SAFETY: the types are those of pmix.h, and what the pointers name outlives the call.
        match unsafe { $library.get::<extern "C" fn($($kind),*) -> i32>(stringify!($name).as_bytes()) } {
            Ok(function) => check(&$library, stringify!($name), function($($argument),*)),
            Err(cause) => Err(io::Error::other(cause)),
        }
    };
}

fn check(library: &Library, name: &str, status: i32) -> io::Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: that is its type, and it has a static string for any status.
    let text = unsafe {
        let describe = library.get::<extern "C" fn(i32) -> *const c_char>(b"PMIx_Error_string");
        CStr::from_ptr(describe.map_err(io::Error::other)?(status))
    };
    Err(io::Error::other(format!("{name} failed: {}", text.to_string_lossy())))
}

fn open() -> io::Result<Job> {
    // SAFETY: loading it has no preconditions. Its plug-ins need its symbols.
    let library = unsafe { Library::open(Some("libpmix.so.2"), RTLD_NOW | RTLD_GLOBAL) }.map_err(io::Error::other)?;
    // It is never unloaded, even after a failure, since it may have started a thread.
    let pmix = Box::leak(Box::new(Pmix { library, me: Process { namespace: [0; 256], rank: 0 } }));
    call!(pmix.library, PMIx_Init(&mut pmix.me => *mut Process, null() => *const Info, 0 => usize))?;
    let (pmix, rank) = (&*pmix, pmix.me.rank);
    let number = |rank, key| pmix.get(rank, key)?.parse::<u32>().map_err(io::Error::other);
    let size = number(WHOLE_JOB, "pmix.job.size")?;
    let (program, universe) =
        (number(rank, "pmix.appnum").unwrap_or(0), number(WHOLE_JOB, "pmix.univ.size").unwrap_or(size));
    foreign::join(Box::new(pmix), Identity { rank, size, program, universe })
}

impl Store for &Pmix {
    fn put(&self, key: &str, value: &str) -> io::Result<()> {
        let (key, text) = (key_of(key)?, CString::new(value)?);
        call!(self.library, PMIx_Put(GLOBAL_SCOPE => u8, key.as_ptr() => *const u8, &Value::of_text(&text) => *const Value))
    }

    fn fence(&self) -> io::Result<()> {
        let collect =
            Info { key: key_of("pmix.collect")?, flags: 0, value: Value { kind: BOOL, data: Data { flag: true } } };
        call!(self.library, PMIx_Commit())?;
        call!(self.library, PMIx_Fence(null() => *const Process, 0 => usize, &collect => *const Info, 1 => usize))
    }

    fn get(&self, rank: u32, key: &str) -> io::Result<String> {
        let (owner, key, mut found) = (Process { rank, ..self.me }, key_of(key)?, null_mut());
        call!(self.library, PMIx_Get(&owner => *const Process, key.as_ptr() => *const u8, null() => *const Info, 0 => usize,
            &mut found => *mut *mut Value))?;
        // SAFETY: on success it has allocated a value for us.
        unsafe {
            let value = found.read();
            libc::free(found.cast());
            value.into_text()
        }
    }

    fn publish(&self, service: &str, port: &str) -> io::Result<()> {
        let port = CString::new(port)?;
        let info = Info { key: key_of(service)?, flags: 0, value: Value::of_text(&port) };
        call!(self.library, PMIx_Publish(&info => *const Info, 1 => usize))
    }

    fn unpublish(&self, service: &str) -> io::Result<()> {
        let key = key_of(service)?;
        let keys = [key.as_ptr(), null()];
        call!(self.library, PMIx_Unpublish(keys.as_ptr() => *const *const u8, null() => *const Info, 0 => usize))
    }

    fn lookup(&self, service: &str) -> io::Result<String> {
        let mut found =
            Published { by: self.me, key: key_of(service)?, value: Value { kind: 0, data: Data { room: [0; 3] } } };
        call!(self.library, PMIx_Lookup(&mut found => *mut Published, 1 => usize, null() => *const Info, 0 => usize))?;
        // SAFETY: the library has filled it in.
        unsafe { found.value.into_text() }
    }

    fn abort(&self, code: i32) {
        let why = c"the program aborted".as_ptr();
        let _ =
            call!(self.library, PMIx_Abort(code => i32, why => *const c_char, null() => *const Process, 0 => usize));
    }

    fn leave(&self) {
        let _ = call!(self.library, PMIx_Finalize(null() => *const Info, 0 => usize));
    }
}
