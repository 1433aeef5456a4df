//! The file pointer that all ranks share: a word of the host's shared memory, so no rank has to serve it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::members::Turn;
use crate::error::Result;
use crate::transport::sm::Region;

pub struct SharedPointer {
    region: Region,
    owner: bool,
}

impl SharedPointer {
    /// A collective step.
    pub async fn create(turn: &Turn<'_>, position: usize) -> Result<Self> {
        let id = turn.delegate(|| Region::reserve(size_of::<u64>())).await?;
        let pointer = Region::open(id, size_of::<u64>()).map(|region| Self { region, owner: turn.is_first() });
        let set = pointer.as_ref().map(|pointer| pointer.owner.then(|| pointer.set(position)));
        turn.agree(set.map_err(Clone::clone)).await?;
        pointer
    }

    fn word(&self) -> &AtomicU64 {
        self.region.get(0)
    }

    pub fn get(&self) -> usize {
        self.word().load(SeqCst) as usize
    }

    pub fn set(&self, position: usize) {
        self.word().store(position as u64, SeqCst);
    }

    /// Returns where it was.
    pub fn advance(&self, bytes: usize) -> usize {
        self.word().fetch_add(bytes as u64, SeqCst) as usize
    }

    /// Once no rank will use it again.
    pub fn discard(&self) {
        if self.owner {
            self.region.discard();
        }
    }
}
