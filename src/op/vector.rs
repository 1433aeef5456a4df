//! The one loop behind every predefined reduction, compiled for each width of vector and chosen at run time.

/// Sets `out[i] = left[i] op right[i]` over `len` bytes, at any alignment. `out` may be either input.
pub type Kernel = unsafe fn(out: *mut u8, left: *const u8, right: *const u8, len: usize);

pub trait Binary<T> {
    fn apply(left: T, right: T) -> T;
}

/// The best form of the loop that this processor runs.
#[inline]
pub fn best<T: Copy, O: Binary<T>>() -> Kernel {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512dq") {
        return avx512::<T, O>;
    } else if is_x86_feature_detected!("avx2") {
        return avx2::<T, O>;
    }
    plain::<T, O>
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw,avx512dq")]
unsafe fn avx512<T: Copy, O: Binary<T>>(out: *mut u8, left: *const u8, right: *const u8, len: usize) {
    // SAFETY: the contract is the same.
    unsafe { plain::<T, O>(out, left, right, len) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn avx2<T: Copy, O: Binary<T>>(out: *mut u8, left: *const u8, right: *const u8, len: usize) {
    // SAFETY: the contract is the same.
    unsafe { plain::<T, O>(out, left, right, len) }
}

/// # Safety
/// Each pointer has `len` bytes, and `out` either equals an input or does not overlap it.
#[inline(always)]
pub unsafe fn plain<T: Copy, O: Binary<T>>(out: *mut u8, left: *const u8, right: *const u8, len: usize) {
    let (out, left, right, count) = (out.cast::<T>(), left.cast::<T>(), right.cast::<T>(), len / size_of::<T>());
    // SAFETY: by the contract.
    unsafe {
        let done = match size_of::<T>() {
            1 => blocks::<T, O, 64>(out, left, right, count),
            2 => blocks::<T, O, 32>(out, left, right, count),
            4 => blocks::<T, O, 16>(out, left, right, count),
            8 => blocks::<T, O, 8>(out, left, right, count),
            16 => blocks::<T, O, 4>(out, left, right, count),
            _ => 0,
        };
        blocks::<T, O, 1>(out.add(done), left.add(done), right.add(done), count - done);
    }
}

/// Handles whole blocks of `N` and returns how many elements that was. Reading a block before writing
/// it lets the compiler use vectors although the pointers may be equal.
#[inline(always)]
unsafe fn blocks<T: Copy, O: Binary<T>, const N: usize>(
    out: *mut T,
    left: *const T,
    right: *const T,
    count: usize,
) -> usize {
    for block in 0..count / N {
        // SAFETY: the block is within `count`.
        unsafe {
            let mut results = left.cast::<[T; N]>().add(block).read_unaligned();
            let rights = right.cast::<[T; N]>().add(block).read_unaligned();
            // A debug build would make calls for each step of a `for`.
            let mut lane = 0;
            while lane < N {
                results[lane] = O::apply(results[lane], rights[lane]);
                lane += 1;
            }
            out.cast::<[T; N]>().add(block).write_unaligned(results);
        }
    }
    count / N * N
}
