//! The standard's portable representation: big-endian, with fixed sizes and no padding.
//!
//! Three C types are narrower there than here: `long`, `unsigned long` and `wchar_t`. A value that does
//! not fit is an error, since its low bytes alone would read back as a different number.

mod x87;

use crate::buffer::Buffer;
use crate::consts::{MPI_LONG, MPI_LONG_INT, MPI_UNSIGNED_LONG, MPI_WCHAR};
use crate::datatype::{Basic, Number, Scalar, Signature};
use crate::error::Result;
use crate::sys::scratch::Scratch;

pub const NAME: &[u8] = b"external32";

/// A number as it is in memory, and as it is in external32.
#[derive(Clone, Copy, PartialEq)]
struct Field(Scalar, Scalar);

/// A named type is so many of one field, and perhaps one of another.
fn fields(basic: &Basic) -> (Field, usize, Option<Field>) {
    let is = |address| basic.place.address() == address;
    let first = |scalar| match scalar {
        Scalar::I64 if is(MPI_LONG.address()) || is(MPI_LONG_INT.address()) => Field(scalar, Scalar::I32),
        Scalar::U64 if is(MPI_UNSIGNED_LONG.address()) => Field(scalar, Scalar::U32),
        Scalar::U32 if is(MPI_WCHAR.address()) => Field(scalar, Scalar::U16),
        Scalar::LongDouble if x87::IS_LONG_DOUBLE => Field(scalar, Scalar::F128),
        _ => Field(scalar, scalar),
    };
    match basic.number {
        Number::Real(scalar) => (first(scalar), 1, None),
        Number::Complex(scalar) => (first(scalar), 2, None),
        Number::ComplexPair(scalar) => (first(scalar), 4, None),
        Number::Pair(value, index) => (first(value), 1, Some(Field(index, index))),
    }
}

pub fn size_of(basic: &Basic) -> usize {
    let (field, count, last) = fields(basic);
    count * field.1.size() + last.map_or(0, |field| field.1.size())
}

/// The external size of `bytes` of packed data.
pub fn size(signature: &Signature, bytes: usize) -> Result<usize> {
    let size = signature.total(bytes, &|basic| Ok(size_of(basic)))?;
    ensure!(size <= isize::MAX as usize, MPI_ERR_VALUE_TOO_LARGE, "the size in external32 would not fit in 63 bits");
    Ok(size)
}

/// Fills `external`, which is contiguous, from `data`.
pub fn encode(signature: &Signature, data: &Buffer, external: &Buffer) -> Result<()> {
    let packed = data.contiguous().is_none().then(|| data.to_scratch());
    let native = packed.as_ref().map_or_else(|| data.clone(), Buffer::over);
    let fits = Converter::<true>::run(signature, &native, external);
    ensure!(fits, MPI_ERR_CONVERSION, "external32 has 32 bits for a long and 16 for a wchar_t, and a value needs more");
    Ok(())
}

/// Fills the first `len` packed bytes of `data` from `external`, which is contiguous.
pub fn decode(signature: &Signature, external: &Buffer, data: &Buffer, len: usize) {
    if data.contiguous().is_some() {
        Converter::<false>::run(signature, &data.slice(0..len), external);
    } else {
        let packed = Scratch::new(len);
        Converter::<false>::run(signature, &Buffer::over(&packed), external);
        data.copy_from(&Buffer::over(&packed));
    }
}

struct Converter<const ENCODING: bool> {
    native: *mut u8,
    external: *mut u8,
    /// What is left of the external bytes.
    room: usize,
    fits: bool,
}

impl<const ENCODING: bool> Converter<ENCODING> {
    /// Converts all of `native`, and says whether every value fitted.
    fn run(signature: &Signature, native: &Buffer, external: &Buffer) -> bool {
        let start = |buffer: &Buffer| buffer.contiguous().expect("only contiguous bytes are converted");
        let mut converter = Self { native: start(native), external: start(external), room: external.len(), fits: true };
        signature.stretches(native.len(), &mut |basic, count| match fields(basic) {
            (field, each, None) => converter.convert(field, count * each),
            (value, _, Some(index)) if value == index => converter.convert(value, count * 2),
            (value, _, Some(index)) => (0..count).for_each(|_| {
                converter.convert(value, 1);
                converter.convert(index, 1);
            }),
        });
        converter.fits
    }

    fn convert(&mut self, field: Field, count: usize) {
        macro_rules! narrowed {
            ($wide:ty, $narrow:ty) => {
                self.each(
                    count,
                    |native| <$narrow>::try_from(<$wide>::from_ne_bytes(native)).ok().map(<$narrow>::to_be_bytes),
                    |external| <$wide>::from(<$narrow>::from_be_bytes(external)).to_ne_bytes(),
                )
            };
        }
        match field {
            Field(Scalar::I64, Scalar::I32) => narrowed!(i64, i32),
            Field(Scalar::U64, Scalar::U32) => narrowed!(u64, u32),
            Field(Scalar::U32, Scalar::U16) => narrowed!(u32, u16),
            Field(Scalar::LongDouble, Scalar::F128) => self.each(
                count,
                |native| Some(x87::to_binary128(u128::from_ne_bytes(native)).to_be_bytes()),
                |external| x87::from_binary128(u128::from_be_bytes(external)).to_ne_bytes(),
            ),
            Field(same, _) => match same.size() {
                1 => narrowed!(u8, u8),
                2 => narrowed!(u16, u16),
                4 => narrowed!(u32, u32),
                8 => narrowed!(u64, u64),
                _ => narrowed!(u128, u128),
            },
        }
    }

    #[inline(always)]
    fn each<const N: usize, const E: usize>(
        &mut self,
        count: usize,
        encode: impl Fn([u8; N]) -> Option<[u8; E]>,
        decode: impl Fn([u8; E]) -> [u8; N],
    ) {
        self.room = self.room.checked_sub(count * E).expect("the external bytes were measured");
        let (native, external) = (self.native.cast::<[u8; N]>(), self.external.cast::<[u8; E]>());
        let mut fits = true;
        for index in 0..count {
            // SAFETY: the signature was walked over the native bytes, and `room` counts the external ones.
            unsafe {
                if ENCODING {
                    let value = encode(native.add(index).read());
                    fits &= value.is_some();
                    external.add(index).write(value.unwrap_or([0; E]));
                } else {
                    native.add(index).write(decode(external.add(index).read()));
                }
            }
        }
        self.fits &= fits;
        (self.native, self.external) = (native.wrapping_add(count).cast(), external.wrapping_add(count).cast());
    }
}
