//! Point-to-point sends and receives.

use std::rc::Rc;

use super::prelude::*;

use crate::coll::Channel;
use crate::engine::{self, Driver, Envelope, FROM_NOBODY, Outgoing, Work};
use crate::sys::scratch::Scratch;

/// A checked send. A ready send is a standard one.
struct Send {
    /// `None` for `MPI_PROC_NULL`.
    outgoing: Option<Outgoing>,
    buffer: Buffer,
}

impl Send {
    #[inline(always)]
    fn new(buffer: Buffer, dest: Rank, tag: Tag, comm: &Comm) -> Result<Self> {
        let outgoing = dest.or_nobody(comm.peer_count())?.map(|rank| comm.team.outgoing(Channel::User, rank, tag.0));
        Ok(Self { outgoing, buffer })
    }

    fn synchronous(self) -> Self {
        Self { outgoing: self.outgoing.map(|outgoing| Outgoing { synchronous: true, ..outgoing }), ..self }
    }

    #[inline(always)]
    fn start(self) -> Obj<Request> {
        match self.outgoing {
            Some(outgoing) => Request::send(outgoing, self.buffer),
            None => Request::finished(),
        }
    }

    #[inline(always)]
    fn run(self) -> Result<()> {
        match self.outgoing {
            Some(outgoing) if !engine::send_at_once(outgoing, &self.buffer) => self.run_slowly(),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn run_slowly(self) -> Result<()> {
        self.start().wait().1
    }

    fn persist(self, comm: &Obj<Comm>) -> Obj<Request> {
        Request::persistent(self.outgoing.map_or(Work::Nothing, Work::Send), self.buffer, Some(comm.any().clone()))
    }

    fn run_buffered(&self, comm: &Comm) -> Result<()> {
        let Some(outgoing) = self.outgoing else { return Ok(()) };
        comm.attached_buffer()
            .ok_or_else(|| error!(MPI_ERR_BUFFER, "no buffer is attached"))?
            .send(outgoing, &self.buffer)
    }
}

struct PersistentBsend(Send, Obj<Comm>);

impl Driver for PersistentBsend {
    fn start(self: Rc<Self>, request: &Obj<Request>) -> Result<()> {
        self.0.run_buffered(&self.1)?;
        request.complete(Status::EMPTY);
        Ok(())
    }
}

/// The pattern of a receive or a probe; `None` for `MPI_PROC_NULL`.
#[inline(always)]
pub(super) fn pattern(source: Rank, tag: AnyTag, comm: &Comm) -> Result<Option<Envelope>> {
    Ok(source.as_source(comm)?.map(|source| comm.team.pattern(Channel::User, source, tag.0)))
}

/// A checked receive.
struct Receive {
    pattern: Option<Envelope>,
    buffer: Buffer,
    comm: Obj<Comm>,
}

impl Receive {
    #[inline(always)]
    fn new(buffer: Buffer, source: Rank, tag: AnyTag, comm: Obj<Comm>) -> Result<Self> {
        Ok(Self { pattern: pattern(source, tag, &comm)?, buffer, comm })
    }

    #[inline(always)]
    fn start(self) -> Obj<Request> {
        let Some(pattern) = self.pattern else {
            let request = Request::pending(Buffer::EMPTY, None);
            request.complete(FROM_NOBODY);
            return request;
        };
        Request::receive(pattern, self.buffer, Some(self.comm.any().clone()))
    }

    #[inline(always)]
    fn run(self, status: StatusOut) -> Result<()> {
        if let Some(pattern) = self.pattern.filter(|pattern| pattern.source != MPI_ANY_SOURCE)
            && let Some(got) =
                engine::receive_directly(self.comm.team.peers.proc(pattern.source as usize), pattern, &self.buffer)
        {
            status.set(got);
            return Ok(());
        }
        self.run_slowly(status)
    }

    #[inline(never)]
    fn run_slowly(self, status: StatusOut) -> Result<()> {
        status.report(self.start().wait())
    }
}

#[inline(always)]
pub fn send(buf: SendBuf, count: Count, datatype: MessageType, dest: Rank, tag: Tag, comm: Obj<Comm>) -> Result<()> {
    Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.run()
}

pub fn rsend(buf: SendBuf, count: Count, datatype: MessageType, dest: Rank, tag: Tag, comm: Obj<Comm>) -> Result<()> {
    send(buf, count, datatype, dest, tag, comm)
}

pub fn ssend(buf: SendBuf, count: Count, datatype: MessageType, dest: Rank, tag: Tag, comm: Obj<Comm>) -> Result<()> {
    Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.synchronous().run_slowly()
}

pub fn bsend(buf: SendBuf, count: Count, datatype: MessageType, dest: Rank, tag: Tag, comm: Obj<Comm>) -> Result<()> {
    Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.run_buffered(&comm)
}

#[inline(always)]
pub fn isend(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.start())
}

pub fn irsend(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    isend(buf, count, datatype, dest, tag, comm, request)
}

pub fn issend(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.synchronous().start())
}

