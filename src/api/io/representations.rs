//! Registering data representations, and packing in external32.

use crate::api::prelude::*;
use crate::external32;
use crate::io::UserRepresentation;

pub fn register_datarep(
    datarep: Text,
    read_conversion_fn: Converter,
    write_conversion_fn: Converter,
    dtype_file_extent_fn: Callback<MPI_Datarep_extent_function>,
    extra_state: *mut c_void,
) -> Result<()> {
    let (read, write) = (read_conversion_fn.with_state(extra_state), write_conversion_fn.with_state(extra_state));
    UserRepresentation::register(datarep.0, read, write, move |handle| dtype_file_extent_fn.extent(handle, extra_state))
}

/// The size of `bytes` of packed data.
fn external_size(datarep: &Text, datatype: &Datatype, bytes: usize) -> Result<usize> {
    let (known, shown) = (datarep.0.eq_ignore_ascii_case(external32::NAME), datarep.0.escape_ascii());
    ensure!(known, MPI_ERR_UNSUPPORTED_DATAREP, "datarep = \"{shown}\": only external32 can be packed");
    external32::size(&datatype.map.signature, bytes)
}

/// Gives `convert` the next `len` of `size` bytes. The position moves past them if it succeeds.
fn advance<const WRITTEN: bool>(
    packed: Address<WRITTEN>,
    Bytes(size): Bytes,
    position: &InOut<Bytes>,
    len: usize,
    convert: impl FnOnce(&Buffer) -> Result<()>,
) -> Result<()> {
    let Bytes(start) = position.get()?;
    ensure!(size >= 0, MPI_ERR_COUNT, "the packed buffer's size is {size}: it must not be negative");
    ensure!(start >= 0, MPI_ERR_ARG, "position = {start}: it must not be negative");
    let end = start as usize + len;
    ensure!(
        end <= size as usize,
        MPI_ERR_TRUNCATE,
        "position = {start}: {len} bytes from there pass the end, at {size}"
    );
    let external = packed.bytes(size as usize)?.slice(start as usize..end);
    ensure!(external.contiguous().is_some(), MPI_ERR_BUFFER, "the packed buffer must be a contiguous array");
    convert(&external)?;
    position.set(Bytes(end as isize))
}

pub fn pack_external(
    datarep: Text,
    inbuf: SendBuf,
    incount: Count,
    datatype: Committed,
    outbuf: RecvBuf,
    outsize: Bytes,
    position: InOut<Bytes>,
) -> Result<()> {
    let data = inbuf.of(incount, &datatype)?;
    let len = external_size(&datarep, &datatype, data.len())?;
    advance(outbuf, outsize, &position, len, |external| external32::encode(&datatype.map.signature, &data, external))
}

pub fn unpack_external(
    datarep: Text,
    inbuf: SendBuf,
    insize: Bytes,
    position: InOut<Bytes>,
    outbuf: RecvBuf,
    outcount: Count,
    datatype: Committed,
) -> Result<()> {
    let data = outbuf.of(outcount, &datatype)?;
    advance(inbuf, insize, &position, external_size(&datarep, &datatype, data.len())?, |external| {
        external32::decode(&datatype.map.signature, external, &data, data.len());
        Ok(())
    })
}

pub fn pack_external_size(datarep: Text, incount: Count, datatype: Obj<Datatype>, size: Out<Bytes>) -> Result<()> {
    size.set(Bytes(external_size(&datarep, &datatype, datatype.map.contiguous(incount.0)?.size())? as isize))
}
