//! The collective operations among a topology's neighbours.

use std::rc::Rc;

use super::plan::{Collective, plan};
use super::prelude::*;
use crate::coll::{self, Blocks};
use crate::topo::Topology;

enum Outgoing {
    SameToAll(Buffer),
    Each(Blocks),
}

struct Exchange {
    send: Outgoing,
    receive: Blocks,
    topology: Rc<Topology>,
    comm: Obj<Comm>,
}

impl Exchange {
    /// Each description gets its number of blocks.
    #[inline(always)]
    fn new(
        send: impl FnOnce(usize) -> Result<Outgoing>,
        receive: impl FnOnce(usize) -> Result<Blocks>,
        comm: Obj<Comm>,
    ) -> Result<Self> {
        let topology = comm.topology.get().ok_or_else(|| error!(MPI_ERR_TOPOLOGY, "comm: it has no topology"))?.clone();
        Ok(Self {
            send: send(topology.destinations.blocks)?,
            receive: receive(topology.sources.blocks)?,
            topology,
            comm,
        })
    }

    #[inline(always)]
    fn plan(self) -> Result<impl Collective> {
        let Self { send, receive, topology, comm } = self;
        plan(comm, async move |call| {
            let block = |index| match &send {
                Outgoing::SameToAll(buffer) => buffer.clone(),
                Outgoing::Each(blocks) => blocks.get(index),
            };
            coll::neighbors(call, &topology.destinations.links, block, &topology.sources.links, &receive).await;
        })
    }
}

pub fn neighbor_allgather(
    sendbuf: SendBuf,
    sendcount: Count,
    sendtype: Committed,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = |_| sendbuf.of(sendcount, &sendtype).map(Outgoing::SameToAll);
    Exchange::new(send, |blocks| recvbuf.even(blocks, recvcount, &recvtype), comm)?.plan()
}

pub fn neighbor_allgatherv(
    sendbuf: SendBuf,
    sendcount: Count,
    sendtype: Committed,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    displs: Array<Displacement>,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = |_| sendbuf.of(sendcount, &sendtype).map(Outgoing::SameToAll);
    Exchange::new(send, |blocks| recvbuf.varying(blocks, &recvcounts, &displs, &recvtype), comm)?.plan()
}

pub fn neighbor_alltoall(
    sendbuf: SendBuf,
    sendcount: Count,
    sendtype: Committed,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = |blocks| sendbuf.even(blocks, sendcount, &sendtype).map(Outgoing::Each);
    Exchange::new(send, |blocks| recvbuf.even(blocks, recvcount, &recvtype), comm)?.plan()
}

pub fn neighbor_alltoallv(
    sendbuf: SendBuf,
    sendcounts: Array<Count>,
    sdispls: Array<Displacement>,
    sendtype: Committed,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    rdispls: Array<Displacement>,
    recvtype: Committed,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = |blocks| sendbuf.varying(blocks, &sendcounts, &sdispls, &sendtype).map(Outgoing::Each);
    Exchange::new(send, |blocks| recvbuf.varying(blocks, &recvcounts, &rdispls, &recvtype), comm)?.plan()
}

pub fn neighbor_alltoallw(
    sendbuf: SendBuf,
    sendcounts: Array<Count>,
    sdispls: Array<MPI_Aint>,
    sendtypes: Array<Committed>,
    recvbuf: RecvBuf,
    recvcounts: Array<Count>,
    rdispls: Array<MPI_Aint>,
    recvtypes: Array<Committed>,
    comm: Obj<Comm>,
) -> Result<impl Collective> {
    let send = |blocks| sendbuf.mixed(blocks, &sendcounts, |index| sdispls.at(index), &sendtypes).map(Outgoing::Each);
    Exchange::new(send, |blocks| recvbuf.mixed(blocks, &recvcounts, |index| rdispls.at(index), &recvtypes), comm)?
        .plan()
}
