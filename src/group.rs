//! Groups: ordered sets of processes.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::consts::{MPI_GROUP_EMPTY, MPI_IDENT, MPI_SIMILAR, MPI_UNEQUAL};
use crate::object::{Obj, class};
use crate::proc::Proc;

/// It retains each of its processes once, for as long as it lives.
pub struct Group {
    size: usize,
    members: Members,
    /// What the session that it comes from shares with its communicators. Unset in the world model.
    pub origin: OnceCell<Rc<dyn Any>>,
}

enum Members {
    /// Consecutive processes from this one on.
    Range(Proc),
    /// With each process's rank, worked out when first wanted.
    List(Box<[Proc]>, OnceCell<FxHashMap<Proc, u32>>),
}

class!(Group, "group", MPI_Group, MPI_GROUP_NULL, MPI_ERR_GROUP);

pub fn install_predefined() {
    MPI_GROUP_EMPTY.place().install(Group { size: 0, members: Members::Range(Proc(0)), origin: OnceCell::new() });
}

impl Group {
    pub fn range(first: Proc, size: usize) -> Obj<Self> {
        Self::retaining(size, Members::Range(first))
    }

    /// The processes must be distinct.
    pub fn new(procs: impl IntoIterator<Item = Proc>) -> Obj<Self> {
        let procs: Box<[Proc]> = procs.into_iter().collect();
        match procs.first() {
            None => MPI_GROUP_EMPTY.get().expect("it is installed before any group is made"),
            Some(&first) if procs.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0) => Self::range(first, procs.len()),
            Some(_) => Self::retaining(procs.len(), Members::List(procs, OnceCell::new())),
        }
    }

    /// Like [`Self::new`], within this group's session.
    pub fn derive(&self, procs: impl IntoIterator<Item = Proc>) -> Obj<Self> {
        let group = Self::new(procs);
        if let Some(origin) = self.origin.get().filter(|_| group.size > 0) {
            group.origin.get_or_init(|| origin.clone());
        }
        group
    }

    fn retaining(size: usize, members: Members) -> Obj<Self> {
        let group = Self { size, members, origin: OnceCell::new() };
        group.procs().for_each(Proc::retain);
        Obj::new(group)
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub fn proc(&self, rank: usize) -> Proc {
        debug_assert!(rank < self.size);
        match &self.members {
            Members::Range(first) => Proc(first.0 + rank as u32),
            Members::List(procs, _) => procs[rank],
        }
    }

    pub fn procs(&self) -> impl Iterator<Item = Proc> {
        (0..self.size).map(|rank| self.proc(rank))
    }

    pub fn rank_of(&self, proc: Proc) -> Option<usize> {
        match &self.members {
            Members::Range(first) => proc.index().checked_sub(first.index()).filter(|&rank| rank < self.size),
            Members::List(procs, _) if procs.len() <= 32 => procs.iter().position(|&member| member == proc),
            Members::List(procs, ranks) => {
                ranks.get_or_init(|| procs.iter().copied().zip(0..).collect()).get(&proc).map(|&rank| rank as usize)
            }
        }
    }

    pub fn contains(&self, proc: Proc) -> bool {
        self.rank_of(proc).is_some()
    }

    /// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
    pub fn compare(&self, other: &Self) -> i32 {
        if self.procs().eq(other.procs()) {
            MPI_IDENT
        } else if self.size == other.size && self.procs().all(|proc| other.contains(proc)) {
            MPI_SIMILAR
        } else {
            MPI_UNEQUAL
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.procs().for_each(Proc::release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_retains_its_processes_once_however_often_it_is_retained() {
        let _guard = crate::sys::lock::enter();
        let group = Group::new([Proc(905), Proc(901)]);
        let (copy, other) = (group.clone(), Group::range(Proc(900), 2));
        assert_eq!([900, 901, 905].map(|index| Proc(index).references()), [1, 2, 1]);
        drop((group, other));
        assert_eq!([900, 901, 905].map(|index| Proc(index).references()), [0, 1, 1]);
        drop(copy);
        assert_eq!(Proc(901).references(), 0);
    }
}
