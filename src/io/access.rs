//! A read or a write. One future serves the blocking, nonblocking and split calls.

use std::rc::Rc;

use super::direct::Transfer;
use super::disk::{Direction, Moved, failure};
use super::view::View;
use super::worker::Thread;
use super::{File, Position, collective};
use crate::buffer::Buffer;
use crate::datatype::Datatype;
use crate::engine::{self, Request, Status};
use crate::error::Result;
use crate::object::Obj;
use crate::sys::scratch::Scratch;

/// The program's side of an access.
pub struct Data {
    pub direction: Direction,
    pub buffer: Buffer,
    /// As the program gave them, for its conversion functions.
    pub address: usize,
    pub datatype: Obj<Datatype>,
}

pub struct Access {
    file: Obj<File>,
    view: Rc<View>,
    data: Data,
    start: usize,
    /// Its bytes in the file.
    len: usize,
    collective: bool,
}

impl Access {
    /// Checks the access and moves its file pointer.
    pub fn new(file: Obj<File>, position: Position, data: Data) -> Result<Self> {
        file.require_permission(data.direction)?;
        let view = file.view();
        let len = if view.is_empty() { 0 } else { view.representation.size(&data.datatype, data.buffer.len())? };
        let start = file.claim(&view, position, len)?;
        Ok(Self { file, view, data, start, len, collective: false })
    }

    pub fn collective(file: Obj<File>, position: Position, data: Data) -> Result<Self> {
        Ok(Self { collective: true, ..Self::new(file, position, data)? })
    }

    pub fn run(self) -> (Status, Result<()>) {
        engine::block_on(self.perform(Thread::Caller))
    }

    pub fn start(self) -> Obj<Request> {
        self.file.pending.update(|count| count + 1);
        Request::task(Some(self.file.any().clone()), async move {
            let outcome = self.perform(Thread::Worker).await;
            self.file.pending.update(|count| count - 1);
            outcome
        })
    }

    /// The first half of a split collective access.
    pub fn begin(file: Obj<File>, position: Position, data: Data) -> Result<()> {
        if let Some(begun) = file.split.take() {
            file.split.set(Some(begun));
            return Err(error!(MPI_ERR_REQUEST, "fh: its last split collective access has not ended"));
        }
        // An ordered access is contiguous in each rank's stream, and its ranks have just met.
        let (direction, collective) = (data.direction, !matches!(position, Position::Ordered));
        let access = Self { collective, ..Self::new(file.clone(), position, data)? };
        file.split.set(Some((direction, access.start())));
        Ok(())
    }

    pub fn end(file: &File, direction: Direction) -> Result<(Status, Result<()>)> {
        match file.split.take() {
            Some((begun, request)) if begun == direction => Ok(request.wait()),
            other => {
                file.split.set(other);
                Err(error!(MPI_ERR_REQUEST, "fh: no such split collective access has begun"))
            }
        }
    }

    async fn perform(&self, thread: Thread) -> (Status, Result<()>) {
        let outcome = if self.view.representation.converts() && self.len > 0 {
            self.convert_and_move(thread).await
        } else {
            self.transfer(if self.len > 0 { &self.data.buffer } else { &Buffer::EMPTY }, thread).await
        };
        let action = if self.data.direction == Direction::Read { "read" } else { "write" };
        match outcome {
            Ok(Moved { bytes, error }) => {
                let result = error.map_or(Ok(()), |errno| Err(failure(action, &self.file.path, errno)));
                (Status { bytes, ..Status::EMPTY }, result)
            }
            Err(error) => (Status::EMPTY, Err(error)),
        }
    }

    /// What it moved is counted in the program's bytes.
    async fn convert_and_move(&self, thread: Thread) -> Result<Moved> {
        let (representation, data, scratch) = (&self.view.representation, &self.data, Scratch::new(self.len));
        let (staged, writing) = (Buffer::over(&scratch), data.direction == Direction::Write);
        let encoded = if writing { representation.encode(data, &staged) } else { Ok(()) };
        // A rank that cannot convert its data still plays its part for the others.
        let moved = self.transfer(if encoded.is_ok() { &staged } else { &Buffer::EMPTY }, thread).await?;
        encoded?;
        let whole = moved.bytes == self.len;
        let bytes = if whole { data.buffer.len() } else { representation.native_size(data, moved.bytes)? };
        if !writing {
            representation.decode(&staged, data, bytes)?;
        }
        Ok(Moved { bytes, ..moved })
    }

    async fn transfer(&self, buffer: &Buffer, thread: Thread) -> Result<Moved> {
        let (file, direction, start) = (&*self.file, self.data.direction, self.start);
        let (atomic, range) = (file.atomic.get() || file.always_locks, start..start + buffer.len());
        let transfer = Transfer { disk: &file.disk, view: &self.view, direction, start, buffer, range, atomic };
        if self.collective && file.members.team.group.size() > 1 {
            collective::run(file, &transfer, thread).await
        } else {
            Ok(transfer.run_on(thread).await)
        }
    }
}
