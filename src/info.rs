//! Info objects: keys with values, in the order that they were first set. Both are bytes, in any encoding.

use std::cell::RefCell;
use std::os::unix::ffi::OsStringExt;
use std::{env, fs};

use crate::consts::MPI_MAX_INFO_VAL;
use crate::object::class;
use crate::sys;

type Entry = (Vec<u8>, Vec<u8>);

#[derive(Clone, Default)]
pub struct Info(RefCell<Vec<Entry>>);

class!(Info, "info object", MPI_Info, MPI_INFO_NULL, MPI_ERR_INFO);

/// The kinds of memory that every object supports, as the hint that reports them.
pub const MEMORY_KINDS: (&str, &str) = ("mpi_memory_alloc_kinds", "mpi,system");

impl Info {
    pub fn of<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self(RefCell::new(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect()))
    }

    /// How this process was started. With no `words`, the command line is the kernel's.
    pub fn environment(mut words: Vec<Vec<u8>>) -> Self {
        if words.is_empty() {
            let line = fs::read("/proc/self/cmdline").unwrap_or_default();
            words = line.strip_suffix(&[0]).unwrap_or(&line).split(|&byte| byte == 0).map(Into::into).collect();
        }
        let info =
            Self::of([("arch", env::consts::ARCH), ("mpi_initial_errhandler", "mpi_errors_are_fatal"), MEMORY_KINDS]);
        let facts = [
            ("command", words[0].clone()),
            ("argv", words[1..].join(&b' ')),
            ("maxprocs", env::var("OMPI_COMM_WORLD_SIZE").unwrap_or_else(|_| "1".into()).into()),
            ("host", sys::host_name().into()),
            ("wdir", env::current_dir().unwrap_or_default().into_os_string().into_vec()),
        ];
        for (key, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            info.set(key, &value[..value.len().min(MPI_MAX_INFO_VAL as usize - 1)]);
        }
        info
    }

    /// Takes from `given` the program's promise about the memory that it uses, if we know all its kinds.
    pub fn accept_memory_assertion(&self, given: &Self) {
        const KEY: &str = "mpi_assert_memory_alloc_kinds";
        let known =
            |kind: &[u8]| matches!(kind.trim_ascii().split(|&byte| byte == b':').next(), Some(b"mpi" | b"system"));
        if let Some(kinds) = given.get(KEY).filter(|kinds| kinds.split(|&byte| byte == b',').all(known)) {
            self.set(KEY, kinds);
        }
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        self.0.borrow().iter().find(|(name, _)| name == key.as_ref()).map(|(_, value)| value.clone())
    }

    pub fn set(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        let (mut entries, key, value) = (self.0.borrow_mut(), key.as_ref(), value.as_ref().to_vec());
        match entries.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => entries.push((key.to_vec(), value)),
        }
    }

    /// Whether the key was there.
    pub fn remove(&self, key: &[u8]) -> bool {
        self.0.borrow_mut().extract_if(.., |(name, _)| name == key).count() > 0
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.0.borrow().clone()
    }

    pub fn len(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn key(&self, index: usize) -> Option<Vec<u8>> {
        self.0.borrow().get(index).map(|(key, _)| key.clone())
    }

    /// Sets each entry of `other`, which is a different object.
    pub fn merge(&self, other: &Self) {
        other.0.borrow().iter().for_each(|(key, value)| self.set(key, value));
    }
}
