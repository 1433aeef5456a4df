//! A view: copies of a filetype, tiled over the file from a displacement on.
//!
//! Their packed bytes form the view's *stream*. A *position* counts bytes of the stream, and an
//! *offset* bytes of the file. A view never changes, so any thread may read it.

use std::ops::Range;

use super::Representation;
use crate::consts::MPI_BYTE;
use crate::datatype::{Datatype, Runs, Typemap, Visitor};
use crate::error::Result;
use crate::object::Obj;

/// Below about this many bytes, a system call costs more than copying its bytes once more.
pub const SMALL_PIECE: usize = 8 << 10;

pub struct View {
    pub displacement: usize,
    pub etype: Obj<Datatype>,
    pub filetype: Obj<Datatype>,
    pub representation: Representation,
    /// The etype's size in the file.
    pub unit: usize,
    /// The filetype as it lies in the file.
    tile: Typemap,
    survey: Survey,
}

/// `count` runs of `len` bytes, `stride` apart in the file and consecutive in the stream.
#[derive(Clone, Copy, Default)]
pub struct Stripe {
    pub offset: usize,
    pub len: usize,
    pub count: usize,
    pub stride: isize,
}

impl Stripe {
    #[inline(always)]
    pub fn run(&self, index: usize) -> Range<usize> {
        let start = self.offset.wrapping_add_signed(self.stride.wrapping_mul(index as isize));
        start..start.wrapping_add(self.len)
    }

    #[inline(always)]
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count).map(move |index| self.run(index))
    }

    /// From its first byte to its last.
    pub fn span(&self) -> Range<usize> {
        self.offset..self.run(self.count - 1).end
    }
}

struct Striper<F> {
    origin: usize,
    visit: F,
}

impl<F: FnMut(Stripe)> Visitor for Striper<F> {
    const IN_ORDER: bool = true;

    #[inline(always)]
    fn visit(&mut self, Runs { memory, len, count, memory_stride: stride, .. }: Runs) {
        let (len, count) = if stride == len as isize { (len * count, 1) } else { (len, count) };
        (self.visit)(Stripe { offset: self.origin.wrapping_add_signed(memory), len, count, stride });
    }
}

/// What one walk over a type finds.
#[derive(Default)]
struct Survey {
    runs: usize,
    overlaps: bool,
}

impl Survey {
    /// Also checks the standard's rules for the displacements of an etype or a filetype.
    fn of(map: &Typemap, name: &str, writable: bool) -> Result<Self> {
        let first = map.true_bounds().0;
        ensure!(first >= 0, MPI_ERR_IO, "{name}: it has data at {first}, and displacements must not be negative");
        let (mut survey, mut decreases, mut last) = (Self::default(), false, 0..0);
        let visit = |stripe: Stripe| {
            let repeats = stripe.count > 1;
            decreases |= stripe.offset < last.start || repeats && stripe.stride < 0;
            survey.overlaps |= stripe.offset < last.end || repeats && stripe.stride < stripe.len as isize;
            survey.runs += stripe.count;
            last = stripe.run(stripe.count - 1);
        };
        map.layout.walk(map.extent(), 0..map.size(), &mut Striper { origin: 0, visit });
        ensure!(!decreases, MPI_ERR_IO, "{name}: its displacements must not decrease");
        ensure!(!(survey.overlaps && writable), MPI_ERR_IO, "{name}: it overlaps itself, and the file can be written");
        Ok(survey)
    }
}

impl View {
    /// The view of a file that has just been opened.
    pub fn of_bytes() -> Result<Self> {
        let byte: Obj<Datatype> = MPI_BYTE.get().expect("it is installed before any communicator");
        Self::new(0, byte.clone(), byte, Representation::Native, true)
    }

    pub fn new(
        displacement: usize,
        etype: Obj<Datatype>,
        filetype: Obj<Datatype>,
        representation: Representation,
        writable: bool,
    ) -> Result<Self> {
        let (element, tile) = (representation.lay_out(&etype)?, representation.lay_out(&filetype)?);
        let (unit, size) = (element.size(), tile.size());
        ensure!(unit > 0, MPI_ERR_TYPE, "etype: it has no data");
        ensure!(size.is_multiple_of(unit), MPI_ERR_TYPE, "filetype: its {size} bytes are not whole etypes of {unit}");
        Survey::of(&element, "etype", writable)?;
        let survey = Survey::of(&tile, "filetype", writable)?;
        Ok(Self { displacement, etype, filetype, representation, unit, tile, survey })
    }

