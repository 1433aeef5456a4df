//! Making and freeing windows.

use crate::api::prelude::*;
use crate::attr;
use crate::rma::{Source, Win};

pub fn win_create(
    base: *mut c_void,
    size: MPI_Aint,
    disp_unit: Displacement,
    info: Option<Obj<Info>>,
    comm: Obj<Comm>,
    win: Out<Obj<Win>>,
) -> Result<()> {
    win.required()?.set(Win::create(&comm, Source::Given(base as usize), size, disp_unit.0, info.as_deref())?)
}

fn allocate(baseptr: &PointerOut, win: &Out<Obj<Win>>, create: impl FnOnce() -> Result<Obj<Win>>) -> Result<()> {
    baseptr.0.required()?;
    win.required()?;
    let made = create()?;
    baseptr.set(made.facts.base)?;
    win.set(made)
}

pub fn win_allocate(
    size: MPI_Aint,
    disp_unit: Displacement,
    info: Option<Obj<Info>>,
    comm: Obj<Comm>,
    baseptr: PointerOut,
    win: Out<Obj<Win>>,
) -> Result<()> {
    allocate(&baseptr, &win, || Win::create(&comm, Source::Allocated, size, disp_unit.0, info.as_deref()))
}

pub fn win_allocate_shared(
    size: MPI_Aint,
    disp_unit: Displacement,
    info: Option<Obj<Info>>,
    comm: Obj<Comm>,
    baseptr: PointerOut,
    win: Out<Obj<Win>>,
) -> Result<()> {
    allocate(&baseptr, &win, || Win::create(&comm, Source::Shared, size, disp_unit.0, info.as_deref()))
}

pub fn win_shared_query(
    win: Obj<Win>,
    rank: Rank,
    size: Out<MPI_Aint>,
    disp_unit: Out<Unit>,
    baseptr: PointerOut,
) -> Result<()> {
    let (bytes, unit, base) = win.shared_part(rank.or_nobody(win.size())?)?;
    size.set(bytes as isize)?;
    disp_unit.set(Unit(unit))?;
    baseptr.set(base)
}

pub fn win_create_dynamic(info: Option<Obj<Info>>, comm: Obj<Comm>, win: Out<Obj<Win>>) -> Result<()> {
    win.required()?.set(Win::create(&comm, Source::Attached, 0, 1, info.as_deref())?)
}

pub fn win_attach(win: Obj<Win>, base: *mut c_void, size: MPI_Aint) -> Result<()> {
    ensure!(size >= 0, MPI_ERR_SIZE, "size = {size}: it must not be negative");
    win.attach(base as usize, size as usize)
}

pub fn win_detach(win: Obj<Win>, base: *const c_void) -> Result<()> {
    win.detach(base as usize)
}

pub fn win_free(win: Freed<Win>) -> Result<()> {
    let freed = win.live()?;
    freed.require_rest()?;
    attr::delete_all(&freed)?;
    let closed = freed.close();
    win.release()?;
    closed.map_err(|error| error.raised_on(Some(freed.any().clone())))
}
