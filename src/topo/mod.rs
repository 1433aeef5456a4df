//! Process topologies.

mod cart;
mod graph;

pub use cart::{Cart, balanced_dims};
pub use graph::{Adjacency, Edge, Graph, Link};

pub struct Topology {
    pub shape: Shape,
    pub sources: Neighbors,
    pub destinations: Neighbors,
}

pub enum Shape {
    Cart(Cart),
    Graph(Graph),
    Distributed(Adjacency),
}

/// One direction of this rank's neighbourhood collectives.
pub struct Neighbors {
    /// How many blocks the buffer has, those of missing neighbours too.
    pub blocks: usize,
    /// Each neighbour's rank and block, in the order that messages from one rank are matched.
    pub links: Vec<(usize, usize)>,
}
