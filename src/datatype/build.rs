//! The algebra of typemaps, from which every constructor is made: repeat, concatenate, resize.

use super::{Layout, Signature};
use crate::consts::{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_NONE};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Typemap {
    pub layout: Layout,
    pub signature: Signature,
    lower: Bound,
    upper: Bound,
    /// From the first byte of data to just past the last.
    data: Option<(isize, isize)>,
    align: usize,
    /// Whether consecutive elements form one run of bytes.
    pub dense: bool,
}

/// Ordered by strength: a marker overrides whatever bound the data gives.
#[derive(Clone, Copy)]
enum Bound {
    None,
    Natural(isize),
    Marked(isize),
}

impl Bound {
    fn value(self) -> Option<isize> {
        if let Self::Natural(value) | Self::Marked(value) = self { Some(value) } else { None }
    }

    fn shifted(self, by: isize) -> Result<Self> {
        Ok(match self {
            Self::None => self,
            Self::Natural(value) => Self::Natural(add(value, by)?),
            Self::Marked(value) => Self::Marked(add(value, by)?),
        })
    }

    fn merged(self, other: Self, outermost: fn(isize, isize) -> isize) -> Self {
        match (self, other) {
            (Self::Marked(a), Self::Marked(b)) => Self::Marked(outermost(a, b)),
            (Self::Natural(a), Self::Natural(b)) => Self::Natural(outermost(a, b)),
            (Self::Marked(_), _) | (_, Self::None) => self,
            _ => other,
        }
    }
}

/// `count` consecutive elements at a displacement in bytes.
pub struct Block<'a> {
    pub displacement: isize,
    pub count: usize,
    pub element: &'a Typemap,
}

fn too_large() -> Error {
    error!(MPI_ERR_VALUE_TOO_LARGE, "the datatype's size or extent would not fit in 63 bits")
}

fn add(a: isize, b: isize) -> Result<isize> {
    a.checked_add(b).ok_or_else(too_large)
}

fn times(count: usize, each: isize) -> Result<isize> {
    isize::try_from(count).ok().and_then(|count| count.checked_mul(each)).ok_or_else(too_large)
}

impl Typemap {
    pub fn empty() -> Self {
        let (layout, signature) = (Layout::run(0), Signature::Empty);
        Self { layout, signature, lower: Bound::None, upper: Bound::None, data: None, align: 1, dense: true }
    }

    pub(super) fn named(layout: Layout, signature: Signature, end: usize, align: usize) -> Self {
        let (lower, upper, data) = (Bound::Natural(0), Bound::Natural(end as isize), Some((0, end as isize)));
        Self { layout, signature, lower, upper, data, align, dense: false }.finished().expect("it is small")
    }

    /// Bytes with no meaning.
    pub fn bytes(len: usize) -> Self {
        Self::named(Layout::run(len), Signature::Empty, len, 1)
    }

    /// `MPI_LB` or `MPI_UB`.
    pub(super) fn marker(lower: bool, upper: bool) -> Self {
        let bound = |marked| if marked { Bound::Marked(0) } else { Bound::Natural(0) };
        Self { lower: bound(lower), upper: bound(upper), ..Self::empty() }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    #[inline(always)]
    pub fn lb(&self) -> isize {
        self.lower.value().unwrap_or(0)
    }

    #[inline(always)]
    pub fn extent(&self) -> isize {
        self.upper.value().unwrap_or(0) - self.lb()
    }

    /// The true lower bound and true extent.
    pub fn true_bounds(&self) -> (isize, isize) {
        self.data.map_or((0, 0), |(first, end)| (first, end - first))
    }

    /// `elements` extents, in bytes.
    pub fn scaled(&self, elements: isize) -> Result<isize> {
        elements.checked_mul(self.extent()).ok_or_else(too_large)
    }

    pub fn contiguous(&self, count: usize) -> Result<Self> {
        self.placed(0, count, self.extent())?.finished()
    }

    /// `count` blocks of `length` elements, `stride` bytes apart.
    pub fn strided(&self, count: usize, length: usize, stride: isize) -> Result<Self> {
        self.placed(0, length, self.extent())?.placed(0, count, stride)?.finished()
    }

    fn placed(&self, displacement: isize, count: usize, stride: isize) -> Result<Self> {
        if count == 0 {
            return Ok(Self::empty());
        }
        times(count, self.size() as isize)?;
        let last = add(displacement, times(count - 1, stride)?)?;
        let (low, high) = (displacement.min(last), displacement.max(last));
        Ok(Self {
            lower: self.lower.shifted(low)?,
            upper: self.upper.shifted(high)?,
            data: self.data.map(|(first, end)| Ok((add(first, low)?, add(end, high)?))).transpose()?,
            layout: self.layout.repeated(count, stride).shifted(displacement),
            signature: self.signature.clone(),
            align: self.align,
            dense: false,
        })
    }

    pub fn concatenated<'a>(blocks: impl IntoIterator<Item = Block<'a>>) -> Result<Self> {
        let mut whole = Self::empty();
        let (mut size, mut layouts, mut stretches) = (0, Vec::new(), Vec::new());
        for Block { displacement, count, element } in blocks {
            let part = element.placed(displacement, count, element.extent())?;
            size = add(size, part.size() as isize)?;
            whole.lower = whole.lower.merged(part.lower, isize::min);
            whole.upper = whole.upper.merged(part.upper, isize::max);
            whole.data = whole.data.into_iter().chain(part.data).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            whole.align = whole.align.max(part.align);
            stretches.push((part.size(), part.signature));
            layouts.push(part.layout);
        }
        whole.layout = Layout::list(layouts);
        whole.signature = Signature::concatenate(stretches.into_iter());
        whole.finished()
    }

