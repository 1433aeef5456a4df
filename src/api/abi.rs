//! What the library says of its binary interface. Fortran's types are fixed, as gfortran has them.

use std::cell::Cell;

use super::datatype_lookup::named;
use super::prelude::*;
use crate::sys::lock::Guarded;

pub fn abi_get_version(abi_major: Out<i32>, abi_minor: Out<i32>) -> Result<()> {
    let (major, minor) = if STANDARD_ABI { (MPI_ABI_VERSION, MPI_ABI_SUBVERSION) } else { (-1, -1) };
    abi_major.set(major)?;
    abi_minor.set(minor)
}

pub fn abi_get_info(info: Out<Obj<Info>>) -> Result<()> {
    let sizes = Info::default();
    for (name, datatype) in [("aint", &MPI_AINT), ("count", &MPI_COUNT), ("offset", &MPI_OFFSET)] {
        sizes.set(format!("mpi_{name}_size"), named(datatype).size().to_string());
    }
    info.set(Obj::new(sizes))
}

fn fortran_sizes() -> [(String, String); 4] {
    let types = [
        ("logical", &MPI_LOGICAL),
        ("integer", &MPI_INTEGER),
        ("real", &MPI_REAL),
        ("double_precision", &MPI_DOUBLE_PRECISION),
    ];
    types.map(|(name, datatype)| (format!("mpi_{name}_size"), named(datatype).size().to_string()))
}

pub fn abi_get_fortran_info(info: Out<Obj<Info>>) -> Result<()> {
    const OPTIONAL: &str = "logical1 logical2 logical4 logical8 logical16 integer1 integer2 integer4 integer8 \
        integer16 real2 real4 real8 real16 complex4 complex8 complex16 complex32 double_complex";
    let facts = Info::default();
    fortran_sizes().into_iter().for_each(|(key, size)| facts.set(key, size));
    OPTIONAL.split(' ').for_each(|name| facts.set(format!("mpi_{name}_supported"), "true"));
    info.set(Obj::new(facts))
}

/// The standard allows one call. It can only confirm what is fixed.
pub fn abi_set_fortran_info(info: Obj<Info>) -> Result<()> {
    static CALLED: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
    for (key, size) in fortran_sizes() {
        let agrees = info.get(&key).is_none_or(|given| given.trim_ascii() == size.as_bytes());
        ensure!(agrees, MPI_ERR_ABI, "info: {key} is fixed at {size}");
    }
    ensure!(!CALLED.replace(true), MPI_ERR_ABI, "it may be called only once");
    Ok(())
}

/// The bytes of a logical of that size.
fn logical(value: bool, size: usize) -> Result<Vec<u8>> {
    ensure!(matches!(size, 1 | 2 | 4 | 8 | 16), MPI_ERR_ABI, "logical_size = {size}: no logical has that size");
    let lowest = if cfg!(target_endian = "little") { 0 } else { size - 1 };
    Ok((0..size).map(|index| u8::from(value && index == lowest)).collect())
}

pub fn abi_get_fortran_booleans(
    logical_size: usize,
    logical_true: RecvBuf,
    logical_false: RecvBuf,
    is_set: Out<bool>,
) -> Result<()> {
    for (value, place) in [(true, logical_true), (false, logical_false)] {
        place.bytes(logical_size)?.copy_from(&Buffer::of(&mut logical(value, logical_size)?));
    }
    is_set.set(true)
}

/// As [`abi_set_fortran_info`].
pub fn abi_set_fortran_booleans(logical_size: usize, logical_true: RecvBuf, logical_false: RecvBuf) -> Result<()> {
    static CALLED: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
    for (value, place) in [(true, logical_true), (false, logical_false)] {
        let ours = logical(value, logical_size)?;
        let mut given = vec![0u8; logical_size];
        Buffer::of(&mut given).copy_from(&place.bytes(logical_size)?);
        ensure!(given == ours, MPI_ERR_ABI, "logical_{value}: it is fixed at {}", u8::from(value));
    }
    ensure!(!CALLED.replace(true), MPI_ERR_ABI, "it may be called only once");
    Ok(())
}
