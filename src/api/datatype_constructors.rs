//! The datatype constructors.

use super::prelude::*;
use crate::attr;
use crate::datatype::{Argument, Block, Recipe, Typemap, block_length};
use crate::topo::Cart;

impl From<i32> for Argument {
    fn from(number: i32) -> Self {
        Self::Int(number)
    }
}

impl From<Count> for Argument {
    fn from(count: Count) -> Self {
        Self::Count(count.0 as i64)
    }
}

impl From<Elements> for Argument {
    fn from(elements: Elements) -> Self {
        Self::Count(elements.0 as i64)
    }
}

impl From<Bytes> for Argument {
    fn from(bytes: Bytes) -> Self {
        Self::Address(bytes.0)
    }
}

/// A stride or a displacement.
trait Distance: Copy + Into<Argument> {
    fn in_bytes(self, element: &Typemap) -> Result<isize>;
}

impl Distance for Elements {
    fn in_bytes(self, element: &Typemap) -> Result<isize> {
        element.scaled(self.0)
    }
}

impl Distance for Bytes {
    fn in_bytes(self, _: &Typemap) -> Result<isize> {
        Ok(self.0)
    }
}

/// A constructor's call, recorded as its arguments are read.
struct Call(Box<Recipe>);

impl Call {
    fn new(combiner: i32, form: Form, datatypes: impl IntoIterator<Item = Obj<Datatype>>) -> Self {
        Self(Box::new(Recipe {
            combiner,
            large: form == Form::Large,
            arguments: Default::default(),
            datatypes: datatypes.into_iter().collect(),
        }))
    }

    #[inline(always)]
    fn with<A: Into<Argument> + Copy>(mut self, arguments: &[A]) -> Self {
        self.0.arguments.extend(arguments.iter().map(|&argument| argument.into()));
        self
    }

    fn makes(self, map: Typemap) -> Obj<Datatype> {
        Datatype::derived(map, self.0)
    }
}

pub fn type_dup(oldtype: Obj<Datatype>, newtype: Out<Option<Obj<Datatype>>>) -> Result<()> {
    newtype.set(None)?;
    let copy = Call::new(MPI_COMBINER_DUP, Form::Int, [oldtype.clone()]).makes(oldtype.map.clone());
    copy.committed.set(oldtype.committed.get());
    attr::copy_all(&oldtype, &copy)?;
    newtype.set(Some(copy))
}

pub fn type_contiguous(form: Form, count: Count, oldtype: Obj<Datatype>, newtype: Out<Obj<Datatype>>) -> Result<()> {
    let map = oldtype.map.contiguous(count.0)?;
    newtype.set(Call::new(MPI_COMBINER_CONTIGUOUS, form, [oldtype]).with(&[count]).makes(map))
}

fn vector(call: Call, count: Count, blocklength: Count, stride: impl Distance) -> Result<Obj<Datatype>> {
    let element = &call.0.datatypes[0].map;
    let map = element.strided(count.0, blocklength.0, stride.in_bytes(element)?)?;
    Ok(call.with(&[count, blocklength]).with(&[stride]).makes(map))
}

pub fn type_vector(
    form: Form,
    count: Count,
    blocklength: Count,
    stride: Elements,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    newtype.set(vector(Call::new(MPI_COMBINER_VECTOR, form, [oldtype]), count, blocklength, stride)?)
}

#[doc(alias = "MPI_Type_hvector")]
pub fn type_create_hvector(
    form: Form,
    count: Count,
    blocklength: Count,
    stride: Bytes,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    newtype.set(vector(Call::new(MPI_COMBINER_HVECTOR, form, [oldtype]), count, blocklength, stride)?)
}

/// The indexed and struct constructors. One block length, or one datatype, serves all the blocks.
fn blocks(call: Call, count: Count, lengths: Vec<Count>, displacements: Array<impl Distance>) -> Result<Obj<Datatype>> {
    let (displacements, datatypes) = (displacements.first(count.0)?, &call.0.datatypes);
    let block = |index: usize| {
        let element = &datatypes[index.min(datatypes.len() - 1)].map;
        let count = lengths[index.min(lengths.len() - 1)].0;
        Ok(Block { displacement: displacements[index].in_bytes(element)?, count, element })
    };
    let map = Typemap::concatenated((0..count.0).map(block).collect::<Result<Vec<_>>>()?)?;
    Ok(call.with(&[count]).with(&lengths).with(&displacements).makes(map))
}

pub fn type_indexed(
    form: Form,
    count: Count,
    array_of_blocklengths: Array<Count>,
    array_of_displacements: Array<Elements>,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let call = Call::new(MPI_COMBINER_INDEXED, form, [oldtype]);
    newtype.set(blocks(call, count, array_of_blocklengths.first(count.0)?, array_of_displacements)?)
}

#[doc(alias = "MPI_Type_hindexed")]
pub fn type_create_hindexed(
    form: Form,
    count: Count,
    array_of_blocklengths: Array<Count>,
    array_of_displacements: Array<Bytes>,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let call = Call::new(MPI_COMBINER_HINDEXED, form, [oldtype]);
    newtype.set(blocks(call, count, array_of_blocklengths.first(count.0)?, array_of_displacements)?)
}

