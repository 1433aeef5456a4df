//! `MPI_Status`.

use memoffset::offset_of;

use crate::consts::{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_F_ERROR, MPI_F_SOURCE, MPI_F_STATUS_SIZE, MPI_F_TAG};

/// The standard ABI's is longer, and aligned only as an `int` is.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Status {
    pub source: i32,
    pub tag: i32,
    pub error: i32,
    pub cancelled: i32,
    pub bytes: usize,
    pub unused: [i32; MPI_F_STATUS_SIZE as usize - 6],
}

impl Status {
    pub const EMPTY: Self =
        Self { source: MPI_ANY_SOURCE, tag: MPI_ANY_TAG, error: 0, cancelled: 0, bytes: 0, unused: [0; _] };
    pub const CANCELLED: Self = Self { cancelled: 1, ..Self::EMPTY };
}

// Fortran sees the same bytes as an array of integers.
const _: () = {
    assert!(size_of::<Status>() == 4 * MPI_F_STATUS_SIZE as usize);
    assert!(offset_of!(Status, source) == 4 * MPI_F_SOURCE as usize);
    assert!(offset_of!(Status, tag) == 4 * MPI_F_TAG as usize);
    assert!(offset_of!(Status, error) == 4 * MPI_F_ERROR as usize);
};
