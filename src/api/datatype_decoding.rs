//! Asking a datatype how it was built. The `_c` forms have an array more, so they are procedures of their own.

use super::prelude::*;
use crate::datatype::{Contents, Recipe};

fn recipe_of(datatype: &Datatype, form: Form) -> Result<Option<&Recipe>> {
    let recipe = datatype.recipe.as_deref();
    let fits = form == Form::Large || !recipe.is_some_and(|recipe| recipe.large);
    ensure!(fits, MPI_ERR_TYPE, "datatype: a _c constructor made it, so only this call's _c form can decode it");
    Ok(recipe)
}

/// The combiner, and how many integers, addresses, large counts and datatypes there are.
fn envelope(datatype: &Datatype, form: Form) -> Result<(i32, [usize; 4])> {
    Ok(recipe_of(datatype, form)?.map_or((MPI_COMBINER_NAMED, [0; 4]), |recipe| {
        let Contents { integers, addresses, large_counts } = recipe.contents();
        (recipe.combiner, [integers.len(), addresses.len(), large_counts.len(), recipe.datatypes.len()])
    }))
}

pub fn type_get_envelope(
    datatype: Obj<Datatype>,
    num_integers: Out<usize>,
    num_addresses: Out<usize>,
    num_datatypes: Out<usize>,
    combiner: Out<i32>,
) -> Result<()> {
    let (constructor, [integers, addresses, _, datatypes]) = envelope(&datatype, Form::Int)?;
    num_integers.set(integers)?;
    num_addresses.set(addresses)?;
    num_datatypes.set(datatypes)?;
    combiner.set(constructor)
}

pub fn type_get_envelope_c(
    datatype: Obj<Datatype>,
    num_integers: Out<MPI_Count>,
    num_addresses: Out<MPI_Count>,
    num_large_counts: Out<MPI_Count>,
    num_datatypes: Out<MPI_Count>,
    combiner: Out<i32>,
) -> Result<()> {
    let (constructor, counts) = envelope(&datatype, Form::Large)?;
    let results = [num_integers, num_addresses, num_large_counts, num_datatypes];
    results.iter().zip(counts).try_for_each(|(result, count)| result.set(count as MPI_Count))?;
    combiner.set(constructor)
}

/// Fills the arrays that both forms have, and returns the large counts. `room` is in the envelope's order.
fn decode(
    datatype: &Datatype,
    form: Form,
    room: [MPI_Count; 4],
    integers: &Out<i32>,
    addresses: &Out<MPI_Aint>,
    datatypes: &Out<Obj<Datatype>>,
) -> Result<Vec<MPI_Count>> {
    let Some(recipe) = recipe_of(datatype, form)? else {
        return Err(error!(MPI_ERR_TYPE, "datatype: {} is a named type, and has no contents", datatype.describe()));
    };
    let names = ["integers", "addresses", "large_counts", "datatypes"];
    for ((name, room), needed) in names.into_iter().zip(room).zip(envelope(datatype, form)?.1) {
        ensure!(room >= needed as MPI_Count, MPI_ERR_ARG, "max_{name} = {room}: the datatype has {needed}");
    }
    let contents = recipe.contents();
    integers.fill(contents.integers)?;
    addresses.fill(contents.addresses)?;
    datatypes.fill(recipe.datatypes.iter().cloned())?;
    Ok(contents.large_counts)
}

pub fn type_get_contents(
    datatype: Obj<Datatype>,
    max_integers: i32,
    max_addresses: i32,
    max_datatypes: i32,
    array_of_integers: Out<i32>,
    array_of_addresses: Out<MPI_Aint>,
    array_of_datatypes: Out<Obj<Datatype>>,
) -> Result<()> {
    let room = [max_integers, max_addresses, 0, max_datatypes].map(Into::into);
    decode(&datatype, Form::Int, room, &array_of_integers, &array_of_addresses, &array_of_datatypes).map(drop)
}

pub fn type_get_contents_c(
    datatype: Obj<Datatype>,
    max_integers: MPI_Count,
    max_addresses: MPI_Count,
    max_large_counts: MPI_Count,
    max_datatypes: MPI_Count,
    array_of_integers: Out<i32>,
    array_of_addresses: Out<MPI_Aint>,
    array_of_large_counts: Out<MPI_Count>,
    array_of_datatypes: Out<Obj<Datatype>>,
) -> Result<()> {
    let room = [max_integers, max_addresses, max_large_counts, max_datatypes];
    let counts = decode(&datatype, Form::Large, room, &array_of_integers, &array_of_addresses, &array_of_datatypes)?;
    array_of_large_counts.fill(counts)
}
