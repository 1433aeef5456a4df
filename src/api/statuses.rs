//! Reading, setting and converting statuses.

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

/// Refuses Fortran's `MPI_STATUS_IGNORE` and `MPI_STATUSES_IGNORE`.
fn require_real(address: usize, name: &str) -> Result<()> {
    ensure!(!FortranStatus::is_ignore(address), MPI_ERR_ARG, "{name} = MPI_F_STATUS_IGNORE: a real status is needed");
    Ok(())
}

fn read_array(f_status: &Array<MPI_Fint>) -> Result<MPI_F08_status> {
    require_real(f_status.address(), "f_status")?;
    Ok(f_status.first(MPI_F_STATUS_SIZE as usize)?.try_into().expect("it has that length"))
}

fn read_record(f08_status: &Array<MPI_F08_status>) -> Result<MPI_F08_status> {
    require_real(f08_status.address(), "f08_status").and_then(|()| f08_status.at(0))
}

/// As in Open MPI, the target may be `MPI_STATUS_IGNORE`: tools such as eztrace pass on what the program gave.
fn write_array(f_status: &Out<MPI_Fint>, words: MPI_F08_status) -> Result<()> {
    if FortranStatus::is_ignore(f_status.address()) { Ok(()) } else { f_status.fill(words) }
}

fn write_record(f08_status: &Out<MPI_F08_status>, words: MPI_F08_status) -> Result<()> {
    if FortranStatus::is_ignore(f08_status.address()) { Ok(()) } else { f08_status.set(words) }
}

pub fn status_c2f(c_status: Status, f_status: Out<MPI_Fint>) -> Result<()> {
    write_array(&f_status, FortranStatus::from(c_status).0)
}

pub fn status_c2f08(c_status: Status, f08_status: Out<MPI_F08_status>) -> Result<()> {
    write_record(&f08_status, FortranStatus::from(c_status).0)
}

pub fn status_f2c(f_status: Array<MPI_Fint>, c_status: StatusOut) -> Result<()> {
    let words = read_array(&f_status)?;
    change(c_status, |status| *status = FortranStatus(words).into())
}

pub fn status_f082c(f08_status: Array<MPI_F08_status>, c_status: StatusOut) -> Result<()> {
    let words = read_record(&f08_status)?;
    change(c_status, |status| *status = FortranStatus(words).into())
}

pub fn status_f2f08(f_status: Array<MPI_Fint>, f08_status: Out<MPI_F08_status>) -> Result<()> {
    write_record(&f08_status, read_array(&f_status)?)
}

pub fn status_f082f(f08_status: Array<MPI_F08_status>, f_status: Out<MPI_Fint>) -> Result<()> {
    write_array(&f_status, read_record(&f08_status)?)
}
