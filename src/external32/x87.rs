//! The 80-bit floating-point format. It has binary128's exponent, then an explicit leading bit and 63 of fraction.

pub const IS_LONG_DOUBLE: bool = cfg!(target_arch = "x86_64");

const FRACTION: u128 = (1 << 63) - 1;
/// How many more bits of fraction binary128 has.
const EXTRA: u32 = 49;
const TOP_EXPONENT: u128 = 0x7fff;

pub fn to_binary128(bits: u128) -> u128 {
    (bits >> 64 & 0xffff) << 112 | (bits & FRACTION) << EXTRA
}

/// Rounds to the nearest, and ties to even.
pub fn from_binary128(bits: u128) -> u128 {
    let (sign, magnitude) = (bits >> 127, bits & u128::MAX >> 1);
    let rounded = if magnitude > TOP_EXPONENT << 112 {
        // A NaN stays one even if its payload is all in the bits that go.
        magnitude >> EXTRA | 1 << 62
    } else {
        // A carry out of the fraction raises the exponent, as it should.
        (magnitude + (1 << (EXTRA - 1)) - 1 + (magnitude >> EXTRA & 1)) >> EXTRA
    };
    let exponent = rounded >> 63;
    sign << 79 | exponent << 64 | u128::from(exponent != 0) << 63 | rounded & FRACTION
}
