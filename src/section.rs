//! Fortran's array sections, as buffers.
//!
//! `mpi_f08` passes a descriptor for each buffer. That of a contiguous array becomes a plain address. Any other
//! becomes a *mark*: its own address, under high bits that no address has. So a C call pays nothing for sections.
//! Counts and datatypes apply to a section's elements as if they were contiguous, and no data is copied.
#![cfg_attr(feature = "standard-abi", expect(dead_code, reason = "it has no Fortran"))]

use std::ffi::c_void;
use std::mem::{MaybeUninit, transmute_copy};

use crate::buffer::Buffer;
use crate::datatype::{Layout, Runs, Typemap, Visitor};
use crate::error::Result;

const MARK: usize = 1 << 63;
const MOST_RANKS: usize = 15;

/// One of gfortran's two kinds of descriptor. Only the dimensions below its rank exist.
///
/// Each method needs the pointer to be valid.
pub trait Descriptor: Copy {
    /// It goes into the mark's lowest bit.
    const IS_STANDARD: bool;

    /// The first element, the size of each, and the rank.
    unsafe fn head(self) -> (*mut u8, usize, usize);

    /// The number of elements, which is not positive if it is unknown, and the bytes between them.
    unsafe fn dimension(self, index: usize) -> (isize, isize);

    /// Whether it is a scalar or a plain vector, which an entry point can tell with no register to spare.
    #[inline(always)]
    unsafe fn is_simple(self) -> bool {
        // SAFETY: by the contract.
        unsafe { self.head().2 == 0 || self.head().2 == 1 && self.dimension(0).1 == self.head().1 as isize }
    }

    /// The address of the array, or a mark that is good while the descriptor lives.
    #[inline(always)]
    unsafe fn address_or_mark(self) -> *mut c_void {
        // SAFETY: by the contract. A descriptor is passed as one pointer.
        unsafe {
            let (first, mut spanned, rank) = self.head();
            for index in 0..rank {
                let (extent, stride) = self.dimension(index);
                if stride != spanned as isize && extent > 1 {
                    return (MARK | transmute_copy::<_, usize>(&self) | usize::from(Self::IS_STANDARD)) as *mut c_void;
                }
                spanned = spanned.wrapping_mul(extent as usize);
            }
            first.cast()
        }
    }
}

/// What a procedure without `BIND(C)` gets.
#[repr(C)]
pub struct Native {
    first: *mut u8,
    offset: isize,
    element: usize,
    version: i32,
    rank: u8,
    family: u8,
    attribute: u16,
    /// The unit of the strides, or zero for an element.
    span: isize,
    /// Stride, lower bound and upper bound.
    dimensions: [MaybeUninit<[isize; 3]>; MOST_RANKS],
}

/// `CFI_cdesc_t`, which a procedure with `BIND(C)` gets.
#[repr(C)]
pub struct Standard {
    first: *mut u8,
    element: usize,
    version: i32,
    rank: u8,
    attribute: u8,
    kind_and_family: u16,
    /// Lower bound, extent and stride.
    dimensions: [[isize; 3]; MOST_RANKS],
}

impl Descriptor for *const Native {
    const IS_STANDARD: bool = false;

    #[inline(always)]
    unsafe fn is_simple(self) -> bool {
        // SAFETY: by the contract.
        unsafe {
            let stride = || (&raw const (*self).dimensions).cast::<isize>().read();
            (*self).rank == 0 || (*self).rank == 1 && stride() == 1 && (*self).span as usize == (*self).element
        }
    }

    #[inline(always)]
    unsafe fn head(self) -> (*mut u8, usize, usize) {
        // SAFETY: by the contract.
        unsafe { ((*self).first, (*self).element, (*self).rank.into()) }
    }

    #[inline(always)]
    unsafe fn dimension(self, index: usize) -> (isize, isize) {
        // SAFETY: by the contract.
        unsafe {
            let [stride, lower, upper] = (&raw const (*self).dimensions).cast::<[isize; 3]>().add(index).read();
            let unit = if (*self).span == 0 { (*self).element as isize } else { (*self).span };
            (upper - lower + 1, stride * unit)
        }
    }
}

impl Descriptor for *const Standard {
    const IS_STANDARD: bool = true;

    #[inline(always)]
    unsafe fn head(self) -> (*mut u8, usize, usize) {
        // SAFETY: by the contract.
        unsafe { ((*self).first, (*self).element, (*self).rank.into()) }
    }

