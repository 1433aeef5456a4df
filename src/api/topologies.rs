//! Cartesian topologies.

use std::rc::Rc;

use super::prelude::*;
use crate::topo::{self, Cart, Shape};

fn cart_of(comm: &Comm) -> Result<&Cart> {
    match comm.topology.get().map(|topology| &topology.shape) {
        Some(Shape::Cart(cart)) => Ok(cart),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "comm: it has no Cartesian topology")),
    }
}

/// The grid, and how many of the communicator's ranks it takes.
fn grid(comm: &Comm, ndims: usize, dims: &Array<i32>, periods: &Array<bool>) -> Result<(Cart, usize)> {
    comm.require_intra()?;
    let dims = dims.first(ndims)?;
    ensure!(dims.iter().all(|&dim| dim > 0), MPI_ERR_DIMS, "dims = {dims:?}: each must be positive");
    let cart = Cart { dims: dims.iter().map(|&dim| dim as usize).collect(), periods: periods.first(ndims)? };
    let nodes = cart.nodes();
    ensure!(nodes <= comm.size(), MPI_ERR_ARG, "dims = {dims:?}: the communicator has only {} ranks", comm.size());
    Ok((cart, nodes))
}

fn split_into_grids(comm: &Comm, color: i32, cart: Cart) -> Result<Option<Obj<Comm>>> {
    Ok(comm.split(color, 0)?.inspect(|grid| _ = grid.topology.set(Rc::new(cart.into_topology(grid.rank())))))
}

pub fn cart_create(
    comm_old: Obj<Comm>,
    ndims: usize,
    dims: Array<i32>,
    periods: Array<bool>,
    _reorder: bool,
    comm_cart: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    comm_cart.set(None)?;
    let (cart, nodes) = grid(&comm_old, ndims, &dims, &periods)?;
    comm_cart.set(split_into_grids(&comm_old, if comm_old.rank() < nodes { 0 } else { MPI_UNDEFINED }, cart)?)
}

pub fn cart_map(
    comm: Obj<Comm>,
    ndims: usize,
    dims: Array<i32>,
    periods: Array<bool>,
    newrank: Out<Option<usize>>,
) -> Result<()> {
    let (_, nodes) = grid(&comm, ndims, &dims, &periods)?;
    newrank.set(Some(comm.rank()).filter(|&rank| rank < nodes))
}

pub fn cart_sub(comm: Obj<Comm>, remain_dims: Array<bool>, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    let cart = cart_of(&comm)?;
    let (mut kept, mut color) = (Cart { dims: Vec::new(), periods: Vec::new() }, 0);
    for (dim, coord) in cart.coords(comm.rank()).into_iter().enumerate() {
        if remain_dims.at(dim)? {
            kept.dims.push(cart.dims[dim]);
            kept.periods.push(cart.periods[dim]);
        } else {
            color = color * cart.dims[dim] + coord;
        }
    }
    newcomm.required()?.set(split_into_grids(&comm, color as i32, kept)?)
}

pub fn cartdim_get(comm: Obj<Comm>, ndims: Out<usize>) -> Result<()> {
    ndims.set(cart_of(&comm)?.dims.len())
}

pub fn cart_get(
    comm: Obj<Comm>,
    maxdims: usize,
    dims: Out<usize>,
    periods: Out<bool>,
    coords: Out<usize>,
) -> Result<()> {
    let cart = cart_of(&comm)?;
    dims.fill(cart.dims.iter().copied().take(maxdims))?;
    periods.fill(cart.periods.iter().copied().take(maxdims))?;
    coords.fill(cart.coords(comm.rank()).into_iter().take(maxdims))
}

pub fn cart_coords(comm: Obj<Comm>, rank: Rank, maxdims: usize, coords: Out<usize>) -> Result<()> {
    coords.fill(cart_of(&comm)?.coords(rank.within(comm.size())?).into_iter().take(maxdims))
}

pub fn cart_rank(comm: Obj<Comm>, coords: Array<i32>, rank: Out<usize>) -> Result<()> {
    let cart = cart_of(&comm)?;
    let coords = coords.first(cart.dims.len())?;
    let found = cart.rank(coords.iter().map(|&coord| coord.into()));
    rank.set(
        found.ok_or_else(|| error!(MPI_ERR_ARG, "coords = {coords:?}: they are outside the grid {:?}", cart.dims))?,
    )
}

pub fn cart_shift(
    comm: Obj<Comm>,
    direction: i32,
    disp: i32,
    rank_source: Out<i32>,
    rank_dest: Out<i32>,
) -> Result<()> {
    let cart = cart_of(&comm)?;
    let ndims = cart.dims.len();
    ensure!((direction as usize) < ndims, MPI_ERR_DIMS, "direction = {direction}: the grid has {ndims} dimensions");
    let neighbor = |by| cart.shifted(comm.rank(), direction as usize, by).map_or(MPI_PROC_NULL, |rank| rank as i32);
    rank_source.set(neighbor(-i64::from(disp)))?;
    rank_dest.set(neighbor(disp.into()))
}

pub fn dims_create(nnodes: i32, ndims: i32, dims: InOut<i32>) -> Result<()> {
    ensure!(nnodes > 0 && ndims >= 0, MPI_ERR_DIMS, "nnodes = {nnodes}, ndims = {ndims}: there is no such grid");
    let (mut left, mut free) = (nnodes, Vec::new());
    for index in 0..ndims as usize {
        match dims.at(index)? {
            0 => free.push(index),
            dim if dim > 0 && left % dim == 0 => left /= dim,
            dim => return Err(error!(MPI_ERR_DIMS, "dims[{index}] = {dim}: the dimensions do not divide {nnodes}")),
        }
    }
    ensure!(left == 1 || !free.is_empty(), MPI_ERR_DIMS, "dims: their product is not {nnodes}");
    let factors = topo::balanced_dims(left as usize, free.len());
    free.into_iter().zip(factors).try_for_each(|(index, factor)| dims.set_at(index, factor as i32))
}

pub fn topo_test(comm: Obj<Comm>, status: Out<i32>) -> Result<()> {
    status.set(match comm.topology.get().map(|topology| &topology.shape) {
        None => MPI_UNDEFINED,
        Some(Shape::Cart(_)) => MPI_CART,
        Some(Shape::Graph(_)) => MPI_GRAPH,
        Some(Shape::Distributed(_)) => MPI_DIST_GRAPH,
    })
}
