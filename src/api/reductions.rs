//! The collective operations that compute.

use super::plan::{Collective, plan};
use super::prelude::*;
use crate::coll::{self, Root, Shares};
use crate::op::Reducer;

/// The operand and the result, which are one buffer for `MPI_IN_PLACE`.
#[inline(always)]
fn buffers(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    count: Count,
    datatype: &Committed,
    comm: &Comm,
) -> Result<(Buffer, Buffer)> {
    let receive = recvbuf.of(count, datatype)?;
    // Open MPI lets one element pass, and so programs do it.
    let aliased = sendbuf.address() == recvbuf.address() && sendbuf.address() != 0 && count.0 > 1 && receive.len() > 0;
    ensure!(!aliased, MPI_ERR_BUFFER, "sendbuf = recvbuf: use MPI_IN_PLACE");
    let send = sendbuf.unless_in_place(comm.team.inter, |sendbuf| sendbuf.of(count, datatype))?;
    Ok((send.unwrap_or_else(|| receive.clone()), receive))
}

#[inline(always)]
pub fn reduce(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    count: Count,
    datatype: Committed,
    op: Obj<Op>,
    root: Rank,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let (root, reducer) = (root.as_root(&comm)?, Reducer::new(&op, &datatype)?);
    let (send, receive) = match root {
        Root::Elsewhere => (Buffer::EMPTY, Buffer::EMPTY),
        Root::Peer(_) => (sendbuf.of(count, &datatype)?, Buffer::EMPTY),
        Root::Me if comm.team.inter => (Buffer::EMPTY, recvbuf.of(count, &datatype)?),
        Root::Me => buffers(sendbuf, recvbuf, count, &datatype, &comm)?,
    };
    plan(comm, async move |call| coll::reduce(call, &send, &receive, &reducer, root).await)
}

#[inline(always)]
pub fn allreduce(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    count: Count,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let ((send, receive), reducer) =
        (buffers(sendbuf, recvbuf, count, &datatype, &comm)?, Reducer::new(&op, &datatype)?);
    plan(comm, async move |call| coll::allreduce(call, &send, &receive, &reducer).await)
}

/// `total` elements are reduced, and this rank gets `own` of them.
#[inline(always)]
fn reduce_scatter_plan(
    (sendbuf, recvbuf): (SendBuf, RecvBuf),
    (total, own): (Count, Count),
    shares: Shares,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = sendbuf.unless_in_place(comm.team.inter, |sendbuf| sendbuf.of(total, &datatype))?;
    let send = send.map_or_else(|| recvbuf.of(total, &datatype), Ok)?;
    let (receive, reducer) = (recvbuf.of(own, &datatype)?, Reducer::new(&op, &datatype)?);
    plan(comm, async move |call| coll::reduce_scatter(call, &send, &receive, &reducer, &shares).await)
}

#[inline(always)]
pub fn reduce_scatter_block(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    recvcount: Count,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let (total, size) = (recvcount.0.saturating_mul(comm.size()), datatype.size());
    let shares = Shares::Even { each: recvcount.0.saturating_mul(size), total: total.saturating_mul(size) };
    reduce_scatter_plan((sendbuf, recvbuf), (Count(total), recvcount), shares, datatype, op, comm)
}

pub fn reduce_scatter(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let (counts, mut total) = (recvcounts.first(comm.size())?, 0_usize);
    let ends = counts.iter().map(|count| {
        total = total.saturating_add(count.0);
        total.saturating_mul(datatype.size())
    });
    let shares = Shares::Listed(ends.collect());
    reduce_scatter_plan((sendbuf, recvbuf), (Count(total), counts[comm.rank()]), shares, datatype, op, comm)
}

fn scan_plan(
    (send, receive): (Buffer, Buffer),
    reducer: Reducer,
    inclusive: bool,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    comm.require_intra()?;
    plan(comm, async move |call| coll::scan(call, &send, &receive, &reducer, inclusive).await)
}

pub fn scan(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    count: Count,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    scan_plan(buffers(sendbuf, recvbuf, count, &datatype, &comm)?, Reducer::new(&op, &datatype)?, true, comm)
}

pub fn exscan(
    sendbuf: SendBuf,
    recvbuf: RecvBuf,
    count: Count,
    datatype: Committed,
    op: Obj<Op>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let buffers = if comm.rank() == 0 && !sendbuf.is_in_place() {
        (sendbuf.of(count, &datatype)?, Buffer::EMPTY)
    } else {
        buffers(sendbuf, recvbuf, count, &datatype, &comm)?
    };
    scan_plan(buffers, Reducer::new(&op, &datatype)?, false, comm)
}
