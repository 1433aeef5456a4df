//! libfabric, through `shim.c`: loading it, choosing a provider, and registering memory. One endpoint serves the process.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::mem::{MaybeUninit, zeroed};
use std::ptr::null_mut;

use super::super::network::Landing;
use crate::sys;

/// The longest address of an endpoint that we make room for.
pub const LONGEST_ADDRESS: usize = 256;

pub const READ_HERE: c_int = 1;
pub const WRITTEN_HERE: c_int = 2;
pub const READ_BY_PEERS: c_int = 4;
pub const WRITTEN_BY_PEERS: c_int = 8;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Facts {
    next: *mut c_void,
    provider: *const c_char,
    /// The most bytes in one operation.
    pub longest: usize,
    key_bytes: usize,
    pub rma: bool,
    pub registers_local: bool,
    virtual_addresses: bool,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Receive,
    Send,
    /// It completes only once the peer has the bytes.
    SendSurely,
    WriteSurely,
    /// The peer gets a completion with `data`.
    WriteAndTell,
    Read,
}

/// It must stay in place from its posting to its completion.
#[repr(C)]
pub struct Order {
    pub context: [usize; 8],
    pub verb: Verb,
    pub start: *mut u8,
    pub len: usize,
    pub descriptor: *mut c_void,
    pub peer: u64,
    pub remote: Landing,
    pub data: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Completion {
    pub order: *mut Order,
    pub len: usize,
    pub data: u64,
    pub error: c_int,
}

#[repr(C)]
pub struct Registration {
    region: *mut c_void,
    pub descriptor: *mut c_void,
    key: u64,
}

pub type MonitorCallback<R> = extern "C" fn(*mut c_void, usize, usize) -> R;

unsafe extern "C" {
    safe fn oxofi_load() -> *const c_char;
    fn oxofi_describe(code: c_int) -> *const c_char;
    pub fn oxofi_import_monitor(subscribe: MonitorCallback<c_int>, valid: MonitorCallback<bool>) -> c_int;
    pub fn oxofi_notify(start: usize, len: usize);
    fn oxofi_offers(rma: bool) -> *mut c_void;
    fn oxofi_facts(offer: *mut c_void) -> Facts;
    fn oxofi_open(offer: *mut c_void, address: *mut u8, len: &mut usize) -> c_int;
    fn oxofi_close();
    fn oxofi_insert(address: *const u8, peer: &mut u64) -> c_int;
    fn oxofi_register(start: *mut u8, len: usize, uses: c_int, made: *mut Registration) -> c_int;
    fn oxofi_deregister(region: *mut c_void);
    fn oxofi_post(order: *mut Order) -> isize;
    fn oxofi_reap(done: *mut Completion, most: usize) -> isize;
}

/// Proof that the library is loaded.
#[derive(Clone, Copy)]
pub struct Library(());

impl Library {
    /// Some providers take over signals as they load, and those are the program's.
    pub fn load() -> io::Result<Self> {
        // SAFETY: zeros are a valid action, and each is put back as it was found. The failure is a C string.
        unsafe {
            let actions: [libc::sigaction; 31] = std::array::from_fn(|at| {
                let mut action = zeroed();
                libc::sigaction(at as c_int + 1, std::ptr::null(), &mut action);
                action
            });
            let failure = oxofi_load().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned());
            (1..).zip(&actions).for_each(|(signal, action)| _ = libc::sigaction(signal, action, null_mut()));
            failure.map_or(Ok(Self(())), |text| Err(io::Error::other(text)))
        }
    }

    /// Takes a code of either sign.
    pub fn check(self, code: c_int) -> io::Result<()> {
        // SAFETY: the library is loaded, and has a string for any code.
        let text = || unsafe { CStr::from_ptr(oxofi_describe(code.abs())) }.to_string_lossy();
        if code == 0 { Ok(()) } else { Err(io::Error::other(text())) }
    }

