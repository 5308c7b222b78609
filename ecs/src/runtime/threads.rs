//! The only place that knows whether there are threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Work goes to threads only if threads should save about this much: several times the cost of waking a
/// thread. No result depends on the choice, so it may read a clock.
pub(crate) const WORTH_A_THREAD: Duration = Duration::from_micros(50);

#[cfg(all(feature = "parallel", not(feature = "tracing")))]
pub(crate) use rayon_core::join;

/// Both halves stay in the caller's span and with its subscriber, on whichever thread they run.
#[cfg(all(feature = "parallel", feature = "tracing"))]
pub(crate) fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    use tracing::dispatcher::{get_default, with_default};

    let (span, subscriber) = (tracing::Span::current(), get_default(Clone::clone));
    rayon_core::join(
        || with_default(&subscriber, || span.in_scope(a)),
        || with_default(&subscriber, || span.in_scope(b)),
    )
}

#[cfg(not(feature = "parallel"))]
pub(crate) fn join<A, B>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    (a(), b())
}

/// The first call outside a pool starts rayon's global one, so ask only when there is work for it.
pub(crate) fn available() -> bool {
    #[cfg(feature = "parallel")]
    return rayon_core::current_num_threads() > 1;
    #[cfg(not(feature = "parallel"))]
    false
}

/// The time, if it is wanted and there is a clock: on bare WebAssembly, reading one panics.
#[inline]
pub(crate) fn now_if(is_wanted: bool) -> Option<Instant> {
    let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
    (has_clock && is_wanted).then(Instant::now)
}

/// Without threads nothing needs the time.
#[inline]
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = now_if(cfg!(feature = "parallel"));
    (work(), start.map_or(Duration::ZERO, |start| start.elapsed()))
}

#[inline]
pub(crate) fn join_if<A: Send, B: Send>(
    is_parallel: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_parallel { join(a, b) } else { (a(), b()) }
}

/// Calls `work` with each piece of `size` values, and the place of its first, counted from `first`.
pub(crate) fn for_pieces<T: Send>(
    is_parallel: bool,
    (values, first): (&mut [T], usize),
    size: usize,
    work: &(impl Fn(&mut [T], usize) + Sync),
) {
    if values.len() > size {
        let (front, back) = values.split_at_mut(values.len().div_ceil(size) / 2 * size);
        let middle = first + front.len();
        join_if(
            is_parallel,
            || for_pieces(is_parallel, (front, first), size, work),
            || for_pieces(is_parallel, (back, middle), size, work),
        );
    } else if !values.is_empty() {
        work(values, first);
    }
}

/// Does the first of `count` like pieces here, a few at a time, until their time shows that the rest is
/// worth threads. Returns how many are done.
pub(crate) fn start_alone(count: usize, mut work: impl FnMut(Range<usize>)) -> usize {
    let Some(start) = now_if(cfg!(feature = "parallel") && count > 2) else {
        work(0..count);
        return count;
    };
    let mut done = 0;
    loop {
        let end = count.min(done + done.clamp(1, 8));
        work(done..end);
        done = end;
        let rest = (count - done) as f64 / done as f64;
        if done == count || start.elapsed().mul_f64(rest) > 2 * WORTH_A_THREAD {
            return done;
        }
    }
}

/// Like `for_pieces`, on threads if the pieces turn out to be worth them.
pub(crate) fn share_pieces<T: Send>(
    values: &mut [T],
    size: usize,
    work: &(impl Fn(&mut [T], usize) + Sync),
) {
    let len = values.len();
    let place = |piece: usize| len.min(piece * size);
    let done = place(start_alone(len.div_ceil(size), |Range { start, end }| {
        for_pieces(false, (&mut values[place(start)..place(end)], place(start)), size, work);
    }));
    for_pieces(done < len && available(), (&mut values[done..], done), size, work);
}

/// Scratch space that workers take turns with.
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Pool<T> {
    #[inline(always)]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut scratch = spare.unwrap_or_default();
        let result = work(&mut scratch);
        idle().push(scratch);
        result
    }
}
