//! Graph and distributed graph topologies. Ranks are never reordered.

use std::rc::Rc;

use super::prelude::*;
use crate::topo::{Adjacency, Edge, Graph, Link, Shape};

fn graph_of(comm: &Comm) -> Result<&Graph> {
    match comm.topology.get().map(|topology| &topology.shape) {
        Some(Shape::Graph(graph)) => Ok(graph),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "comm: it has no graph topology")),
    }
}

fn read_graph(comm: &Comm, nnodes: usize, index: &Array<usize>, edges: &Array<Rank>) -> Result<Graph> {
    comm.require_intra()?;
    ensure!(nnodes <= comm.size(), MPI_ERR_ARG, "nnodes = {nnodes}: the communicator has only {} ranks", comm.size());
    let ends = index.first(nnodes)?;
    ensure!(ends.is_sorted(), MPI_ERR_ARG, "index: its running totals must not fall");
    let edges = (0..ends.last().copied().unwrap_or(0)).map(|at| edges.at(at)?.within(nnodes));
    Ok(Graph { edges: edges.collect::<Result<_>>()?, ends })
}

pub fn graph_create(
    comm_old: Obj<Comm>,
    nnodes: usize,
    index: Array<usize>,
    edges: Array<Rank>,
    _reorder: bool,
    comm_graph: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    let graph = read_graph(&comm_old, nnodes, &index, &edges)?;
    comm_graph.required()?;
    let made = comm_old.subset(comm_old.team.group.derive(comm_old.team.group.procs().take(nnodes)))?;
    comm_graph.set(made.inspect(|comm| _ = comm.topology.set(Rc::new(graph.into_topology(comm.rank())))))
}

pub fn graph_map(
    comm: Obj<Comm>,
    nnodes: usize,
    index: Array<usize>,
    edges: Array<Rank>,
    newrank: Out<Option<usize>>,
) -> Result<()> {
    read_graph(&comm, nnodes, &index, &edges)?;
    newrank.set(Some(comm.rank()).filter(|&rank| rank < nnodes))
}

pub fn graphdims_get(comm: Obj<Comm>, nnodes: Out<usize>, nedges: Out<usize>) -> Result<()> {
    let graph = graph_of(&comm)?;
    nnodes.set(graph.ends.len())?;
    nedges.set(graph.edges.len())
}

pub fn graph_get(
    comm: Obj<Comm>,
    maxindex: usize,
    maxedges: usize,
    index: Out<usize>,
    edges: Out<usize>,
) -> Result<()> {
    let graph = graph_of(&comm)?;
    index.fill(graph.ends.iter().copied().take(maxindex))?;
    edges.fill(graph.edges.iter().copied().take(maxedges))
}

pub fn graph_neighbors_count(comm: Obj<Comm>, rank: Rank, nneighbors: Out<usize>) -> Result<()> {
    nneighbors.set(graph_of(&comm)?.neighbors(rank.within(comm.size())?).len())
}

pub fn graph_neighbors(comm: Obj<Comm>, rank: Rank, maxneighbors: usize, neighbors: Out<usize>) -> Result<()> {
    neighbors.fill(graph_of(&comm)?.neighbors(rank.within(comm.size())?).iter().copied().take(maxneighbors))
}

fn adjacency_of(comm: &Comm) -> Result<&Adjacency> {
    match comm.topology.get().map(|topology| &topology.shape) {
        Some(Shape::Distributed(adjacency)) => Ok(adjacency),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "comm: it has no distributed graph topology")),
    }
}

fn weight(weights: &Array<usize>, index: usize) -> Result<usize> {
    match weights.address() {
        MPI_UNWEIGHTED => Ok(1),
        MPI_WEIGHTS_EMPTY => Err(error!(MPI_ERR_ARG, "the weights are MPI_WEIGHTS_EMPTY, and there are edges")),
        _ => weights.at(index),
    }
}

fn with_adjacency(comm: &Comm, adjacency: Adjacency, info: Option<Obj<Info>>) -> Result<Option<Obj<Comm>>> {
    Ok(comm.subset(comm.team.group.clone())?.inspect(|made| {
        made.accept_hints(info.as_deref());
        made.topology.get_or_init(|| Rc::new(adjacency.into_topology()));
    }))
}

pub fn dist_graph_create_adjacent(
    comm_old: Obj<Comm>,
    indegree: usize,
    sources: Array<Rank>,
    sourceweights: Array<usize>,
    outdegree: usize,
    destinations: Array<Rank>,
    destweights: Array<usize>,
    info: Option<Obj<Info>>,
    _reorder: bool,
    comm_dist_graph: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    comm_old.require_intra()?;
    let links = |degree, ranks: &Array<Rank>, weights| {
        let link = |at| Ok(Link { rank: ranks.at(at)?.or_nobody(comm_old.size())?, weight: weight(weights, at)? });
        (0..degree).map(link).collect::<Result<_>>()
    };
    let adjacency = Adjacency {
        sources: links(indegree, &sources, &sourceweights)?,
        destinations: links(outdegree, &destinations, &destweights)?,
        weighted: sourceweights.address() != MPI_UNWEIGHTED || destweights.address() != MPI_UNWEIGHTED,
    };
    comm_dist_graph.required()?.set(with_adjacency(&comm_old, adjacency, info)?)
}

pub fn dist_graph_create(
    comm_old: Obj<Comm>,
    n: usize,
    sources: Array<Rank>,
    degrees: Array<usize>,
    destinations: Array<Rank>,
    weights: Array<usize>,
    info: Option<Obj<Info>>,
    _reorder: bool,
    comm_dist_graph: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    comm_old.require_intra()?;
    comm_dist_graph.required()?;
    let mut edges = Vec::new();
    for node in 0..n {
        let source = sources.at(node)?.within(comm_old.size())?;
        for at in edges.len()..edges.len() + degrees.at(node)? {
            let destination = destinations.at(at)?.within(comm_old.size())?;
            edges.push(Edge { source, destination, weight: weight(&weights, at)? });
        }
    }
    let adjacency = Adjacency::collect(&comm_old.team, &edges, weights.address() != MPI_UNWEIGHTED)?;
    comm_dist_graph.set(with_adjacency(&comm_old, adjacency, info)?)
}

pub fn dist_graph_neighbors_count(
    comm: Obj<Comm>,
    indegree: Out<usize>,
    outdegree: Out<usize>,
    weighted: Out<bool>,
) -> Result<()> {
    let adjacency = adjacency_of(&comm)?;
    indegree.set(adjacency.sources.len())?;
    outdegree.set(adjacency.destinations.len())?;
    weighted.set(adjacency.weighted)
}

pub fn dist_graph_neighbors(
    comm: Obj<Comm>,
    maxindegree: usize,
    sources: Out<i32>,
    sourceweights: Out<usize>,
    maxoutdegree: usize,
    destinations: Out<i32>,
    destweights: Out<usize>,
) -> Result<()> {
    let adjacency = adjacency_of(&comm)?;
    let report = |links: &[Link], most, ranks: Out<i32>, weights: Out<usize>| {
        if adjacency.weighted && !matches!(weights.address(), MPI_UNWEIGHTED | MPI_WEIGHTS_EMPTY) {
            weights.fill(links.iter().take(most).map(|link| link.weight))?;
        }
        ranks.fill(links.iter().take(most).map(|link| link.rank.map_or(MPI_PROC_NULL, |rank| rank as i32)))
    };
    report(&adjacency.sources, maxindegree, sources, sourceweights)?;
    report(&adjacency.destinations, maxoutdegree, destinations, destweights)
}
