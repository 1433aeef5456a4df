//! Probes, and receives of a probed message.

use super::p2p::pattern;
use super::prelude::*;
use crate::engine::{self, Envelope, FROM_NOBODY, Message};

/// Looks, and if there is nothing, looks again after one pass of progress.
fn try_twice<T>(look: impl Fn() -> Option<T>) -> Option<T> {
    look().or_else(|| {
        engine::poll(|| false);
        look()
    })
}

fn peek(pattern: Option<Envelope>) -> Option<Status> {
    pattern.map_or(Some(FROM_NOBODY), engine::probe)
}

fn claim(pattern: Option<Envelope>, comm: &Obj<Comm>) -> Option<Obj<Message>> {
    pattern.map_or_else(|| MPI_MESSAGE_NO_PROC.get(), |pattern| engine::claim(pattern, comm.any()).map(Obj::new))
}

pub fn probe(source: Rank, tag: AnyTag, comm: Obj<Comm>, status: StatusOut) -> Result<()> {
    let pattern = pattern(source, tag, &comm)?;
    status.set(engine::wait_for_message(pattern, || peek(pattern)));
    Ok(())
}

pub fn iprobe(source: Rank, tag: AnyTag, comm: Obj<Comm>, flag: Out<bool>, status: StatusOut) -> Result<()> {
    let pattern = pattern(source, tag, &comm)?;
    flag.set(try_twice(|| peek(pattern)).map(|found| status.set(found)).is_some())
}

pub fn mprobe(source: Rank, tag: AnyTag, comm: Obj<Comm>, message: Out<Obj<Message>>, status: StatusOut) -> Result<()> {
    let (pattern, message) = (pattern(source, tag, &comm)?, message.required()?);
    let found = engine::wait_for_message(pattern, || claim(pattern, &comm));
    status.set(found.status);
    message.set(found)
}

pub fn improbe(
    source: Rank,
    tag: AnyTag,
    comm: Obj<Comm>,
    flag: Out<bool>,
    message: Out<Option<Obj<Message>>>,
    status: StatusOut,
) -> Result<()> {
    let (pattern, flag, message) = (pattern(source, tag, &comm)?, flag.required()?, message.required()?);
    let found = try_twice(|| claim(pattern, &comm)).inspect(|found| status.set(found.status));
    flag.set(found.is_some())?;
    message.set(found)
}

fn start_receive(buffer: Buffer, message: &Freed<Message>) -> Result<Obj<Request>> {
    let claimed = message.live()?;
    message.release()?;
    Ok(claimed.receive(buffer))
}

pub fn mrecv(
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    message: Freed<Message>,
    status: StatusOut,
) -> Result<()> {
    status.report(start_receive(buf.of(count, &datatype)?, &message)?.wait())
}

pub fn imrecv(
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    message: Freed<Message>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(start_receive(buf.of(count, &datatype)?, &message)?)
}