    pub fn resized(&self, lb: isize, extent: isize) -> Result<Self> {
        Self { lower: Bound::Marked(lb), upper: Bound::Marked(add(lb, extent)?), ..self.clone() }.finished()
    }

    /// One dimension of an array of `size` such elements, of which it has `count` from `start` on.
    pub fn dimension(&self, size: usize, start: usize, count: usize) -> Result<Self> {
        let (lower, upper) = (Bound::Marked(0), Bound::Marked(times(size, self.extent())?));
        Self { lower, upper, ..self.placed(start as isize * self.extent(), count, self.extent())? }.finished()
    }

    /// A dimension whose blocks of `length` are dealt in turn to `owners`, as the one numbered `owner` has it.
    pub fn dealt(&self, size: usize, length: usize, owner: usize, owners: usize) -> Result<Self> {
        let (extent, whole_blocks) = (times(size, self.extent())?, size / length);
        let count = whole_blocks.saturating_sub(owner).div_ceil(owners);
        let offset = |block: usize| (block.min(whole_blocks) * length) as isize * self.extent();
        let blocks = if count == 0 { Self::empty() } else { self.strided(count, length, offset(owners))? };
        let rest = if whole_blocks % owners == owner { size % length } else { 0 };
        let parts = [
            Block { displacement: offset(owner), count: 1, element: &blocks },
            Block { displacement: offset(whole_blocks), count: rest, element: self },
        ];
        Self::concatenated(parts)?.resized(0, extent)
    }

    /// Pads an unmarked upper bound, so that the extent is a multiple of the alignment.
    fn finished(mut self) -> Result<Self> {
        let extent = self.upper.value().unwrap_or(0).checked_sub(self.lb()).ok_or_else(too_large)?;
        if let Some((first, end)) = self.data {
            end.checked_sub(first).ok_or_else(too_large)?;
        }
        if let Bound::Natural(_) = self.upper {
            let padding = extent.wrapping_neg().rem_euclid(self.align as isize);
            add(extent, padding)?;
            self.upper = self.upper.shifted(padding)?;
        }
        self.dense = self.layout.as_run().is_some() && self.extent() == self.size() as isize;
        Ok(self)
    }
}

/// The length of the blocks into which a distribution cuts a dimension of `size`, for `owners`.
pub fn block_length(dim: usize, size: usize, distribution: i32, darg: i32, owners: usize) -> Result<usize> {
    let length = match (distribution, darg) {
        (MPI_DISTRIBUTE_NONE, _) => size,
        (MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG) => size.div_ceil(owners),
        (MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG) => 1,
        (MPI_DISTRIBUTE_BLOCK | MPI_DISTRIBUTE_CYCLIC, 1..) => darg as usize,
        _ => {
            return Err(error!(
                MPI_ERR_ARG,
                "dimension {dim}: there is no distribution {distribution} with argument {darg}"
            ));
        }
    };
    let covers = distribution != MPI_DISTRIBUTE_BLOCK || length * owners >= size;
    ensure!(covers, MPI_ERR_ARG, "dimension {dim}: {owners} blocks of {length} do not cover {size} elements");
    Ok(length.max(1))
}
