//! Finding a predefined datatype by its size, its precision or its parts.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::prelude::*;
use crate::datatype::{Argument, Recipe};
use crate::instance;
use crate::object::Storage;
use crate::sys::lock::Guarded;

type Named = &'static Storage<512>;

pub(super) fn named(storage: Named) -> Obj<Datatype> {
    instance::install_predefined();
    storage.get().expect("it is a predefined datatype")
}

/// Fortran's kinds of integer, each with its decimal range.
static INTEGERS: [(Named, i32); 5] =
    [(&MPI_INTEGER1, 2), (&MPI_INTEGER2, 4), (&MPI_INTEGER4, 9), (&MPI_INTEGER8, 18), (&MPI_INTEGER16, 38)];

/// Fortran's kinds of real and complex, with their decimal precision and range.
static FLOATS: &[([Named; 2], i32, i32)] = &[
    ([&MPI_REAL4, &MPI_COMPLEX8], 6, 37),
    ([&MPI_REAL8, &MPI_COMPLEX16], 15, 307),
    #[cfg(target_arch = "x86_64")]
    ([&MPI_LONG_DOUBLE, &MPI_C_LONG_DOUBLE_COMPLEX], 18, 4931),
    ([&MPI_REAL16, &MPI_COMPLEX32], 33, 4931),
];

/// The unnamed predefined type for a call: the same one each time.
fn parameterized(combiner: i32, parameters: &[i32], like: Named) -> Obj<Datatype> {
    type Made = BTreeMap<(i32, Vec<i32>), Obj<Datatype>>;
    static MADE: Guarded<RefCell<Made>> = Guarded::new(RefCell::new(BTreeMap::new()));
    let make = || {
        let arguments = parameters.iter().copied().map(Argument::Int).collect();
        let recipe = Some(Box::new(Recipe { combiner, large: false, arguments, datatypes: Default::default() }));
        let map = named(like).map.clone();
        Obj::permanent(Datatype { map, recipe, committed: Cell::new(true), name: RefCell::default() })
    };
    MADE.borrow_mut().entry((combiner, parameters.to_vec())).or_insert_with(make).clone()
}

pub fn type_create_f90_integer(r: i32, newtype: Out<Obj<Datatype>>) -> Result<()> {
    let kind = INTEGERS.iter().find(|&&(_, range)| r <= range && r != MPI_UNDEFINED);
    let (like, _) = kind.ok_or_else(|| error!(MPI_ERR_ARG, "r = {r}: no integer has that range"))?;
    newtype.set(parameterized(MPI_COMBINER_F90_INTEGER, &[r], like))
}

/// The real and the complex type. `MPI_UNDEFINED` is below every limit.
fn floats(p: i32, r: i32) -> Result<[Named; 2]> {
    ensure!(p != MPI_UNDEFINED || r != MPI_UNDEFINED, MPI_ERR_ARG, "p and r must not both be MPI_UNDEFINED");
    let kind = FLOATS.iter().find(|&&(_, precision, range)| p <= precision && r <= range);
    Ok(kind.ok_or_else(|| error!(MPI_ERR_ARG, "p = {p}, r = {r}: no real has that precision and range"))?.0)
}

pub fn type_create_f90_real(p: i32, r: i32, newtype: Out<Obj<Datatype>>) -> Result<()> {
    newtype.set(parameterized(MPI_COMBINER_F90_REAL, &[p, r], floats(p, r)?[0]))
}

pub fn type_create_f90_complex(p: i32, r: i32, newtype: Out<Obj<Datatype>>) -> Result<()> {
    newtype.set(parameterized(MPI_COMBINER_F90_COMPLEX, &[p, r], floats(p, r)?[1]))
}

pub fn type_match_size(typeclass: i32, size: usize, datatype: Out<Obj<Datatype>>) -> Result<()> {
    let class: &[Named] = match typeclass {
        MPI_TYPECLASS_INTEGER => &INTEGERS.map(|(integer, _)| integer),
        MPI_TYPECLASS_REAL => &[&MPI_REAL2, &MPI_REAL4, &MPI_REAL8, &MPI_REAL16],
        MPI_TYPECLASS_COMPLEX => &[&MPI_COMPLEX4, &MPI_COMPLEX8, &MPI_COMPLEX16, &MPI_COMPLEX32],
        _ => return Err(error!(MPI_ERR_ARG, "typeclass = {typeclass}: there is no such class")),
    };
    let found = class.iter().copied().map(named).find(|candidate| candidate.size() == size);
    datatype.set(found.ok_or_else(|| error!(MPI_ERR_ARG, "size = {size}: the class has no type of that size"))?)
}

pub fn type_get_value_index(
    value_type: Obj<Datatype>,
    index_type: Obj<Datatype>,
    pair_type: Out<Option<Obj<Datatype>>>,
) -> Result<()> {
    static PAIRS: [[Named; 3]; 9] = [
        [&MPI_FLOAT, &MPI_INT, &MPI_FLOAT_INT],
        [&MPI_DOUBLE, &MPI_INT, &MPI_DOUBLE_INT],
        [&MPI_LONG_DOUBLE, &MPI_INT, &MPI_LONG_DOUBLE_INT],
        [&MPI_SHORT, &MPI_INT, &MPI_SHORT_INT],
        [&MPI_INT, &MPI_INT, &MPI_2INT],
        [&MPI_LONG, &MPI_INT, &MPI_LONG_INT],
        [&MPI_INTEGER, &MPI_INTEGER, &MPI_2INTEGER],
        [&MPI_REAL, &MPI_REAL, &MPI_2REAL],
        [&MPI_DOUBLE_PRECISION, &MPI_DOUBLE_PRECISION, &MPI_2DOUBLE_PRECISION],
    ];
    let found = PAIRS.iter().find(|[value, index, _]| named(value) == value_type && named(index) == index_type);
    pair_type.set(found.map(|[.., pair]| named(pair)))
}
