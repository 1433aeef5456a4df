//! Partitioned sends and receives.

use std::rc::Rc;

use super::prelude::*;
use crate::engine::{Driver, Work};
use crate::partitioned::{Partitions, Receiver, Sender};

fn divide<const WRITTEN: bool>(
    buf: Address<WRITTEN>,
    partitions: usize,
    count: MPI_Count,
    datatype: &Committed,
) -> Result<Partitions> {
    ensure!(count >= 0, MPI_ERR_COUNT, "count = {count}: a count must not be negative");
    Ok(Partitions { buffer: buf.of(Count(partitions.saturating_mul(count as usize)), datatype)?, count: partitions })
}

fn persistent(driver: Rc<dyn Driver>, comm: &Obj<Comm>) -> Obj<Request> {
    Request::persistent(Work::Driven(driver), Buffer::EMPTY, Some(comm.any().clone()))
}

#[doc(alias = "MPI_Psend_init_c")]
pub fn psend_init(
    buf: SendBuf,
    partitions: usize,
    count: MPI_Count,
    datatype: Committed,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    _info: Option<Obj<Info>>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let (data, dest) = (divide(buf, partitions, count, &datatype)?, dest.or_nobody(comm.peer_count())?);
    request.required()?.set(persistent(Sender::new(data, &comm.team, dest, tag.0), &comm))
}

#[doc(alias = "MPI_Precv_init_c")]
pub fn precv_init(
    buf: RecvBuf,
    partitions: usize,
    count: MPI_Count,
    datatype: Committed,
    source: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    _info: Option<Obj<Info>>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let (data, source) = (divide(buf, partitions, count, &datatype)?, source.or_nobody(comm.peer_count())?);
    request.required()?.set(persistent(Receiver::new(data, datatype.size(), &comm.team, source, tag.0), &comm))
}

/// Runs `action` on the request's driver, which must be a `D`. Errors go to the request's communicator.
fn with_driver<D: Driver>(request: &Request, noun: &str, action: impl FnOnce(&D) -> Result<()>) -> Result<()> {
    let driver = request.driver().ok_or_else(|| error!(MPI_ERR_REQUEST, "request: it is not a partitioned {noun}"));
    driver.and_then(action).map_err(|error| error.raised_on(request.owner.clone()))
}

fn mark_ready(request: &Obj<Request>, mut partitions: impl Iterator<Item = Result<usize>>) -> Result<()> {
    with_driver(request, "send", |sender: &Sender| partitions.try_for_each(|it| sender.mark_ready(request, it?)))
}

pub fn pready(partition: Late<usize>, request: Obj<Request>) -> Result<()> {
    mark_ready(&request, [partition.get()].into_iter())
}

pub fn pready_range(partition_low: usize, partition_high: usize, request: Obj<Request>) -> Result<()> {
    mark_ready(&request, (partition_low..=partition_high).map(Ok))
}

pub fn pready_list(length: usize, array_of_partitions: Array<usize>, request: Obj<Request>) -> Result<()> {
    mark_ready(&request, (0..length).map(|index| array_of_partitions.at(index)))
}

pub fn parrived(request: Option<Obj<Request>>, partition: Late<usize>, flag: Out<bool>) -> Result<()> {
    let Some(request) = request else { return flag.set(true) };
    with_driver(&request, "receive", |receiver: &Receiver| flag.set(receiver.has_arrived(&request, partition.get()?)?))
}
