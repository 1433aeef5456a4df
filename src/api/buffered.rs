//! The buffers of buffered sends.

use super::prelude::*;
use crate::bsend::{BufferSlot, PROCESS_BUFFER};
use crate::engine;
use crate::object::AnyObj;

pub(super) fn attach(slot: &BufferSlot, buffer: *mut c_void, size: &Late<Count>) -> Result<()> {
    let size = if buffer as usize == MPI_BUFFER_AUTOMATIC { None } else { Some(size.get()?.0) };
    ensure!(!buffer.is_null() || size == Some(0), MPI_ERR_BUFFER, "buffer = NULL: it must point somewhere");
    slot.attach(buffer as usize, size)
}

pub(super) fn detach(slot: &BufferSlot, buffer_addr: &PointerOut, size: &Out<Size>) -> Result<()> {
    buffer_addr.0.required()?;
    size.required()?;
    let attached = slot.detach();
    buffer_addr.set(attached.as_ref().map_or(0, |attached| attached.address))?;
    size.set(Size(attached.and_then(|attached| attached.size).or(Some(0))))
}

pub(super) fn start_flush(slot: &BufferSlot, owner: Option<AnyObj>) -> Obj<Request> {
    let flushed = slot.flushed();
    Request::task(owner, async {
        flushed.await;
        (Status::EMPTY, Ok(()))
    })
}

pub fn buffer_attach(buffer: *mut c_void, size: Late<Count>) -> Result<()> {
    attach(&PROCESS_BUFFER, buffer, &size)
}

pub fn buffer_detach(buffer_addr: PointerOut, size: Out<Size>) -> Result<()> {
    detach(&PROCESS_BUFFER, &buffer_addr, &size)
}

pub fn buffer_flush() -> Result<()> {
    engine::block_on(PROCESS_BUFFER.flushed());
    Ok(())
}

pub fn buffer_iflush(request: Out<Obj<Request>>) -> Result<()> {
    request.set(start_flush(&PROCESS_BUFFER, None))
}

pub fn comm_attach_buffer(comm: Obj<Comm>, buffer: *mut c_void, size: Late<Count>) -> Result<()> {
    attach(&comm.buffer, buffer, &size)
}

pub fn comm_detach_buffer(comm: Obj<Comm>, buffer_addr: PointerOut, size: Out<Size>) -> Result<()> {
    detach(&comm.buffer, &buffer_addr, &size)
}

pub fn comm_flush_buffer(comm: Obj<Comm>) -> Result<()> {
    engine::block_on(comm.buffer.flushed());
    Ok(())
}

pub fn comm_iflush_buffer(comm: Obj<Comm>, request: Out<Obj<Request>>) -> Result<()> {
    request.set(start_flush(&comm.buffer, Some(comm.any().clone())))
}
