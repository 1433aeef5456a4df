//! Copies of a length known only at run time.

use std::ptr::copy_nonoverlapping;

/// `memcpy`, without the call when the length is short.
///
/// # Safety
/// As for [`copy_nonoverlapping`], except that a zero length allows any pointers.
#[inline(always)]
pub unsafe fn bytes(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: each arm stays within `len` bytes.
    unsafe {
        if len <= 16 {
            if len >= 8 {
                both_ends::<8>(from, to, len);
            } else if len >= 4 {
                both_ends::<4>(from, to, len);
            } else if len > 0 {
                both_ends::<1>(from, to, len);
                *to.add(len / 2) = *from.add(len / 2);
            }
        } else if len <= 32 {
            both_ends::<16>(from, to, len);
        } else if len <= 64 {
            both_ends::<32>(from, to, len);
        } else {
            copy_nonoverlapping(from, to, len);
        }
    }
}

/// Copies the first and the last `N` of `len` bytes, which is all of them up to `2 * N`.
///
/// # Safety
/// As for [`copy_nonoverlapping`], with `len >= N`.
#[inline(always)]
pub unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: by the contract.
    unsafe {
        let (head, tail) = (from.cast::<[u8; N]>().read(), from.add(len - N).cast::<[u8; N]>().read());
        to.cast::<[u8; N]>().write(head);
        to.add(len - N).cast::<[u8; N]>().write(tail);
    }
}

/// A copy to memory that another processor has cached.
///
/// An ordinary store first fetches the line that it overwrites. x86's string copy does not, and is three times as fast.
///
/// # Safety
/// As for [`bytes`].
#[inline(always)]
pub unsafe fn overwrite(from: *const u8, to: *mut u8, len: usize) {
    #[cfg(target_arch = "x86_64")]
    if len >= OVERWRITE_FROM && is_x86_feature_detected!("ermsb") {
        // SAFETY: by the contract. Later stores are ordered after the whole string.
        return unsafe {
            std::arch::asm!("rep movsb", inout("rsi") from => _, inout("rdi") to => _, inout("rcx") len => _, options(nostack, preserves_flags));
        };
    }
    // SAFETY: by the contract.
    unsafe { bytes(from, to, len) }
}

/// Below this, the stores all wait for their lines at once.
pub const OVERWRITE_FROM: usize = 1024;

/// Starts to claim a cache line that will soon be written.
#[inline(always)]
pub fn prefetch_to_write(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}
