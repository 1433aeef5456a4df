//! The program's MPI library, for the profiler's own calls. They reach no tool, and they use handles as opaque words.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{io, process};

use crate::wrappers::{MPI_BYTE, MPI_COMM_NULL, MPI_COMM_SELF, MPI_COMM_WORLD};

/// Set once `MPI_Init` has returned.
pub static LIBRARY: OnceLock<Library> = OnceLock::new();

#[derive(Clone, Copy)]
pub enum Class {
    Comm,
    Win,
    Datatype,
    Request,
}

/// `name` ends with a NUL.
fn symbol(library: *mut c_void, name: &str) -> Option<usize> {
    // SAFETY: the handle is dlopen's, or one of the special ones.
    Some(unsafe { libc::dlsym(library, name.as_ptr().cast()) } as usize).filter(|&address| address != 0)
}

/// Python loads its MPI privately, where only a search by name finds it.
fn in_library(name: &str) -> Option<usize> {
    [c"libmpi.so.40", c"libmpi_abi.so.1"].into_iter().find_map(|file| {
        // SAFETY: it loads nothing.
        let library = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        if library.is_null() { None } else { symbol(library, name) }
    })
}

/// The definition that the program would have called without the profiler.
#[cold]
pub fn next(name: &str) -> usize {
    symbol(libc::RTLD_NEXT, name).or_else(|| in_library(name)).unwrap_or_else(|| {
        say!("mpirun --profile: {} was called, but oxmpi's library is not loaded", name.trim_end_matches('\0'));
        process::abort()
    })
}

type Out<T> = *mut T;
type Copier = extern "C" fn(usize, c_int, usize, usize, usize, &mut c_int) -> c_int;
pub type Deleter = extern "C" fn(usize, c_int, usize, usize) -> c_int;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $returned:ty;)*) => {
        #[allow(non_snake_case)]
        struct Functions { $($name: unsafe extern "C" fn($($parameter),*) -> $returned),* }

        impl Functions {
            fn find() -> Option<Self> {
                Some(Self { $($name: {
                    let address = in_library(concat!("PMPI_", stringify!($name), "\0"))?;
                    // SAFETY: it is the standard's prototype.
                    unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($parameter),*) -> $returned>(address) }
                }),* })
            }
        }
    };
}

functions! {
    Abi_get_version(Out<c_int>, Out<c_int>) -> c_int;
    Comm_fromint(c_int) -> usize;
    Win_fromint(c_int) -> usize;
    Type_fromint(c_int) -> usize;
    Request_fromint(c_int) -> usize;
    Type_size_c(usize, Out<i64>) -> c_int;
    Comm_rank(usize, Out<c_int>) -> c_int;
    Comm_get_parent(Out<usize>) -> c_int;
    Comm_test_inter(usize, Out<c_int>) -> c_int;
    Comm_group(usize, Out<usize>) -> c_int;
    Comm_remote_group(usize, Out<usize>) -> c_int;
    Win_get_group(usize, Out<usize>) -> c_int;
    Group_size(usize, Out<c_int>) -> c_int;
    Group_translate_ranks(usize, c_int, *const c_int, usize, Out<c_int>) -> c_int;
    Group_free(Out<usize>) -> c_int;
    Comm_create_keyval(Copier, Deleter, Out<c_int>, usize) -> c_int;
    Comm_set_attr(usize, c_int, usize) -> c_int;
    Comm_split(usize, c_int, c_int, Out<usize>) -> c_int;
    Comm_free(Out<usize>) -> c_int;
    Send_c(*const u8, i64, usize, c_int, c_int, usize) -> c_int;
    Recv_c(*mut u8, i64, usize, c_int, c_int, usize, usize) -> c_int;
    Get_processor_name(*mut u8, Out<c_int>) -> c_int;
}

/// Makes a call whose last argument is its one result, which is zero after a failure.
macro_rules! ask {
    ($library:ident.$name:ident($($argument:expr),*)) => {{
        let (function, mut result) = ($library.functions.$name, Default::default());
        // SAFETY: the library checks handles, and each pointer is to a local of the size that the call needs.
        unsafe { function($($argument,)* &mut result) };
        result
    }};
}

pub struct Library {
    functions: Functions,
    /// Picks a predefined handle's integer.
    abi: usize,
    /// The address of Fortran's `MPI_IN_PLACE`.
    pub in_place: usize,
}

impl Library {
    pub fn find() -> Option<Self> {
        let name = "mpi_fortran_in_place_\0";
        let in_place = symbol(libc::RTLD_DEFAULT, name).or_else(|| in_library(name)).unwrap_or(usize::MAX);
        let (library, mut major) = (Self { functions: Functions::find()?, abi: 0, in_place }, 0);
        let _minor: c_int = ask!(library.Abi_get_version(&mut major));
        Some(Self { abi: usize::from(major > 0), ..library })
    }

