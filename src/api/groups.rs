//! Groups.

use super::prelude::*;
use crate::rte;

pub fn group_size(group: Obj<Group>, size: Out<usize>) -> Result<()> {
    size.set(group.size())
}

pub fn group_rank(group: Obj<Group>, rank: Out<Option<usize>>) -> Result<()> {
    // The empty group may be asked about before there is a job.
    rank.set(if group.size() == 0 { None } else { group.rank_of(rte::job().me) })
}

pub fn group_translate_ranks(
    group1: Obj<Group>,
    n: usize,
    ranks1: Array<Rank>,
    group2: Obj<Group>,
    ranks2: Out<i32>,
) -> Result<()> {
    let translate = |rank| group2.rank_of(group1.proc(rank)).map_or(MPI_UNDEFINED, |rank| rank as i32);
    (0..n).try_for_each(|i| ranks2.set_at(i, ranks1.at(i)?.or_nobody(group1.size())?.map_or(MPI_PROC_NULL, translate)))
}

pub fn group_compare(group1: Obj<Group>, group2: Obj<Group>, result: Out<i32>) -> Result<()> {
    result.set(group1.compare(&group2))
}

pub fn group_union(group1: Obj<Group>, group2: Obj<Group>, newgroup: Out<Obj<Group>>) -> Result<()> {
    let source = if group1.size() > 0 { &group1 } else { &group2 };
    newgroup.set(source.derive(group1.procs().chain(group2.procs().filter(|&proc| !group1.contains(proc)))))
}

pub fn group_intersection(group1: Obj<Group>, group2: Obj<Group>, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(group1.derive(group1.procs().filter(|&proc| group2.contains(proc))))
}

pub fn group_difference(group1: Obj<Group>, group2: Obj<Group>, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(group1.derive(group1.procs().filter(|&proc| !group2.contains(proc))))
}

/// Distinct ranks of a group, in the order that they were named.
struct Selection<'a> {
    group: &'a Group,
    ranks: Vec<usize>,
    chosen: Vec<bool>,
}

impl<'a> Selection<'a> {
    fn new(group: &'a Group) -> Self {
        Self { group, ranks: Vec::new(), chosen: vec![false; group.size()] }
    }

    fn add(&mut self, rank: i64) -> Result<()> {
        let size = self.group.size();
        ensure!((0..size as i64).contains(&rank), MPI_ERR_RANK, "rank {rank} is named, and the group has {size} ranks");
        ensure!(!std::mem::replace(&mut self.chosen[rank as usize], true), MPI_ERR_RANK, "rank {rank} is named twice");
        self.ranks.push(rank as usize);
        Ok(())
    }

    fn listed(group: &'a Group, n: usize, ranks: &Array<i32>) -> Result<Self> {
        let mut selection = Self::new(group);
        (0..n).try_for_each(|index| selection.add(ranks.at(index)?.into()))?;
        Ok(selection)
    }

    fn ranged(group: &'a Group, n: usize, ranges: &RankRanges) -> Result<Self> {
        let mut selection = Self::new(group);
        for RankRange(range) in ranges.0.first(n)? {
            let [first, last, stride] = range.map(i64::from);
            ensure!(
                (last - first) * stride >= 0,
                MPI_ERR_ARG,
                "ranges = {range:?}: the stride leads away from the last rank"
            );
            (0..=(last - first) / stride).try_for_each(|step| selection.add(first + step * stride))?;
        }
        Ok(selection)
    }

    fn included(&self) -> Obj<Group> {
        self.group.derive(self.ranks.iter().map(|&rank| self.group.proc(rank)))
    }

    fn excluded(&self) -> Obj<Group> {
        self.group.derive(self.group.procs().zip(&self.chosen).filter(|(_, chosen)| !**chosen).map(|(proc, _)| proc))
    }
}

pub fn group_incl(group: Obj<Group>, n: usize, ranks: Array<i32>, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(Selection::listed(&group, n, &ranks)?.included())
}

pub fn group_excl(group: Obj<Group>, n: usize, ranks: Array<i32>, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(Selection::listed(&group, n, &ranks)?.excluded())
}

pub fn group_range_incl(group: Obj<Group>, n: usize, ranges: RankRanges, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(Selection::ranged(&group, n, &ranges)?.included())
}

pub fn group_range_excl(group: Obj<Group>, n: usize, ranges: RankRanges, newgroup: Out<Obj<Group>>) -> Result<()> {
    newgroup.set(Selection::ranged(&group, n, &ranges)?.excluded())
}

pub fn group_free(group: Freed<Group>) -> Result<()> {
    group.release()
}
