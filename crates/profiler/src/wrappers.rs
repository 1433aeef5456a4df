//! The exported functions. Each times a call to the next definition of its own name.
//!
//! Both `MPI_x` and `PMPI_x` are wrapped, so another tool may come before this one or after it. A call that is made
//! inside another, by such a tool or by a callback, is passed on uncounted.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::library::{self, Class, LIBRARY};
use crate::site::{Arguments, Block, Language, Parameter, Role, Route, Site, Transfer};
use crate::{gather, recorder};

/// No call has more arguments. One that has fewer ignores the rest, as C's conventions allow.
const MOST: usize = 14;

macro_rules! wrap {
    ($public:ident $shifted:ident $($word:ident)*; $call:expr, $language:expr, $role:expr, $persistent:expr) => {
        const _: () = {
            assert!(<[&str]>::len(&[$(stringify!($word)),*]) <= MOST);
            static NEXT: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];
            static SITE: Site = Site {
                symbol: concat!(stringify!($shifted), "\0"),
                call: $call,
                language: $language,
                role: $role,
                persistent: $persistent,
            };
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $shifted($($word: usize),*) -> c_int {
                // SAFETY: they are the program's arguments for this symbol.
                unsafe { intercept(&SITE, &NEXT, 0, &[$($word),*]) }
            }
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $public($($word: usize),*) -> c_int {
                // SAFETY: as above.
                unsafe { intercept(&SITE, &NEXT, 1, &[$($word),*]) }
            }
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/wrappers.rs"));

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// `skip` is how many letters of the site's symbol the name that was called lacks.
#[inline(never)]
unsafe fn intercept(site: &Site, next: &[AtomicUsize; 2], skip: usize, given: &[usize]) -> c_int {
    if next[skip].load(Relaxed) == 0 {
        next[skip].store(library::next(&site.symbol[skip..]), Relaxed);
    }
    let (mut words, mut own_ierror) = ([0; MOST], 0 as c_int);
    words[..given.len()].copy_from_slice(given);
    if let Language::Fortran { ierror: Some(at), .. } = site.language
        && words[at] == 0
    {
        words[at] = &raw mut own_ierror as usize;
    }
    // SAFETY: a parameter is read only where the site's role says that the call has it. All but a handle that is
    // being freed are read after the call has succeeded.
    let arguments = LIBRARY.get().map(|library| unsafe { Arguments::new(&words, site.language, library) });
    let is_nested = IS_INSIDE.replace(true);
    if let (Role::Free(class, handle), Some(arguments)) = (&site.role, &arguments) {
        recorder::with(|recorder| recorder.forget(arguments.handle(*class, *handle, 0)));
    }
    let began = if is_nested { None } else { recorder::with(recorder::Recorder::enter) };

    // SAFETY: it is the function that the program called, with the program's arguments.
    let (returned, code) = unsafe {
        let returned = forward(next[skip].load(Relaxed), &words);
        match site.language {
            Language::C => (returned, returned),
            Language::Fortran { ierror, .. } => (0, ierror.map_or(0, |at| *(words[at] as *const c_int))),
        }
    };
    if let Some(began) = began {
        recorder::with(|recorder| recorder.leave(site, began, arguments.as_ref().filter(|_| code == 0)));
    }
    match site.role {
        Role::Init if code == 0 && !is_nested => gather::start(),
        Role::SessionEnd if LIBRARY.get().is_none() => gather::explain_sessions(),
        _ => {}
    }
    IS_INSIDE.set(is_nested);
    returned
}

/// # Safety
/// `function` must be a C function that takes the first of these words.
unsafe fn forward(function: usize, words: &[usize; MOST]) -> c_int {
    type W = usize;
    type Function = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> c_int;
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = *words;
    // SAFETY: by the contract.
    unsafe { std::mem::transmute::<W, Function>(function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n) }
}