    /// In libfabric's order of preference, but those with RMA first.
    pub fn offers(self) -> impl Iterator<Item = Offer> {
        let offer = move |info: *mut c_void| {
            // SAFETY: the library is loaded, and its lists are never freed.
            (!info.is_null()).then(|| Offer { library: self, info, facts: unsafe { oxofi_facts(info) } })
        };
        // SAFETY: as above.
        let first = move |rma| offer(unsafe { oxofi_offers(rma) });
        [true, false].into_iter().flat_map(move |rma| std::iter::successors(first(rma), move |it| offer(it.facts.next)))
    }
}

#[derive(Clone, Copy)]
pub struct Offer {
    library: Library,
    info: *mut c_void,
    pub facts: Facts,
}

impl Offer {
    /// Such as `verbs;ofi_rxm`.
    pub fn provider(&self) -> String {
        // SAFETY: every offer has a name.
        unsafe { CStr::from_ptr(self.facts.provider) }.to_string_lossy().into_owned()
    }

    /// Only one may be open at a time.
    pub fn open(self) -> io::Result<Fabric> {
        let (mut address, mut len) = (vec![0; LONGEST_ADDRESS], LONGEST_ADDRESS);
        // SAFETY: the address has that room.
        let code = unsafe { oxofi_open(self.info, address.as_mut_ptr(), &mut len) };
        address.truncate(len);
        let fabric = Fabric { library: self.library, facts: self.facts, address };
        // SAFETY: nothing uses it yet.
        self.library.check(code).inspect_err(|_| unsafe { fabric.close() }).map(|()| fabric)
    }
}

/// The open endpoint. Its users hold the library's lock.
pub struct Fabric {
    pub library: Library,
    pub facts: Facts,
    pub address: Vec<u8>,
}

impl Fabric {
    /// # Safety
    /// Nothing may use it afterwards.
    pub unsafe fn close(&self) {
        // SAFETY: by the contract.
        unsafe { oxofi_close() }
    }

    pub fn insert(&self, address: &[u8]) -> io::Result<u64> {
        let (mut padded, mut peer) = (address.to_vec(), 0);
        padded.resize(LONGEST_ADDRESS + 1, 0);
        // SAFETY: no address is longer.
        self.library.check(unsafe { oxofi_insert(padded.as_ptr(), &mut peer) }).map(|()| peer)
    }

    /// # Safety
    /// The memory must stay valid while it is registered.
    pub unsafe fn register(&self, start: *mut u8, len: usize, uses: c_int) -> io::Result<Registration> {
        // Where the key is ours to choose, it is as hard to guess as it can be. A short one may be taken.
        let mut code = 0;
        for _ in 0..8 {
            let key = (u64::from_ne_bytes(sys::random()) >> 1) >> (64 - 8 * self.facts.key_bytes.clamp(1, 8));
            let mut made = MaybeUninit::new(Registration { region: null_mut(), descriptor: null_mut(), key });
            // SAFETY: by the contract. On success it is a registration.
            unsafe {
                code = oxofi_register(start, len, uses, made.as_mut_ptr());
                if code == 0 {
                    return Ok(made.assume_init());
                }
            }
        }
        Err(self.library.check(code).expect_err("the code is not zero"))
    }

    /// How a peer names the start of registered memory.
    pub fn landing(&self, registration: &Registration, start: *mut u8) -> Landing {
        [if self.facts.virtual_addresses { start as u64 } else { 0 }, registration.key]
    }

    /// Returns false if there is no room now.
    ///
    /// # Safety
    /// The order and its memory must stay valid until it completes.
    pub unsafe fn post(&self, order: *mut Order) -> io::Result<bool> {
        // SAFETY: by the contract.
        match unsafe { oxofi_post(order) } as c_int {
            code if code == -libc::EAGAIN => Ok(false),
            code => self.library.check(code).map(|()| true),
        }
    }

    pub fn reap<'a>(&self, room: &'a mut [MaybeUninit<Completion>]) -> io::Result<&'a [Completion]> {
        // SAFETY: it fills as many as it says.
        unsafe {
            let count = oxofi_reap(room.as_mut_ptr().cast(), room.len());
            self.library.check(count.min(0) as c_int)?;
            Ok(std::slice::from_raw_parts(room.as_ptr().cast(), count as usize))
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: it was registered.
        unsafe { oxofi_deregister(self.region) }
    }
}