pub fn type_create_indexed_block(
    form: Form,
    count: Count,
    blocklength: Count,
    array_of_displacements: Array<Elements>,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let call = Call::new(MPI_COMBINER_INDEXED_BLOCK, form, [oldtype]);
    newtype.set(blocks(call, count, vec![blocklength], array_of_displacements)?)
}

pub fn type_create_hindexed_block(
    form: Form,
    count: Count,
    blocklength: Count,
    array_of_displacements: Array<Bytes>,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let call = Call::new(MPI_COMBINER_HINDEXED_BLOCK, form, [oldtype]);
    newtype.set(blocks(call, count, vec![blocklength], array_of_displacements)?)
}

#[doc(alias = "MPI_Type_struct")]
pub fn type_create_struct(
    form: Form,
    count: Count,
    array_of_blocklengths: Array<Count>,
    array_of_displacements: Array<Bytes>,
    array_of_types: Array<Obj<Datatype>>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let call = Call::new(MPI_COMBINER_STRUCT, form, array_of_types.first(count.0)?);
    newtype.set(blocks(call, count, array_of_blocklengths.first(count.0)?, array_of_displacements)?)
}

pub fn type_create_resized(
    form: Form,
    oldtype: Obj<Datatype>,
    lb: Bytes,
    extent: Bytes,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let map = oldtype.map.resized(lb.0, extent.0)?;
    newtype.set(Call::new(MPI_COMBINER_RESIZED, form, [oldtype]).with(&[lb, extent]).makes(map))
}

/// An array's dimensions, from the one that varies fastest.
fn innermost_first(ndims: usize, order: i32) -> Result<impl Iterator<Item = usize>> {
    ensure!(
        order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN,
        MPI_ERR_ARG,
        "order = {order}: it is neither C nor Fortran"
    );
    ensure!(ndims > 0, MPI_ERR_ARG, "ndims = 0: an array has a dimension");
    Ok((0..ndims).map(move |dim| if order == MPI_ORDER_C { ndims - 1 - dim } else { dim }))
}

pub fn type_create_subarray(
    form: Form,
    ndims: usize,
    array_of_sizes: Array<Elements>,
    array_of_subsizes: Array<Elements>,
    array_of_starts: Array<Elements>,
    order: i32,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let mut map = oldtype.map.clone();
    for dim in innermost_first(ndims, order)? {
        let (size, subsize, start) =
            (array_of_sizes.at(dim)?.0, array_of_subsizes.at(dim)?.0, array_of_starts.at(dim)?.0);
        let inside = size > 0 && (0..=size).contains(&subsize) && (0..=size - subsize).contains(&start);
        ensure!(inside, MPI_ERR_ARG, "dimension {dim}: {subsize} elements from {start} are not within {size}");
        map = map.dimension(size as usize, start as usize, subsize as usize)?;
    }
    let mut call = Call::new(MPI_COMBINER_SUBARRAY, form, [oldtype]).with(&[ndims as i32]);
    for array in [array_of_sizes, array_of_subsizes, array_of_starts] {
        for dim in 0..ndims {
            call = call.with(&[array.at(dim)?]);
        }
    }
    newtype.set(call.with(&[order]).makes(map))
}

pub fn type_create_darray(
    form: Form,
    size: usize,
    rank: Rank,
    ndims: usize,
    array_of_gsizes: Array<Elements>,
    array_of_distribs: Array<i32>,
    array_of_dargs: Array<i32>,
    array_of_psizes: Array<i32>,
    order: i32,
    oldtype: Obj<Datatype>,
    newtype: Out<Obj<Datatype>>,
) -> Result<()> {
    let (rank, gsizes) = (rank.within(size)?, array_of_gsizes.first(ndims)?);
    let (distribs, dargs, psizes) =
        (array_of_distribs.first(ndims)?, array_of_dargs.first(ndims)?, array_of_psizes.first(ndims)?);
    let grid = Cart { dims: psizes.iter().map(|&psize| psize.max(0) as usize).collect(), periods: Vec::new() };
    ensure!(grid.nodes() == size, MPI_ERR_ARG, "array_of_psizes = {psizes:?}: it is no grid of {size} processes");
    let (coords, mut map) = (grid.coords(rank), oldtype.map.clone());
    for dim in innermost_first(ndims, order)? {
        let Elements(gsize) = gsizes[dim];
        ensure!(gsize >= 0, MPI_ERR_ARG, "array_of_gsizes[{dim}] = {gsize}: it must not be negative");
        let length = block_length(dim, gsize as usize, distribs[dim], dargs[dim], grid.dims[dim])?;
        map = map.dealt(gsize as usize, length, coords[dim], grid.dims[dim])?;
    }
    let call = Call::new(MPI_COMBINER_DARRAY, form, [oldtype]).with(&[size, rank, ndims].map(|it| it as i32));
    newtype.set(call.with(&gsizes).with(&distribs).with(&dargs).with(&psizes).with(&[order]).makes(map))
}
