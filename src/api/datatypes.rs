//! Committing, freeing, measuring and packing with datatypes.

use super::communicators::report_name;
use super::prelude::*;
use crate::attr;

pub fn type_commit(datatype: Freed<Datatype>) -> Result<()> {
    datatype.live()?.committed.set(true);
    Ok(())
}

pub fn type_free(datatype: Freed<Datatype>) -> Result<()> {
    datatype.free(|datatype| if datatype.handles() == 1 { attr::delete_all(datatype) } else { Ok(()) })
}

#[doc(alias = "MPI_Type_size_x")]
pub fn type_size(datatype: Obj<Datatype>, size: Out<Size>) -> Result<()> {
    size.set(Size(Some(datatype.size())))
}

#[doc(alias = "MPI_Type_get_extent_x")]
pub fn type_get_extent(datatype: Obj<Datatype>, lb: Out<Bytes>, extent: Out<Bytes>) -> Result<()> {
    lb.set(Bytes(datatype.map.lb()))?;
    extent.set(Bytes(datatype.extent()))
}

#[doc(alias = "MPI_Type_get_true_extent_x")]
pub fn type_get_true_extent(datatype: Obj<Datatype>, true_lb: Out<Bytes>, true_extent: Out<Bytes>) -> Result<()> {
    let (lb, extent) = datatype.map.true_bounds();
    true_lb.set(Bytes(lb))?;
    true_extent.set(Bytes(extent))
}

pub fn type_extent(datatype: Obj<Datatype>, extent: Out<MPI_Aint>) -> Result<()> {
    extent.set(datatype.extent())
}

pub fn type_lb(datatype: Obj<Datatype>, displacement: Out<MPI_Aint>) -> Result<()> {
    displacement.set(datatype.map.lb())
}

pub fn type_ub(datatype: Obj<Datatype>, displacement: Out<MPI_Aint>) -> Result<()> {
    displacement.set(datatype.map.lb() + datatype.extent())
}

pub fn type_set_name(datatype: Obj<Datatype>, type_name: Text) -> Result<()> {
    datatype.name.replace(type_name.truncated(MPI_MAX_OBJECT_NAME));
    Ok(())
}

pub fn type_get_name(datatype: Option<Obj<Datatype>>, type_name: TextOut, resultlen: Out<usize>) -> Result<()> {
    report_name::<Datatype>(datatype.map(|datatype| datatype.name.borrow().clone()), &type_name, &resultlen)
}

#[doc(alias = "MPI_Address")]
pub fn get_address(location: *const c_void, address: Out<MPI_Aint>) -> Result<()> {
    address.set(location as MPI_Aint)
}

pub fn aint_add(base: MPI_Aint, disp: MPI_Aint) -> MPI_Aint {
    base.wrapping_add(disp)
}

pub fn aint_diff(addr1: MPI_Aint, addr2: MPI_Aint) -> MPI_Aint {
    addr1.wrapping_sub(addr2)
}

/// The next `len` bytes of packed data; the position moves past them.
fn advance(packed: &Buffer, position: &InOut<Count>, len: usize) -> Result<Buffer> {
    let (start, size) = (position.get()?.0, packed.len());
    ensure!(
        start + len <= size,
        MPI_ERR_TRUNCATE,
        "position = {start}: {len} bytes from there pass the end, at {size}"
    );
    position.set(Count(start + len))?;
    Ok(packed.slice(start..start + len))
}

pub fn pack(
    inbuf: SendBuf,
    incount: Count,
    datatype: Committed,
    outbuf: RecvBuf,
    outsize: Count,
    position: InOut<Count>,
    _comm: Obj<Comm>,
) -> Result<()> {
    let data = inbuf.of(incount, &datatype)?;
    advance(&outbuf.bytes(outsize.0)?, &position, data.len())?.copy_from(&data);
    Ok(())
}

pub fn unpack(
    inbuf: SendBuf,
    insize: Count,
    position: InOut<Count>,
    outbuf: RecvBuf,
    outcount: Count,
    datatype: Committed,
    _comm: Obj<Comm>,
) -> Result<()> {
    let data = outbuf.of(outcount, &datatype)?;
    data.copy_from(&advance(&inbuf.bytes(insize.0)?, &position, data.len())?);
    Ok(())
}

pub fn pack_size(incount: Count, datatype: Obj<Datatype>, _comm: Obj<Comm>, size: Out<Count>) -> Result<()> {
    size.set(Count(datatype.map.contiguous(incount.0)?.size()))
}
