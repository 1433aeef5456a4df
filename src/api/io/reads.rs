//! Reading files.

use super::data;
use crate::api::prelude::*;
use crate::io::Position::{At, Individual, Ordered, Shared};
use crate::io::{Access, Direction, File};

pub fn file_read_at(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, At(offset), data(buf, count, datatype)?)?.run())
}

pub fn file_iread_at(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, At(offset), data(buf, count, datatype)?)?.start())
}

pub fn file_read(fh: Obj<File>, buf: RecvBuf, count: Count, datatype: Committed, status: StatusOut) -> Result<()> {
    status.report(Access::new(fh, Individual, data(buf, count, datatype)?)?.run())
}

pub fn file_iread(
    fh: Obj<File>,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, Individual, data(buf, count, datatype)?)?.start())
}

pub fn file_read_shared(
    fh: Obj<File>,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, Shared, data(buf, count, datatype)?)?.run())
}

pub fn file_iread_shared(
    fh: Obj<File>,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::new(fh, Shared, data(buf, count, datatype)?)?.start())
}

pub fn file_read_at_all(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::collective(fh, At(offset), data(buf, count, datatype)?)?.run())
}

pub fn file_iread_at_all(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::collective(fh, At(offset), data(buf, count, datatype)?)?.start())
}

pub fn file_read_at_all_begin(
    fh: Obj<File>,
    offset: MPI_Offset,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
) -> Result<()> {
    Access::begin(fh, At(offset), data(buf, count, datatype)?)
}

pub fn file_read_all(fh: Obj<File>, buf: RecvBuf, count: Count, datatype: Committed, status: StatusOut) -> Result<()> {
    status.report(Access::collective(fh, Individual, data(buf, count, datatype)?)?.run())
}

pub fn file_iread_all(
    fh: Obj<File>,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?.set(Access::collective(fh, Individual, data(buf, count, datatype)?)?.start())
}

pub fn file_read_all_begin(fh: Obj<File>, buf: RecvBuf, count: Count, datatype: Committed) -> Result<()> {
    Access::begin(fh, Individual, data(buf, count, datatype)?)
}

pub fn file_read_ordered(
    fh: Obj<File>,
    buf: RecvBuf,
    count: Count,
    datatype: Committed,
    status: StatusOut,
) -> Result<()> {
    status.report(Access::new(fh, Ordered, data(buf, count, datatype)?)?.run())
}

pub fn file_read_ordered_begin(fh: Obj<File>, buf: RecvBuf, count: Count, datatype: Committed) -> Result<()> {
    Access::begin(fh, Ordered, data(buf, count, datatype)?)
}

#[doc(alias = "MPI_File_read_at_all_end")]
#[doc(alias = "MPI_File_read_ordered_end")]
pub fn file_read_all_end(fh: Obj<File>, _buf: RecvBuf, status: StatusOut) -> Result<()> {
    status.report(Access::end(&fh, Direction::Read)?)
}
