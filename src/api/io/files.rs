//! Opening and managing files: their views, pointers, handlers and integer handles.

use crate::api::errors::{call_handler, user_handler};
use crate::api::handles::{from_integer, to_integer};
use crate::api::prelude::*;
use crate::errhandler::{Errhandler, HandlerSlot};
use crate::io::{self, File};

pub fn file_open(
    comm: Obj<Comm>,
    filename: Text,
    amode: i32,
    info: Option<Obj<Info>>,
    fh: Out<Option<Obj<File>>>,
) -> Result<()> {
    fh.set(None)?;
    fh.set(Some(File::open(&comm, &filename.0, amode, info.as_deref())?))
}

pub fn file_close(fh: Freed<File>) -> Result<()> {
    let file = fh.live()?;
    fh.release()?;
    file.close().map_err(|error| error.raised_on(Some(file.any().clone())))
}

pub fn file_delete(filename: Text, _info: Option<Obj<Info>>) -> Result<()> {
    io::delete(&filename.0)
}

pub fn file_set_size(fh: Obj<File>, size: MPI_Offset) -> Result<()> {
    fh.set_size(size)
}

pub fn file_preallocate(fh: Obj<File>, size: MPI_Offset) -> Result<()> {
    fh.preallocate(size)
}

pub fn file_get_size(fh: Obj<File>, size: Out<MPI_Offset>) -> Result<()> {
    size.set(fh.size()? as MPI_Offset)
}

pub fn file_get_group(fh: Obj<File>, group: Out<Obj<Group>>) -> Result<()> {
    group.set(fh.group())
}

pub fn file_get_amode(fh: Obj<File>, amode: Out<i32>) -> Result<()> {
    amode.set(fh.amode)
}

pub fn file_set_info(fh: Obj<File>, info: Option<Obj<Info>>) -> Result<()> {
    fh.set_hints(info.as_deref())
}

pub fn file_get_info(fh: Obj<File>, info_used: Out<Obj<Info>>) -> Result<()> {
    info_used.set(Obj::new(fh.hints()))
}

pub fn file_set_view(
    fh: Obj<File>,
    disp: MPI_Offset,
    etype: Committed,
    filetype: Committed,
    datarep: Text,
    info: Option<Obj<Info>>,
) -> Result<()> {
    fh.set_view(disp, etype.0, filetype.0, &datarep.0, info.as_deref())
}

pub fn file_get_view(
    fh: Obj<File>,
    disp: Out<MPI_Offset>,
    etype: Out<Obj<Datatype>>,
    filetype: Out<Obj<Datatype>>,
    datarep: TextOut,
) -> Result<()> {
    let view = fh.view();
    disp.set(view.displacement as MPI_Offset)?;
    datarep.set(view.representation.name(), MPI_MAX_DATAREP_STRING as usize)?;
    filetype.required()?;
    etype.set(view.etype.clone())?;
    filetype.set(view.filetype.clone())
}

pub fn file_get_type_extent(fh: Obj<File>, datatype: Obj<Datatype>, extent: Out<Bytes>) -> Result<()> {
    extent.set(Bytes(fh.view().representation.lay_out(&datatype)?.extent()))
}

pub fn file_seek(fh: Obj<File>, offset: MPI_Offset, whence: i32) -> Result<()> {
    fh.seek(offset, whence)
}

pub fn file_seek_shared(fh: Obj<File>, offset: MPI_Offset, whence: i32) -> Result<()> {
    fh.seek_shared(offset, whence)
}

pub fn file_get_position(fh: Obj<File>, offset: Out<MPI_Offset>) -> Result<()> {
    offset.set(fh.position()?)
}

pub fn file_get_position_shared(fh: Obj<File>, offset: Out<MPI_Offset>) -> Result<()> {
    offset.set(fh.shared_position())
}

pub fn file_get_byte_offset(fh: Obj<File>, offset: MPI_Offset, disp: Out<MPI_Offset>) -> Result<()> {
    disp.set(fh.byte_offset(offset)?)
}

pub fn file_set_atomicity(fh: Obj<File>, flag: bool) -> Result<()> {
    fh.set_atomic(flag)
}

pub fn file_get_atomicity(fh: Obj<File>, flag: Out<bool>) -> Result<()> {
    flag.set(fh.is_atomic())
}

pub fn file_sync(fh: Obj<File>) -> Result<()> {
    fh.sync()
}

pub fn file_create_errhandler(
    function: Callback<MPI_File_errhandler_function>,
    errhandler: Out<Obj<Errhandler>>,
) -> Result<()> {
    errhandler.set(user_handler::<File>(function))
}

fn handler_slot(file: &Option<Obj<File>>) -> &HandlerSlot {
    file.as_ref().map_or(io::default_handler(), |file| &file.handler)
}

pub fn file_set_errhandler(file: Option<Obj<File>>, errhandler: Obj<Errhandler>) -> Result<()> {
    handler_slot(&file).set::<File>(errhandler)
}

pub fn file_get_errhandler(file: Option<Obj<File>>, errhandler: Out<Obj<Errhandler>>) -> Result<()> {
    errhandler.set(handler_slot(&file).get())
}

pub fn file_call_errhandler(fh: Option<Obj<File>>, errorcode: i32) -> Result<()> {
    let handle = fh.as_ref().map_or(MPI_FILE_NULL.address(), Obj::address);
    call_handler("MPI_File_call_errhandler", handler_slot(&fh), handle, errorcode)
}

#[doc(alias = "MPI_File_toint")]
pub fn file_c2f(file: MPI_File) -> MPI_Fint {
    to_integer(file)
}

#[doc(alias = "MPI_File_fromint")]
pub fn file_f2c(file: MPI_Fint) -> MPI_File {
    from_integer(file)
}