    #[inline(always)]
    unsafe fn dimension(self, index: usize) -> (isize, isize) {
        // SAFETY: by the contract.
        let [_, extent, stride] = unsafe { (&raw const (*self).dimensions).cast::<[isize; 3]>().add(index).read() };
        (extent, stride)
    }
}

impl Native {
    /// # Safety
    /// `other` must point to a descriptor.
    pub unsafe fn like(other: *const Standard) -> Self {
        // SAFETY: by the contract.
        unsafe {
            let (first, element, rank) = other.head();
            let shape = (0..rank).map(|index| other.dimension(index));
            let whole = element > 0 && shape.clone().all(|(_, stride)| stride % element as isize == 0);
            let (span, mut offset) = (if whole { element as isize } else { 1 }, 0);
            let mut dimensions = [MaybeUninit::uninit(); MOST_RANKS];
            for (dimension, (extent, stride)) in dimensions.iter_mut().zip(shape) {
                dimension.write([stride / span, 1, extent]);
                offset -= stride / span;
            }
            // The two number characters and derived types the other way round.
            let family = match (*other).kind_and_family as u8 {
                family @ (5 | 6) => 11 - family,
                family => family,
            };
            Self { first, offset, element, version: 0, rank: rank as u8, family, attribute: 0, span, dimensions }
        }
    }
}

pub struct Section {
    pub first: *mut u8,
    layout: Layout,
}

impl Section {
    pub fn is_mark(address: usize) -> bool {
        address >> 57 == MARK >> 57
    }

    /// # Safety
    /// If `address` is a mark, its descriptor must be alive.
    pub unsafe fn marked_by(address: usize) -> Option<Self> {
        let descriptor = address & !(MARK | 1);
        // SAFETY: by the contract.
        Self::is_mark(address).then(|| unsafe {
            if address & 1 == 1 {
                Self::of(descriptor as *const Standard)
            } else {
                Self::of(descriptor as *const Native)
            }
        })
    }

    unsafe fn of(descriptor: impl Descriptor) -> Self {
        // SAFETY: by the caller's contract.
        let (first, element, rank) = unsafe { descriptor.head() };
        // SAFETY: as above.
        let shape = (0..rank).map(|index| unsafe { descriptor.dimension(index) });
        let repeat = |inner: Layout, (extent, stride): (isize, isize)| inner.repeated(extent.max(0) as usize, stride);
        Self { first, layout: shape.fold(Layout::run(element), repeat) }
    }

    /// The data that `map` would pick from a contiguous copy of the section, counting from its byte `origin`.
    ///
    /// # Safety
    /// The section's memory must stay valid while the buffer is in use.
    pub unsafe fn select(&self, origin: isize, map: &Typemap, name: &str) -> Result<Buffer> {
        let ((low, span), size) = (map.true_bounds(), self.layout.size());
        let start = origin.saturating_add(low);
        let inside = map.size() == 0 || (start >= 0 && start.saturating_add(span) <= size as isize);
        ensure!(inside, MPI_ERR_BUFFER, "{name}: {span} bytes from byte {start} lie outside a section of {size} bytes");
        let mut parts = Vec::new();
        let mut each = Each(|runs: Runs| {
            let starts = (0..runs.count as isize).map(|run| (origin + runs.memory + run * runs.memory_stride) as usize);
            parts.extend(starts.map(|start| part(&self.layout, 0, start..start + runs.len)));
        });
        map.layout.walk(0, 0..map.size(), &mut each);
        // SAFETY: by the contract.
        Ok(unsafe { Buffer::laid_out(self.first, Layout::list(parts)) })
    }
}

struct Each<F>(F);

impl<F: FnMut(Runs)> Visitor for Each<F> {
    const IN_ORDER: bool = true;

    fn visit(&mut self, runs: Runs) {
        self.0(runs);
    }
}

/// Where the packed bytes `range` lie, in an array of `layout` whose elements are `extent` apart.
pub fn part(layout: &Layout, extent: isize, range: std::ops::Range<usize>) -> Layout {
    if range == (0..layout.size()) {
        return layout.clone();
    }
    let mut parts = Vec::new();
    let rows = |runs: Runs| Layout::run(runs.len).repeated(runs.count, runs.memory_stride).shifted(runs.memory);
    layout.walk(extent, range, &mut Each(|runs| parts.push(rows(runs))));
    Layout::list(parts)
}
