//! Writing files.

use super::data;
use crate::api::prelude::*;
use crate::io::Position::{At, Individual, Ordered, Shared};
use crate::io::{Access, Direction, File};

pub fn file_write_at(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, At(offset), data(buf, count, datatype)?)?.run())
}

pub fn file_iwrite_at(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, At(offset), data(buf, count, datatype)?)?.start())
}

pub fn file_write(fh: Obj<File>, buf: SendBuf, count: Count, datatype: Committed, status: StatusOut) -> Result<()> {
    status.report(Access::new(fh, Individual, data(buf, count, datatype)?)?.run())
}

pub fn file_iwrite(
    fh: Obj<File>,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, Individual, data(buf, count, datatype)?)?.start())
}

pub fn file_write_shared(
    fh: Obj<File>,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, Shared, data(buf, count, datatype)?)?.run())
}

pub fn file_iwrite_shared(
    fh: Obj<File>,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, Shared, data(buf, count, datatype)?)?.start())
}

pub fn file_write_at_all(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::collective(fh, At(offset), data(buf, count, datatype)?)?.run())
}

pub fn file_iwrite_at_all(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::collective(fh, At(offset), data(buf, count, datatype)?)?.start())
}

pub fn file_write_at_all_begin(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
) -> Result<()> {
    Access::begin(fh, At(offset), data(buf, count, datatype)?)
}

pub fn file_write_all(fh: Obj<File>, buf: SendBuf, count: Count, datatype: Committed, status: StatusOut) -> Result<()> {
    status.report(Access::collective(fh, Individual, data(buf, count, datatype)?)?.run())
}

pub fn file_iwrite_all(
    fh: Obj<File>,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::collective(fh, Individual, data(buf, count, datatype)?)?.start())
}

pub fn file_write_all_begin(fh: Obj<File>, buf: SendBuf, count: Count, datatype: Committed) -> Result<()> {
    Access::begin(fh, Individual, data(buf, count, datatype)?)
}

pub fn file_write_ordered(
    fh: Obj<File>,
    buf: SendBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, Ordered, data(buf, count, datatype)?)?.run())
}

pub fn file_write_ordered_begin(fh: Obj<File>, buf: SendBuf, count: Count, datatype: Committed) -> Result<()> {
    Access::begin(fh, Ordered, data(buf, count, datatype)?)
}

#[doc(alias = "MPI_File_write_at_all_end")]
#[doc(alias = "MPI_File_write_ordered_end")]
pub fn file_write_all_end(fh: Obj<File>, _buf: SendBuf, status: StatusOut) -> Result<()> {
    status.report(Access::end(&fh, Direction::Write)?)
}