    pub fn handle(&self, class: Class, integer: c_int) -> usize {
        let convert = match class {
            Class::Comm => self.functions.Comm_fromint,
            Class::Win => self.functions.Win_fromint,
            Class::Datatype => self.functions.Type_fromint,
            Class::Request => self.functions.Request_fromint,
        };
        // SAFETY: it takes any integer.
        unsafe { convert(integer) }
    }

    pub fn world(&self) -> usize {
        self.handle(Class::Comm, MPI_COMM_WORLD[self.abi])
    }

    pub fn is_spawned(&self) -> bool {
        let parent: usize = ask!(self.Comm_get_parent());
        parent != self.handle(Class::Comm, MPI_COMM_NULL[self.abi])
    }

    pub fn type_size(&self, datatype: usize) -> u64 {
        i64::max(ask!(self.Type_size_c(datatype)), 0) as u64
    }

    pub fn rank(&self, comm: usize) -> usize {
        c_int::max(ask!(self.Comm_rank(comm)), 0) as usize
    }

    /// How many ranks a communicator or window can address.
    pub fn size(&self, class: Class, handle: usize) -> usize {
        self.with_peers(class, handle, |group| c_int::max(ask!(self.Group_size(group)), 0) as usize)
    }

    /// `None` for a process of another job.
    pub fn rank_in_world(&self, class: Class, handle: usize, rank: c_int) -> Option<u32> {
        self.with_peers(Class::Comm, self.world(), |world| {
            let translate = |group| -> c_int { ask!(self.Group_translate_ranks(group, 1, &rank, world)) };
            self.with_peers(class, handle, translate).try_into().ok()
        })
    }

    fn with_peers<T>(&self, class: Class, handle: usize, action: impl FnOnce(usize) -> T) -> T {
        let mut group = match class {
            Class::Win => ask!(self.Win_get_group(handle)),
            _ if c_int::is_positive(ask!(self.Comm_test_inter(handle))) => ask!(self.Comm_remote_group(handle)),
            _ => ask!(self.Comm_group(handle)),
        };
        let result = action(group);
        // SAFETY: the group is ours.
        unsafe { (self.functions.Group_free)(&mut group) };
        result
    }

    pub fn host(&self) -> String {
        let mut name = [0; 256];
        let length: c_int = ask!(self.Get_processor_name(name.as_mut_ptr()));
        String::from_utf8_lossy(&name[..length as usize]).into()
    }

    /// `MPI_Finalize` calls it after those that the program registers later, while MPI still works.
    pub fn at_finalize(&self, action: Deleter) {
        extern "C" fn never_copy(_: usize, _: c_int, _: usize, _: usize, _: usize, flag: &mut c_int) -> c_int {
            *flag = 0;
            0
        }
        let mut key = 0;
        // SAFETY: the callbacks have the standard's prototypes.
        unsafe {
            (self.functions.Comm_create_keyval)(never_copy, action, &mut key, 0);
            (self.functions.Comm_set_attr)(self.handle(Class::Comm, MPI_COMM_SELF[self.abi]), key, 0);
        }
    }

    /// Collective. Rank 0 is given each rank's bytes in turn, so it never holds them all.
    pub fn funnel(&self, own: &[u8], mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let (mut comm, byte) = (0, self.handle(Class::Datatype, MPI_BYTE[self.abi]));
        let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::other(format!("MPI's error {code}"))) };
        // Unlike a duplicate, it runs none of the program's callbacks.
        // SAFETY: it writes one handle.
        check(unsafe { (self.functions.Comm_split)(self.world(), 0, 0, &mut comm) })?;
        // SAFETY: the count is the slice's length.
        let send =
            |data: &[u8]| check(unsafe { (self.functions.Send_c)(data.as_ptr(), data.len() as _, byte, 0, 0, comm) });
        let receive = |data: &mut [u8], from| {
            // SAFETY: likewise. MPI_STATUS_IGNORE is null in both ABIs.
            check(unsafe { (self.functions.Recv_c)(data.as_mut_ptr(), data.len() as _, byte, from, 0, comm, 0) })
        };
        if self.rank(comm) == 0 {
            take(own);
            for from in 1..self.size(Class::Comm, comm) as c_int {
                let mut length = [0; size_of::<usize>()];
                receive(&mut length, from)?;
                let mut data = vec![0; usize::from_le_bytes(length)];
                receive(&mut data, from)?;
                take(&data);
            }
        } else {
            send(&own.len().to_le_bytes())?;
            send(own)?;
        }
        // SAFETY: the communicator is ours.
        check(unsafe { (self.functions.Comm_free)(&mut comm) })
    }
}
