//! Collectives of a team that spans hosts: within each *cluster* of ranks, and between the clusters' first ranks.
//!
//! To move data, a cluster is a host. To reduce, it is a subtree of the canonical tree that lies on one host, so
//! that a result's bits do not depend on where the ranks run. Both levels use the one-level algorithms.

use std::collections::BTreeMap;

use super::queue::Queue;
use super::span::Span;
use super::{Blocks, Call, Channel, Root, Team};
use crate::buffer::Buffer;
use crate::group::Group;
use crate::op::Reducer;
use crate::rte;
use crate::sys::scratch::Scratch;

/// A longer allgather is not worth a copy of the whole.
pub const LONGEST_ALLGATHER: usize = 1 << 20;

#[derive(Default)]
pub struct Hierarchy {
    pub hosts: Option<Clusters>,
    pub subtrees: Option<Clusters>,
}

pub struct Clusters {
    /// The ranks of each, in order.
    members: Vec<Vec<usize>>,
    ours: usize,
    inner: Team,
    /// Only a cluster's first rank is in it.
    outer: Option<Team>,
    /// Steps that come after a wait must still reach the inner board in the order of their calls.
    queue: Queue,
}

impl Hierarchy {
    /// Every rank comes to the same one by itself.
    pub fn of(team: &Team) -> Self {
        let hosts: Option<Vec<_>> = team.group.procs().map(|proc| rte::job().placement.host_of(proc)).collect();
        let Some(hosts) = hosts else { return Self::default() };
        let borders = (1..hosts.len()).filter(|&rank| hosts[rank] != hosts[rank - 1]);
        let width_bits = borders.map(usize::trailing_zeros).min().unwrap_or(0);
        let (by_host, by_subtree) = (|rank: usize| hosts[rank] as usize, |rank: usize| rank >> width_bits);
        Self { hosts: Clusters::new(team, by_host), subtrees: Clusters::new(team, by_subtree) }
    }

    pub fn level_in_use(&self, channel: Channel) -> Option<&Team> {
        let clusters = self.hosts.iter().chain(&self.subtrees).find(|clusters| clusters.queue.is_in_use())?;
        if matches!(channel, Channel::Inner) { Some(&clusters.inner) } else { clusters.outer.as_ref() }
    }
}

impl Clusters {
    /// `None` if one level would have all the ranks.
    fn new(team: &Team, key: impl Fn(usize) -> usize) -> Option<Self> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        (0..team.group.size()).for_each(|rank| by_key.entry(key(rank)).or_default().push(rank));
        let members: Vec<_> = by_key.into_values().collect();
        (2..team.group.size()).contains(&members.len()).then(|| {
            let team_of = |ranks: &mut dyn Iterator<Item = usize>| {
                Team::new(Group::new(ranks.map(|rank| team.group.proc(rank))), None, team.context.get())
            };
            let (ours, seat) = locate(&members, team.rank);
            let inner = team_of(&mut members[ours].iter().copied());
            let outer = (seat == 0).then(|| team_of(&mut members.iter().map(|ranks| ranks[0])));
            Self { members, ours, inner, outer, queue: Queue::default() }
        })
    }

    fn levels<'a>(&'a self, call: &Call<'a>) -> (Call<'a>, Option<Call<'a>>) {
        (call.among(&self.inner, Channel::Inner), self.outer.as_ref().map(|team| call.among(team, Channel::Outer)))
    }

    pub async fn barrier(&self, call: &Call<'_>) {
        let (_place, (inner, outer)) = (self.queue.enter().await, self.levels(call));
        super::barrier(&inner).await;
        if let Some(outer) = &outer {
            super::barrier(outer).await;
        }
        super::bcast(&inner, &Buffer::EMPTY, Root::at(&inner, 0)).await;
    }

    pub async fn bcast(&self, call: &Call<'_>, buffer: &Buffer, root: usize) {
        let (_place, (inner, outer)) = (self.queue.enter().await, self.levels(call));
        let (cluster, seat) = locate(&self.members, root);
        let starts_within = cluster == self.ours && seat != 0;
        if starts_within {
            super::bcast(&inner, buffer, Root::at(&inner, seat)).await;
        }
        if let Some(outer) = &outer {
            super::bcast(outer, buffer, Root::at(outer, cluster)).await;
        }
        if !starts_within {
            super::bcast(&inner, buffer, Root::at(&inner, 0)).await;
        }
    }

    /// The blocks travel packed, cluster by cluster.
    pub async fn allgather(&self, call: &Call<'_>, send: Option<&Buffer>, receive: &Blocks) {
        let (_place, (inner, outer)) = (self.queue.enter().await, self.levels(call));
        let (mut places, mut total) = (vec![0..0; call.size()], 0);
        for &rank in self.members.iter().flatten() {
            places[rank] = total..total + receive.get(rank).len();
            total = places[rank].end;
        }
        let scratch = Scratch::new(total);
        let span = |first: usize, last: usize| Span::over(&scratch).slice(places[first].start..places[last].end);
        let (own, in_place) = (span(call.rank(), call.rank()).buffer(), receive.get(call.rank()));
        call.copy(send.unwrap_or(&in_place), &own);

        let blocks = Blocks::Listed(self.members[self.ours].iter().map(|&rank| span(rank, rank).buffer()).collect());
        super::gather(&inner, outer.is_none().then_some(&own), &blocks, Root::at(&inner, 0)).await;
        if let Some(outer) = &outer {
            let bundles = self.members.iter().map(|ranks| span(ranks[0], ranks[ranks.len() - 1]).buffer());
            super::allgather(outer, None, &Blocks::Listed(bundles.collect())).await;
        }
        super::bcast(&inner, &Buffer::over(&scratch), Root::at(&inner, 0)).await;
        (0..call.size()).for_each(|rank| span(rank, rank).unpack(&receive.get(rank), 0));
    }

    /// To `root`, or to every rank if there is none.
    pub async fn reduce(&self, call: &Call<'_>, input: Span, output: Span, reducer: &Reducer, root: Option<usize>) {
        let (_place, (inner, outer)) = (self.queue.enter().await, self.levels(call));
        let is_wanted = root.is_none_or(|root| root == call.rank());
        let spare = Scratch::new(if is_wanted || outer.is_none() { 0 } else { input.len() });
        let result = if is_wanted { output } else { Span::over(&spare) }.buffer();
        super::reduce(&inner, &input.buffer(), &result, reducer, Root::at(&inner, 0)).await;
        let Some((cluster, seat)) = root.map(|root| locate(&self.members, root)) else {
            if let Some(outer) = &outer {
                super::allreduce(outer, &result, &result, reducer).await;
            }
            return super::bcast(&inner, &result, Root::at(&inner, 0)).await;
        };
        if let Some(outer) = &outer {
            super::reduce(outer, &result, &result, reducer, Root::at(outer, cluster)).await;
            if cluster == self.ours && seat != 0 {
                inner.send(seat, result).await;
            }
        } else if is_wanted {
            inner.check_equal(0, inner.receive(0, result).await, output.len());
        }
    }
}

/// A rank's cluster, and its place there.
fn locate(members: &[Vec<usize>], rank: usize) -> (usize, usize) {
    let seat_in = |(cluster, ranks): (usize, &Vec<usize>)| Some((cluster, ranks.binary_search(&rank).ok()?));
    members.iter().enumerate().find_map(seat_in).expect("every rank is in a cluster")
}