pub fn ibsend(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?;
    bsend(buf, count, datatype, dest, tag, comm)?;
    request.set(Request::finished())
}

pub fn send_init(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.set(Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.persist(&comm))
}

pub fn rsend_init(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    send_init(buf, count, datatype, dest, tag, comm, request)
}

pub fn ssend_init(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.set(Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?.synchronous().persist(&comm))
}

pub fn bsend_init(
    buf: SendBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    tag: Tag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let driver = PersistentBsend(Send::new(buf.message(count, &datatype)?, dest, tag, &comm)?, comm.clone());
    request.set(Request::persistent(Work::Driven(Rc::new(driver)), Buffer::EMPTY, Some(comm.any().clone())))
}

#[inline(always)]
pub fn recv(
    buf: RecvBuf,
    count: Count,
    datatype: MessageType,
    source: Rank,
    tag: AnyTag,
    comm: Obj<Comm>,
    status: StatusOut,
) -> Result<()> {
    Receive::new(buf.message(count, &datatype)?, source, tag, comm)?.run(status)
}

#[inline(always)]
pub fn irecv(
    buf: RecvBuf,
    count: Count,
    datatype: MessageType,
    source: Rank,
    tag: AnyTag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Receive::new(buf.message(count, &datatype)?, source, tag, comm)?.start())
}

pub fn recv_init(
    buf: RecvBuf,
    count: Count,
    datatype: MessageType,
    source: Rank,
    tag: AnyTag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let work = pattern(source, tag, &comm)?.map_or(Work::Nothing, Work::Receive);
    request.set(Request::persistent(work, buf.message(count, &datatype)?, Some(comm.any().clone())))
}

/// Both halves of a send-receive, and the copy that is sent if they share a buffer.
struct Exchange {
    send: Send,
    receive: Receive,
    copy: Option<Scratch>,
}

impl Exchange {
    #[inline(always)]
    fn new(outgoing: (Buffer, Rank, Tag), incoming: (Buffer, Rank, AnyTag), comm: Obj<Comm>) -> Result<Self> {
        let send = Send::new(outgoing.0, outgoing.1, outgoing.2, &comm)?;
        Ok(Self { send, receive: Receive::new(incoming.0, incoming.1, incoming.2, comm)?, copy: None })
    }

    fn replacing(mut self) -> Self {
        let copy = self.copy.insert(self.send.buffer.to_scratch());
        self.send.buffer = Buffer::over(copy);
        self
    }

    #[inline(always)]
    fn run(self, status: StatusOut) -> Result<()> {
        let sending = self.send.start();
        let received = self.receive.run(status);
        received.and(sending.wait().1)
    }

    fn start(self) -> Obj<Request> {
        Request::task(Some(self.receive.comm.any().clone()), async move {
            let Self { send, receive, copy: _kept } = self;
            let (receiving, sending) = (receive.start(), send.start());
            let ((status, received), (_, sent)) = (receiving.completion().await, sending.completion().await);
            (status, received.and(sent))
        })
    }
}

pub fn sendrecv(
    sendbuf: SendBuf,
    sendcount: Count,
    sendtype: MessageType,
    dest: Rank,
    sendtag: Tag,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: MessageType,
    source: Rank,
    recvtag: AnyTag,
    comm: Obj<Comm>,
    status: StatusOut,
) -> Result<()> {
    let (send, receive) = (sendbuf.message(sendcount, &sendtype)?, recvbuf.message(recvcount, &recvtype)?);
    Exchange::new((send, dest, sendtag), (receive, source, recvtag), comm)?.run(status)
}

pub fn isendrecv(
    sendbuf: SendBuf,
    sendcount: Count,
    sendtype: MessageType,
    dest: Rank,
    sendtag: Tag,
    recvbuf: RecvBuf,
    recvcount: Count,
    recvtype: MessageType,
    source: Rank,
    recvtag: AnyTag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let (send, receive) = (sendbuf.message(sendcount, &sendtype)?, recvbuf.message(recvcount, &recvtype)?);
    request.required()?.set(Exchange::new((send, dest, sendtag), (receive, source, recvtag), comm)?.start())
}

pub fn sendrecv_replace(
    buf: RecvBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    sendtag: Tag,
    source: Rank,
    recvtag: AnyTag,
    comm: Obj<Comm>,
    status: StatusOut,
) -> Result<()> {
    let buffer = buf.message(count, &datatype)?;
    Exchange::new((buffer.clone(), dest, sendtag), (buffer, source, recvtag), comm)?.replacing().run(status)
}

pub fn isendrecv_replace(
    buf: RecvBuf,
    count: Count,
    datatype: MessageType,
    dest: Rank,
    sendtag: Tag,
    source: Rank,
    recvtag: AnyTag,
    comm: Obj<Comm>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let buffer = buf.message(count, &datatype)?;
    request
        .required()?
        .set(Exchange::new((buffer.clone(), dest, sendtag), (buffer, source, recvtag), comm)?.replacing().start())
}
