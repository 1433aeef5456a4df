//! The named datatypes, and how the machine represents each.

use std::cell::{Cell, RefCell};

use super::{Datatype, Layout, Signature, Typemap};
use crate::consts::*;
use crate::object::Place;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    /// C's `long double`.
    LongDouble,
    /// IEEE binary128.
    F128,
}

impl Scalar {
    /// Also its alignment.
    pub fn size(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
            I128 | LongDouble | F128 => 16,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Real(Scalar),
    Complex(Scalar),
    /// A value and an index, for `MPI_MAXLOC`. Packed, the index follows the value with no gap.
    Pair(Scalar, Scalar),
    ComplexPair(Scalar),
}

/// The standard's groups of types, which decide the operations that a type allows.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Family {
    CInteger,
    /// Fortran's integers: no logical operations.
    Integer,
    Floating,
    Logical,
    /// Text and packed data: no operations.
    Opaque,
}

/// One of the named types that have data.
pub struct Basic {
    pub place: Place,
    pub number: Number,
    pub family: Family,
}

impl Basic {
    /// Its packed size.
    pub fn size(&self) -> usize {
        match self.number {
            Real(scalar) => scalar.size(),
            Complex(scalar) => 2 * scalar.size(),
            Pair(value, index) => value.size() + index.size(),
            ComplexPair(scalar) => 4 * scalar.size(),
        }
    }

    fn typemap(&'static self) -> Typemap {
        let (Real(first) | Complex(first) | Pair(first, _) | ComplexPair(first)) = self.number;
        let (mut layout, mut end, mut align) = (Layout::run(self.size()), self.size(), first.size());
        if let Pair(value, index) = self.number {
            let at = value.size().next_multiple_of(index.size());
            layout = Layout::list([Layout::run(value.size()), Layout::run(index.size()).shifted(at as isize)]);
            (end, align) = (at + index.size(), align.max(index.size()));
        }
        Typemap::named(layout, Signature::Uniform(self), end, align)
    }
}

use Family::*;
use Number::*;
use Scalar::*;

const CHAR: Scalar = if std::ffi::c_char::MIN == 0 { U8 } else { I8 };

macro_rules! basics {
    ($($family:ident, $number:expr => $($name:ident)+;)*) => {
        static BASICS: &[Basic] = &[$($(Basic { place: $name.place(), number: $number, family: $family },)+)*];
    };
}

// Open MPI does arithmetic on MPI_CHAR and MPI_BYTE and logic on MPI_AINT, and programs rely on it.
basics! {
    CInteger, Real(CHAR) => MPI_CHAR;
    CInteger, Real(I8) => MPI_SIGNED_CHAR MPI_INT8_T;
    CInteger, Real(I16) => MPI_SHORT MPI_INT16_T;
    CInteger, Real(I32) => MPI_INT MPI_INT32_T;
    CInteger, Real(I64) => MPI_LONG MPI_LONG_LONG_INT MPI_INT64_T MPI_AINT MPI_OFFSET MPI_COUNT;
    CInteger, Real(U8) => MPI_UNSIGNED_CHAR MPI_UINT8_T MPI_BYTE MPI_CHARACTER;
    CInteger, Real(U16) => MPI_UNSIGNED_SHORT MPI_UINT16_T;
    CInteger, Real(U32) => MPI_UNSIGNED MPI_UINT32_T;
    CInteger, Real(U64) => MPI_UNSIGNED_LONG MPI_UNSIGNED_LONG_LONG MPI_UINT64_T;
    Integer, Real(I8) => MPI_INTEGER1;
    Integer, Real(I16) => MPI_INTEGER2;
    Integer, Real(I32) => MPI_INTEGER MPI_INTEGER4;
    Integer, Real(I64) => MPI_INTEGER8;
    Integer, Real(I128) => MPI_INTEGER16;
    Floating, Real(F16) => MPIX_SHORT_FLOAT MPI_REAL2;
    Floating, Real(F32) => MPI_FLOAT MPI_REAL MPI_REAL4;
    Floating, Real(F64) => MPI_DOUBLE MPI_DOUBLE_PRECISION MPI_REAL8;
    Floating, Real(LongDouble) => MPI_LONG_DOUBLE;
    Floating, Real(F128) => MPI_REAL16;
    Floating, Complex(F16) => MPIX_C_SHORT_FLOAT_COMPLEX MPIX_CXX_SHORT_FLOAT_COMPLEX MPI_COMPLEX4;
    Floating, Complex(F32) => MPI_C_COMPLEX MPI_CXX_COMPLEX MPI_COMPLEX MPI_COMPLEX8;
    Floating, Complex(F64) => MPI_C_DOUBLE_COMPLEX MPI_CXX_DOUBLE_COMPLEX MPI_DOUBLE_COMPLEX MPI_COMPLEX16;
    Floating, Complex(LongDouble) => MPI_C_LONG_DOUBLE_COMPLEX MPI_CXX_LONG_DOUBLE_COMPLEX OMPI_MPI_LDBLCPLEX;
    Floating, Complex(F128) => MPI_COMPLEX32;
    Logical, Real(U8) => MPI_C_BOOL MPI_CXX_BOOL MPI_LOGICAL1;
    Logical, Real(U16) => MPI_LOGICAL2;
    Logical, Real(U32) => MPI_LOGICAL MPI_LOGICAL4;
    Logical, Real(U64) => MPI_LOGICAL8;
    Logical, Real(I128) => MPI_LOGICAL16;
    Floating, Pair(F32, I32) => MPI_FLOAT_INT;
    Floating, Pair(F64, I32) => MPI_DOUBLE_INT;
    Floating, Pair(LongDouble, I32) => MPI_LONG_DOUBLE_INT;
    Floating, Pair(F32, F32) => MPI_2REAL;
    Floating, Pair(F64, F64) => MPI_2DOUBLE_PRECISION;
    Integer, Pair(I16, I32) => MPI_SHORT_INT;
    Integer, Pair(I32, I32) => MPI_2INT MPI_2INTEGER;
    Integer, Pair(I64, I32) => MPI_LONG_INT;
    Opaque, ComplexPair(F32) => MPI_2COMPLEX;
    Opaque, ComplexPair(F64) => MPI_2DOUBLE_COMPLEX;
    Opaque, Real(U8) => MPI_PACKED;
    Opaque, Real(U32) => MPI_WCHAR;
}

pub fn install_predefined() {
    let markers = [(MPI_LB.place(), Typemap::marker(true, false)), (MPI_UB.place(), Typemap::marker(false, true))];
    for (place, map) in BASICS.iter().map(|basic| (basic.place, basic.typemap())).chain(markers) {
        let name = RefCell::new(place.name().into());
        place.install(Datatype { map, recipe: None, committed: Cell::new(true), name });
    }
}
