//! Reading and setting statuses.

use super::prelude::*;

pub fn get_count(status: Status, datatype: Obj<Datatype>, count: Out<Size>) -> Result<()> {
    let size = datatype.size();
    count.set(Size(status.bytes.is_multiple_of(size).then(|| status.bytes.checked_div(size).unwrap_or(0))))
}

#[doc(alias = "MPI_Get_elements_x")]
pub fn get_elements(status: Status, datatype: Obj<Datatype>, count: Out<Size>) -> Result<()> {
    count.set(Size(datatype.map.signature.elements(status.bytes)))
}

pub fn test_cancelled(status: Status, flag: Out<bool>) -> Result<()> {
    flag.set(status.cancelled != 0)
}

pub fn status_get_source(status: Status, source: Out<i32>) -> Result<()> {
    source.set(status.source)
}

pub fn status_get_tag(status: Status, tag: Out<i32>) -> Result<()> {
    tag.set(status.tag)
}

pub fn status_get_error(status: Status, error: Out<i32>) -> Result<()> {
    error.set(status.error)
}

fn change(status: StatusOut, change: impl FnOnce(&mut Status)) -> Result<()> {
    status.required().map(|status| status.update(change))
}

#[doc(alias = "MPI_Status_set_elements_x")]
pub fn status_set_elements(status: StatusOut, datatype: Obj<Datatype>, count: Count) -> Result<()> {
    change(status, |status| status.bytes = datatype.map.signature.bytes(count.0))
}

pub fn status_set_cancelled(status: StatusOut, flag: bool) -> Result<()> {
    change(status, |status| status.cancelled = flag.into())
}

pub fn status_set_source(status: StatusOut, source: i32) -> Result<()> {
    change(status, |status| status.source = source)
}

pub fn status_set_tag(status: StatusOut, tag: i32) -> Result<()> {
    change(status, |status| status.tag = tag)
}

pub fn status_set_error(status: StatusOut, error: i32) -> Result<()> {
    change(status, |status| status.error = error)
}
