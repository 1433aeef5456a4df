//! The table of the processes that this one knows, each with a count of the groups that hold it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::rte;
use crate::sys::lock::Guarded;

/// An index into the table. The ranks of our own job come first, so for them it is the rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Proc(pub u32);

/// What every process calls a process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct Name {
    pub job: u64,
    pub rank: u32,
}

/// A process of another job.
struct Foreigner {
    name: Name,
    card: Option<Rc<[u8]>>,
}

struct Table {
    counts: Vec<usize>,
    foreigners: Vec<Foreigner>,
    by_name: BTreeMap<Name, Proc>,
}

static TABLE: Guarded<RefCell<Table>> =
    Guarded::new(RefCell::new(Table { counts: Vec::new(), foreigners: Vec::new(), by_name: BTreeMap::new() }));

impl Proc {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Enters it in the table, if it is new.
    pub fn named(name: Name) -> Self {
        let (job, Table { foreigners, by_name, .. }) = (rte::job(), &mut *TABLE.borrow_mut());
        if name.job == job.id {
            return Self(name.rank);
        }
        *by_name.entry(name).or_insert_with(|| {
            foreigners.push(Foreigner { name, card: None });
            Self((job.size + foreigners.len() - 1) as u32)
        })
    }

    /// Its place among the processes of other jobs.
    fn foreign_index(self) -> Option<usize> {
        self.index().checked_sub(rte::job().size)
    }

    pub fn is_foreign(self) -> bool {
        self.foreign_index().is_some()
    }

    pub fn name(self) -> Name {
        let own = Name { job: rte::job().id, rank: self.0 };
        self.foreign_index().map_or(own, |index| TABLE.borrow().foreigners[index].name)
    }

    /// Its addresses, if we have been given them.
    pub fn card(self) -> Option<Rc<[u8]>> {
        TABLE.borrow().foreigners[self.foreign_index()?].card.clone()
    }

    /// The runtime has the cards of our own job.
    pub fn keep_card(self, card: &[u8]) {
        self.foreign_index().inspect(|&index| TABLE.borrow_mut().foreigners[index].card = Some(card.into()));
    }

    pub fn retain(self) {
        let counts = &mut TABLE.borrow_mut().counts;
        if counts.len() <= self.index() {
            counts.resize(self.index() + 1, 0);
        }
        counts[self.index()] += 1;
    }

    pub fn release(self) {
        TABLE.borrow_mut().counts[self.index()] -= 1;
    }

    pub fn references(self) -> usize {
        TABLE.borrow().counts.get(self.index()).copied().unwrap_or(0)
    }
}

pub fn knows_other_jobs() -> bool {
    !TABLE.borrow().foreigners.is_empty()
}

/// The other jobs that have a process in one of our groups.
pub fn connected_jobs() -> Vec<u64> {
    let table = TABLE.borrow();
    let mut jobs: Vec<_> =
        table.by_name.iter().filter(|(_, proc)| proc.references() > 0).map(|(name, _)| name.job).collect();
    jobs.dedup();
    jobs
}

impl fmt::Display for Proc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "rank {}{}", self.name().rank, if self.is_foreign() { " of another job" } else { "" })
    }
}
