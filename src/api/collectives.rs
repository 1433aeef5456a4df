//! The collective operations that only move data.

use super::plan::{Collective, plan};
use super::prelude::*;
use crate::coll::{self, Blocks, Root};

#[inline(always)]
pub fn barrier(comm: Obj<Comm>) -> Result<impl Collective> {
    plan(comm, coll::barrier)
}

#[inline(always)]
pub fn bcast(
    buffer: RecvBuf,
    count: Late<Count>,
    datatype: Late<Committed>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let root = root.as_root(&comm)?;
    let buffer = if root == Root::Elsewhere { Buffer::EMPTY } else { buffer.late(&count, &datatype)? };
    plan(comm, async move |call| coll::bcast(call, &buffer, root).await)
}

/// The arguments of a gather or a scatter: this rank's block if it moves, and at the root those of all ranks.
struct Rooted {
    own: Option<Buffer>,
    blocks: Blocks,
    root: Root,
    comm: Obj<Comm>,
}

impl Rooted {
    #[inline(always)]
    fn new<const WRITTEN: bool>(
        (address, count, datatype): (Address<WRITTEN>, Late<Count>, Late<Committed>),
        blocks: impl FnOnce(usize) -> Result<Blocks>,
        root: Rank,
        comm: Obj<Comm>,
    ) -> Result<Self> {
        let root = root.as_root(&comm)?;
        let own = match root {
            Root::Elsewhere => None,
            Root::Me if comm.team.inter => None,
            _ => address.unless_in_place(root != Root::Me, |address| address.late(&count, &datatype))?,
        };
        let blocks = if root == Root::Me { blocks(comm.peer_count())? } else { Blocks::NONE };
        Ok(Self { own, blocks, root, comm })
    }

    fn gather(self) -> Result<impl Collective> {
        let Self { own, blocks, root, comm } = self;
        plan(comm, async move |call| coll::gather(call, own.as_ref(), &blocks, root).await)
    }

    fn scatter(self) -> Result<impl Collective> {
        let Self { own, blocks, root, comm } = self;
        plan(comm, async move |call| coll::scatter(call, &blocks, own.as_ref(), root).await)
    }
}

#[inline(always)]
fn allgather_plan(send: Option<Buffer>, receive: Blocks, comm: Obj<Comm>) -> Result<impl Collective> {
    plan(comm, async move |call| coll::allgather(call, send.as_ref(), &receive).await)
}

#[inline(always)]
fn alltoall_plan(send: Option<Blocks>, receive: Blocks, comm: Obj<Comm>) -> Result<impl Collective> {
    plan(comm, async move |call| coll::alltoall(call, send.as_ref(), &receive).await)
}

pub fn gather(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcount: Late<Count>,
    recvtype: Late<Committed>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let blocks = |ranks| recvbuf.even(ranks, recvcount.get()?, &recvtype.get()?);
    Rooted::new((sendbuf, sendcount, sendtype), blocks, root, comm)?.gather()
}

pub fn gatherv(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    displs: Array<Displacement>,
    recvtype: Late<Committed>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let blocks = |ranks| recvbuf.varying(ranks, &recvcounts, &displs, &recvtype.get()?);
    Rooted::new((sendbuf, sendcount, sendtype), blocks, root, comm)?.gather()
}

pub fn scatter(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcount: Late<Count>,
    recvtype: Late<Committed>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let blocks = |ranks| sendbuf.even(ranks, sendcount.get()?, &sendtype.get()?);
    Rooted::new((recvbuf, recvcount, recvtype), blocks, root, comm)?.scatter()
}

pub fn scatterv(
    sendbuf: SendBuf,
    sendcounts: Array<Count>,
    displs: Array<Displacement>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcount: Late<Count>,
    recvtype: Late<Committed>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let blocks = |ranks| sendbuf.varying(ranks, &sendcounts, &displs, &sendtype.get()?);
    Rooted::new((recvbuf, recvcount, recvtype), blocks, root, comm)?.scatter()
}

#[inline(always)]
pub fn allgather(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = sendbuf.unless_in_place(comm.team.inter, |sendbuf| sendbuf.late(&sendcount, &sendtype))?;
    allgather_plan(send, recvbuf.even(comm.peer_count(), recvcount, &recvtype)?, comm)
}

pub fn allgatherv(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    displs: Array<Displacement>,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = sendbuf.unless_in_place(comm.team.inter, |sendbuf| sendbuf.late(&sendcount, &sendtype))?;
    allgather_plan(send, recvbuf.varying(comm.peer_count(), &recvcounts, &displs, &recvtype)?, comm)
}

#[inline(always)]
pub fn alltoall(
    sendbuf: SendBuf,
    sendcount: Late<Count>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let ranks = comm.peer_count();
    let send =
        sendbuf.unless_in_place(comm.team.inter, |sendbuf| sendbuf.even(ranks, sendcount.get()?, &sendtype.get()?))?;
    alltoall_plan(send, recvbuf.even(ranks, recvcount, &recvtype)?, comm)
}

pub fn alltoallv(
    sendbuf: SendBuf,
    sendcounts: Array<Count>,
    sdispls: Array<Displacement>,
    sendtype: Late<Committed>,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    rdispls: Array<Displacement>,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let ranks = comm.peer_count();
    let send = sendbuf
        .unless_in_place(comm.team.inter, |sendbuf| sendbuf.varying(ranks, &sendcounts, &sdispls, &sendtype.get()?))?;
    alltoall_plan(send, recvbuf.varying(ranks, &recvcounts, &rdispls, &recvtype)?, comm)
}

pub fn alltoallw(
    sendbuf: SendBuf,
    sendcounts: Array<Count>,
    sdispls: Array<Displacement>,
    sendtypes: Array<Committed>,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    rdispls: Array<Displacement>,
    recvtypes: Array<Committed>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let ranks = comm.peer_count();
    let send = sendbuf.unless_in_place(comm.team.inter, |sendbuf| {
        sendbuf.mixed(ranks, &sendcounts, |rank| Ok(sdispls.at(rank)?.0), &sendtypes)
    })?;
    alltoall_plan(send, recvbuf.mixed(ranks, &recvcounts, |rank| Ok(rdispls.at(rank)?.0), &recvtypes)?, comm)
}
