//! Packs a vector's worth of short runs at a time, where the processor can.

/// Packs as many of the `count` runs as suits it, and returns how many that was.
///
/// # Safety
/// The runs of `len` bytes are `stride` apart from `memory`, and `packed` has room for them. The gaps are not read.
#[inline(always)]
pub unsafe fn pack(_memory: *const u8, _packed: *mut u8, _len: usize, _stride: isize, _count: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    if _count >= 64 && matches!(_len, 4 | 8) && _stride % _len as isize == 0 && is_x86_feature_detected!("avx512f") {
        let (memory, packed, words) = (_memory.cast(), _packed.cast(), _len / 4);
        // SAFETY: by the contract.
        return unsafe {
            match _stride / _len as isize {
                2 => avx512::<2>(memory, packed, words, _count),
                3 => avx512::<3>(memory, packed, words, _count),
                4 => avx512::<4>(memory, packed, words, _count),
                _ => 0,
            }
        };
    }
    0
}

/// Every `EVERY`th run of `words` is wanted, so each packed vector comes from that many in memory.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
unsafe fn avx512<const EVERY: usize>(memory: *const i32, packed: *mut i32, words: usize, count: usize) -> usize {
    use std::arch::x86_64::*;

    let (mut order, mut read, mut filled) = ([0; 16], [0; EVERY], [0; EVERY]);
    for (lane, place) in order.iter_mut().enumerate() {
        let source = (lane & !(words - 1)) * EVERY + (lane & (words - 1));
        *place = source as i32;
        read[source / 16] |= 1 << (source % 16);
        filled[source / 16] |= 1 << lane;
    }
    let vectors = count * words / 16;
    // SAFETY: the masks cover only the runs.
    unsafe {
        let order = _mm512_loadu_epi32(order.as_ptr());
        for vector in 0..vectors {
            let mut result = _mm512_setzero_si512();
            for part in 0..EVERY {
                let source = _mm512_maskz_loadu_epi32(read[part], memory.wrapping_add(16 * (EVERY * vector + part)));
                result = _mm512_mask_permutexvar_epi32(result, filled[part], order, source);
            }
            _mm512_storeu_epi32(packed.add(16 * vector), result);
        }
    }
    vectors * 16 / words
}
