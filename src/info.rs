//! Info objects: keys with values, in the order that they were first set. Both are bytes, in any encoding.

use std::cell::RefCell;

use crate::object::class;

type Entry = (Vec<u8>, Vec<u8>);

#[derive(Clone, Default)]
pub struct Info(RefCell<Vec<Entry>>);

class!(Info, "info object", MPI_Info, MPI_INFO_NULL, MPI_ERR_INFO);

impl Info {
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
