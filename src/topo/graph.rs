//! Graphs: whole ones that every rank knows, and distributed ones of which each knows its own edges.

use super::{Neighbors, Shape, Topology};
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Team};
use crate::error::Result;

impl Neighbors {
    /// A block for each, in order. A neighbour that is named twice gets its blocks in order too.
    fn listed(ranks: impl ExactSizeIterator<Item = Option<usize>>) -> Self {
        Self { blocks: ranks.len(), links: ranks.zip(0..).filter_map(|(rank, block)| Some((rank?, block))).collect() }
    }
}

pub struct Graph {
    /// Where each node's neighbours end in `edges`.
    pub ends: Vec<usize>,
    pub edges: Vec<usize>,
}

impl Graph {
    pub fn neighbors(&self, node: usize) -> &[usize] {
        &self.edges[node.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[node]]
    }

    pub fn into_topology(self, rank: usize) -> Topology {
        let [sources, destinations] =
            [(); 2].map(|()| Neighbors::listed(self.neighbors(rank).iter().copied().map(Some)));
        Topology { shape: Shape::Graph(self), sources, destinations }
    }
}

/// The far end of an edge.
#[derive(Clone, Copy)]
pub struct Link {
    /// `None` for `MPI_PROC_NULL`.
    pub rank: Option<usize>,
    pub weight: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub source: usize,
    pub destination: usize,
    pub weight: usize,
}

/// One rank's part of a distributed graph.
pub struct Adjacency {
    pub sources: Vec<Link>,
    pub destinations: Vec<Link>,
    pub weighted: bool,
}

impl Adjacency {
    /// Sends each edge to its two ends, which list parallel edges in the same order. A blocking collective call.
    pub fn collect(team: &Team, edges: &[Edge], weighted: bool) -> Result<Self> {
        let mut outgoing = vec![Vec::new(); team.group.size()];
        for &edge in edges {
            outgoing[edge.source].push(edge);
            if edge.destination != edge.source {
                outgoing[edge.destination].push(edge);
            }
        }
        let mut counts: Vec<_> = outgoing.iter().map(Vec::len).collect();
        team.run_blocking(async |call| coll::alltoall(call, None, &Blocks::of(&mut counts)).await)?;
        let mut incoming: Vec<_> = counts.into_iter().map(|count| vec![Edge::default(); count]).collect();
        let [send, receive] = [&mut outgoing, &mut incoming]
            .map(|lists| Blocks::Listed(lists.iter_mut().map(|list| Buffer::of(list)).collect()));
        team.run_blocking(async |call| coll::alltoall(call, Some(&send), &receive).await)?;

        let links = |ends: fn(&Edge) -> (usize, usize)| {
            let ours = incoming.iter().flatten().filter(|edge| ends(edge).0 == team.rank);
            ours.map(|edge| Link { rank: Some(ends(edge).1), weight: edge.weight }).collect()
        };
        let sources = links(|edge| (edge.destination, edge.source));
        Ok(Self { sources, destinations: links(|edge| (edge.source, edge.destination)), weighted })
    }

    pub fn into_topology(self) -> Topology {
        let [sources, destinations] =
            [&self.sources, &self.destinations].map(|links| Neighbors::listed(links.iter().map(|link| link.rank)));
        Topology { shape: Shape::Distributed(self), sources, destinations }
    }
}
