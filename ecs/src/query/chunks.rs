//! Cutting a loop into chunks, and running them on whichever threads there are.
//!
//! The cuts and the order of merging follow from the rows alone, so the result does too.

use std::ops::Range;
use std::panic::resume_unwind;

use super::Source;
use super::term::word_of;
use super::walk::Walk;
use crate::runtime::threads::{self, WORTH_A_THREAD};
use crate::runtime::unwind::{Panic, catch};
use crate::storage::bits::{WORD, ones};

/// The most chunks in a loop. A chunk is whole words, since the flags of a word have one writer.
pub(super) const MAX_CHUNKS: usize = 256;

/// Calls `work(view, slots, lane)` for each chunk and merges the results in slot order. Each chunk
/// gets its own of the `MAX_CHUNKS` lanes, also in slot order. `None` means that no row matches.
pub(super) fn run<'w, 'q, S: Source, L: Send, T: Send>(
    mut view: S::View<'w, 'q>,
    lanes: &mut [L],
    work: &(impl Fn(S::View<'w, 'q>, Range<usize>, &mut L) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> Option<T>
where
    S::View<'w, 'q>: Send,
{
    let slots = matching_span::<S>(&view)?;
    let size = slots.len().div_ceil(MAX_CHUNKS).next_multiple_of(WORD);
    let (first_lane, lanes) = lanes[..slots.len().div_ceil(size)].split_first_mut()?;
    let (head, tail) = (slots.start..slots.start + size, slots.start + size..slots.end);

    // A panic ends its own chunk alone, since on threads it could not stop the other chunks.
    let work = &|view, slots, lane: &mut L| catch(|| work(view, slots, lane));
    let merge = &|front: Result<T, Panic>, back: Result<T, Panic>| {
        let (front, back) = (front?, back?);
        catch(|| merge(front, back))
    };

    // The first chunk runs here, and its time tells whether the rest is worth any threads.
    let (head_view, head_rows) = (S::split(&mut view, head.end), S::count(&view, head.clone()));
    let (mut all, time) = threads::timed(|| work(head_view, head, first_lane));
    if !lanes.is_empty() {
        let worthwhile =
            |rows: usize| time.mul_f64(rows as f64 / head_rows as f64) > 2 * WORTH_A_THREAD;
        let parallel = worthwhile(tail.len()) && worthwhile(S::count(&view, tail.clone()));
        let tree = Tree { size, parallel: parallel && threads::available(), work, merge };
        all = merge(all, tree.run::<S, L, _>(view, tail.start, lanes));
    }
    Some(all.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// From the first word with a match to the last. A summary alone would not do: how much it rules
/// out depends on a column's history, which a file does not keep.
fn matching_span<S: Source>(view: &S::View<'_, '_>) -> Option<Range<usize>> {
    let words = S::end(view).div_ceil(WORD);
    let mut walk = Walk::new(0..words * WORD);
    walk.advance::<S>(view).then_some(())?;
    let last_word = (0..words.div_ceil(WORD)).rev().find_map(|block| {
        ones(block, S::summary(view, block)).rfind(|&word| word_of::<S>(view, word) != 0)
    })?;
    Some(walk.word.base..(last_word + 1) * WORD)
}

struct Tree<'a, F, M> {
    size: usize,
    parallel: bool,
    work: &'a F,
    merge: &'a M,
}

impl<F: Sync, M: Sync> Tree<'_, F, M> {
    fn run<'w, 'q, S: Source, L: Send, T: Send>(
        &self,
        mut view: S::View<'w, 'q>,
        start: usize,
        lanes: &mut [L],
    ) -> T
    where
        S::View<'w, 'q>: Send,
        F: Fn(S::View<'w, 'q>, Range<usize>, &mut L) -> T,
        M: Fn(T, T) -> T,
    {
        if let [lane] = lanes {
            return (self.work)(view, start..start + self.size, lane);
        }
        let (front_lanes, back_lanes) = lanes.split_at_mut(lanes.len() / 2);
        let middle = start + front_lanes.len() * self.size;
        let front_view = S::split(&mut view, middle);
        let front = move || self.run::<S, L, T>(front_view, start, front_lanes);
        let back = move || self.run::<S, L, T>(view, middle, back_lanes);
        let (front, back) = threads::join_if(self.parallel, front, back);
        (self.merge)(front, back)
    }
}
