//! The tool information interface. In its `get_info` calls, a result that is not wanted may be null.

pub mod categories;
pub mod controls;
pub mod events;
pub mod performance;

use super::prelude::*;
use crate::tool::{self, catalog::Enumeration};

pub fn t_init_thread(required: i32, provided: Out<i32>) -> Result<()> {
    provided.set(required.clamp(MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE))?;
    tool::retain();
    Ok(())
}

pub fn t_finalize() -> Result<()> {
    tool::release();
    Ok(())
}

/// Returns a string. `len` becomes the length of what was written, or with no room that of the whole.
fn report(text: &str, out: &TextOut, len: &InOut<usize>) -> Result<()> {
    if len.is_null() {
        return Ok(());
    }
    let room = if out.is_null() { 0 } else { len.get()? };
    len.set(1 + if room == 0 { text.len() } else { out.set(text, room)? })
}

fn nth<T>(items: &'static [T], index: i32) -> Result<&'static T> {
    items
        .get(index as usize)
        .ok_or_else(|| error!(MPI_T_ERR_INVALID_INDEX, "index {index} is not below {}", items.len()))
}

fn index_of<T>(items: &[T], is_it: impl Fn(&T) -> bool) -> Result<usize> {
    items.iter().position(is_it).ok_or_else(|| error!(MPI_T_ERR_INVALID_NAME, "nothing has that name"))
}

fn store<T: Copy>(buf: RecvBuf, values: &mut [T]) -> Result<()> {
    buf.bytes(size_of_val(values)).map(|target| target.copy_from(&Buffer::of(values)))
}

fn load<T: Copy + Default>(buf: SendBuf) -> Result<T> {
    let mut value = [T::default()];
    Buffer::of(&mut value).copy_from(&buf.bytes(size_of::<T>())?);
    Ok(value[0])
}

fn enumeration(handle: MPI_T_enum) -> Result<Enumeration> {
    Enumeration::from_handle(handle.address()).ok_or_else(|| error!(MPI_T_ERR_INVALID_HANDLE, "it is no enumeration"))
}

pub fn t_enum_get_info(enumtype: MPI_T_enum, num: Out<usize>, name: TextOut, name_len: InOut<usize>) -> Result<()> {
    let enumeration = enumeration(enumtype)?;
    num.set_if_wanted(enumeration.items.len())?;
    report(enumeration.name, &name, &name_len)
}

pub fn t_enum_get_item(
    enumtype: MPI_T_enum,
    index: i32,
    value: Out<i32>,
    name: TextOut,
    name_len: InOut<usize>,
) -> Result<()> {
    report(nth(enumeration(enumtype)?.items, index)?, &name, &name_len)?;
    value.set_if_wanted(index)
}
