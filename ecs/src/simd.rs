//! Choosing the instruction set for a loop at run time.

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

/// Evaluates `$body` compiled for the widest vectors at hand. Only what is inlined into it gains.
///
/// Unlike `fearless_simd::dispatch!` this leaves out SSE4.2, which would be a fourth copy of every
/// loop in the program.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        match $crate::simd::level() {
            fearless_simd::Level::Avx512(token) => vectorized!(@with token, $simd => $body),
            fearless_simd::Level::Avx2(token) => vectorized!(@with token, $simd => $body),
            level => {
                let token = level.as_sse2().expect("x86-64 has SSE2");
                vectorized!(@with token, $simd => $body)
            }
        }
    };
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
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}

pub(crate) use vectorized;
