//! Builds a datatype again from its recipe, with the sizes that its named types have in a file.
//!
//! Distances that were given in elements scale with those sizes. Distances in bytes stay as they are.

use super::Representation;
use crate::consts::*;
use crate::datatype::{Argument, Block, Datatype, Typemap, block_length};
use crate::error::Result;

pub fn rebuild(datatype: &Datatype, representation: &Representation) -> Result<Typemap> {
    let Some(recipe) = &datatype.recipe else { return leaf(datatype, representation) };
    let rebuilt = recipe.datatypes.iter().map(|old| rebuild(old, representation));
    let (old, arguments) = (rebuilt.collect::<Result<Vec<_>>>()?, &recipe.arguments[..]);
    let number = |index: usize| value(arguments[index]);
    let count = |index: usize| number(index) as usize;
    let distance = |index: usize| match arguments[index] {
        Argument::Address(bytes) => Ok(bytes),
        elements => old[0].scaled(value(elements)),
    };
    let blocks = |lengths: usize| {
        let block = |index: usize| {
            let (element, count) = (&old[index.min(old.len() - 1)], count(1 + index.min(lengths - 1)));
            Ok(Block { displacement: distance(1 + lengths + index)?, count, element })
        };
        Typemap::concatenated((0..count(0)).map(block).collect::<Result<Vec<_>>>()?)
    };
    // The order is the last argument of both array constructors.
    let innermost_first = |ndims: usize| {
        let row_major = number(arguments.len() - 1) == MPI_ORDER_C as isize;
        (0..ndims).map(move |dim| if row_major { ndims - 1 - dim } else { dim })
    };
    match recipe.combiner {
        MPI_COMBINER_DUP => Ok(old[0].clone()),
        MPI_COMBINER_CONTIGUOUS => old[0].contiguous(count(0)),
        MPI_COMBINER_VECTOR | MPI_COMBINER_HVECTOR => old[0].strided(count(0), count(1), distance(2)?),
        MPI_COMBINER_INDEXED | MPI_COMBINER_HINDEXED | MPI_COMBINER_STRUCT => blocks(count(0)),
        MPI_COMBINER_INDEXED_BLOCK | MPI_COMBINER_HINDEXED_BLOCK => blocks(1),
        MPI_COMBINER_RESIZED => old[0].resized(number(0), number(1)),
        MPI_COMBINER_SUBARRAY => innermost_first(count(0)).try_fold(old[0].clone(), |map, dim| {
            let [size, subsize, start] = [0, 1, 2].map(|array| count(1 + array * count(0) + dim));
            map.dimension(size, start, subsize)
        }),
        MPI_COMBINER_DARRAY => innermost_first(count(2)).try_fold(old[0].clone(), |map, dim| {
            let of = |array: usize, dim: usize| number(3 + array * count(2) + dim);
            let (size, ranks) = (of(0, dim) as usize, of(3, dim) as usize);
            // The grid of ranks is in row-major order whatever the array's is.
            let place = count(1) / (dim + 1..count(2)).map(|later| of(3, later) as usize).product::<usize>() % ranks;
            let length = block_length(dim, size, of(1, dim) as i32, of(2, dim) as i32, ranks)?;
            map.dealt(size, length, place, ranks)
        }),
        _ => leaf(datatype, representation),
    }
}

fn value(argument: Argument) -> isize {
    match argument {
        Argument::Int(value) => value as isize,
        Argument::Count(value) => value as isize,
        Argument::Address(value) => value,
    }
}

/// A predefined type is so many bytes, with no alignment. `MPI_LB` and `MPI_UB` stay markers.
fn leaf(datatype: &Datatype, representation: &Representation) -> Result<Typemap> {
    if datatype.size() == 0 {
        return Ok(datatype.map.clone());
    }
    let byte = MPI_BYTE.get::<Datatype>().expect("it is installed with the other datatypes");
    byte.map.contiguous(representation.size(datatype, datatype.size())?)
}