    /// Whether its stream has no bytes at all.
    pub fn is_empty(&self) -> bool {
        self.tile.size() == 0
    }

    /// Whether it has holes, and its runs are small on average.
    pub fn is_fine(&self) -> bool {
        !self.tile.dense && self.tile.size() < self.survey.runs.saturating_mul(SMALL_PIECE)
    }

    /// How many bytes of the file it covers for each that it shows.
    pub fn sparseness(&self) -> usize {
        self.tile.extent().unsigned_abs().checked_div(self.tile.size()).unwrap_or(0)
    }

    /// About how many runs `len` bytes of the stream have.
    pub fn runs_in(&self, len: usize) -> usize {
        if self.tile.dense || len == 0 { len.min(1) } else { len.div_ceil(self.tile.size() / self.survey.runs) }
    }

    /// Whether offsets rise with the positions `range`. Programs do shrink extents so that tiles interleave.
    pub fn rises(&self, range: &Range<usize>) -> bool {
        let in_one_tile = || range.is_empty() || range.start / self.tile.size() == (range.end - 1) / self.tile.size();
        !self.survey.overlaps && (self.tile.extent() >= self.tile.true_bounds().1 || in_one_tile())
    }

    /// The offsets that the tiles of `range`, which is not empty, lie within; `None` if they pass 63 bits.
    pub fn bounds(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let (first, extent) = self.tile.true_bounds();
        let start_of = |position: usize| {
            let tiles = (position / self.tile.size()) as i128;
            self.displacement as i128 + first as i128 + tiles * self.tile.extent() as i128
        };
        let (a, b) = (start_of(range.start), start_of(range.end - 1));
        let (low, high) = (a.min(b), a.max(b) + extent as i128);
        (low >= 0 && high <= i64::MAX.into()).then_some(low as usize..high as usize)
    }

    /// The offsets that the positions `range` lie within. They are not empty, and have [`Self::bounds`].
    pub fn span(&self, range: &Range<usize>) -> Range<usize> {
        match self.rises(range) {
            true => self.offset(range.start)..self.offset(range.end - 1) + 1,
            false => self.bounds(range).expect("an access is checked when it is made"),
        }
    }

    /// Visits the positions `range`, in order.
    #[inline]
    pub fn stripes(&self, range: Range<usize>, mut visit: impl FnMut(Stripe)) {
        if !self.tile.dense {
            self.tile.layout.walk(self.tile.extent(), range, &mut Striper { origin: self.displacement, visit });
        } else if !range.is_empty() {
            let offset = self.displacement + self.tile.true_bounds().0 as usize + range.start;
            visit(Stripe { offset, len: range.len(), count: 1, stride: 0 });
        }
    }

    pub fn offset(&self, position: usize) -> usize {
        let mut offset = self.displacement;
        self.stripes(position..position + 1, |stripe| offset = stripe.offset);
        offset
    }

    /// The first position in `range`, which [rises](Self::rises), that lies at or past `offset`; else its end.
    pub fn position(&self, Range { mut start, mut end }: Range<usize>, offset: usize) -> usize {
        if start == end || self.offset(start) >= offset {
            return start;
        }
        while start < end {
            let middle = start + (end - start) / 2;
            if self.offset(middle) < offset { start = middle + 1 } else { end = middle }
        }
        start
    }

    /// The position of the first whole etype past the end of a file of `size` bytes.
    pub fn end_of_file(&self, size: usize) -> usize {
        let beyond = size.saturating_sub(self.displacement).checked_div(self.tile.extent().max(0) as usize);
        let limit = (beyond.unwrap_or(0) + 1).saturating_mul(self.tile.size()).min(isize::MAX as usize);
        self.position(0..limit, size).next_multiple_of(self.unit)
    }

    /// Copies the positions `range` to `to`, out of a copy of the file from `offset` on.
    ///
    /// # Safety
    /// `copy` must reach the last of them, and `to` must have room.
    pub unsafe fn extract(&self, range: Range<usize>, copy: *const u8, offset: usize, to: *mut u8) {
        // SAFETY: by the contract.
        unsafe { self.tile.pack(copy.wrapping_add(self.displacement).wrapping_sub(offset), range, to) }
    }
}
