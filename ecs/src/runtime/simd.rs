//! Steering how a loop is compiled, and choosing its instruction set at run time.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Level;

static STEPS_DOWN: AtomicU8 = AtomicU8::new(0);

/// For tests of equal results at every width: 0 allows all, 1 at most AVX2, 2 only the baseline.
#[doc(hidden)]
pub fn narrow_simd(steps_down: u8) {
    STEPS_DOWN.store(steps_down, Relaxed);
}

#[inline]
pub(crate) fn level() -> Level {
    let best = Level::new();
    match STEPS_DOWN.load(Relaxed) {
        0 => best,
        #[cfg(target_arch = "x86_64")]
        1 => best.as_avx2().map_or(best, Level::Avx2),
        _ => Level::baseline(),
    }
}

/// Evaluates `$body` compiled for wide vectors. Only what is inlined into it gains.
///
/// On x86-64 that means AVX2, beside one copy for the baseline. It is not AVX-512, because columns
/// are not aligned to cache lines and every access of that width would straddle two.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {{
        let level = $crate::runtime::simd::level();
        match (level.as_avx2(), level.as_sse2()) {
            (Some(token), _) => vectorized!(@with token, $simd => $body),
            (_, Some(token)) => vectorized!(@with token, $simd => $body),
            _ => unreachable!("x86-64 has SSE2"),
        }
    }};
    (@with $token:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize($token, #[inline(always)] move || {
            let $simd = $token;
            $body
        })
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::runtime::simd::level(), $simd => $body)
    };
}

pub(crate) use vectorized;

/// Tells LLVM to keep the branch that calls this, and to lay it out of the way.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

/// With fewer entities, all that concerns them stays in a core's own caches.
pub(crate) const WORTH_PREFETCHING: usize = 1 << 15;

/// Starts to load the cache line in which a value begins. Unlike a read, it holds nothing back.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    prefetch_address(std::ptr::from_ref(value).addr());
}

/// Starts to load every cache line of a value.
#[allow(dead_code, reason = "only some features need it")]
#[inline(always)]
pub(crate) fn prefetch_whole<T>(value: &T) {
    let first = std::ptr::from_ref(value).addr();
    (0..size_of::<T>()).step_by(64).for_each(|offset| prefetch_address(first + offset));
    if align_of::<T>() < 64 {
        prefetch_address(first + size_of::<T>() - 1);
    }
}

/// Any address will do.
#[inline(always)]
pub(crate) fn prefetch_address(address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        if let Some(sse2) = Level::baseline().as_sse2() {
            hint(sse2, std::ptr::without_provenance(address));
        }
    }
    _ = address;
}
