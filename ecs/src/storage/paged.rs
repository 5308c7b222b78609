//! A value for some slots, in blocks made on demand.

use std::ops::Range;

use super::Storage;
use super::pages::{Pages, PagesMut, PagesRef};
use crate::storage::bits::{WORD, run_len, words_of};

const ADJACENT: &str = "a run is only longer than a word where those are full and adjacent";

#[inline(always)]
fn whole_words(slots: Range<usize>) -> Range<usize> {
    debug_assert!((slots.start | slots.end).is_multiple_of(WORD), "{ADJACENT}");
    words_of(slots)
}

#[doc(hidden)]
pub struct Paged;

impl Storage for Paged {
    const PAGED: bool = true;
    type Cells<T: 'static> = Pages<T>;
    type Ref<'q, T: 'static> = PagesRef<'q, T>;
    type Mut<'q, T: 'static> = PagesMut<'q, T>;

    #[inline(always)]
    fn put<T: 'static>(cells: &mut Pages<T>, slot: usize, value: T) {
        cells.put(slot, value);
    }

    fn spare<T: 'static>(_: &Pages<T>) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn get<T: 'static>(cells: &Pages<T>, slot: usize) -> Option<&T> {
        cells.as_ref().get(slot)
    }

    fn swap<T: 'static>(cells: &mut Pages<T>, swaps: &[(u32, u32)]) {
        for &(a, b) in swaps {
            let (a, b) = (a as usize, b as usize);
            let (from_a, from_b) = (cells.take(a), cells.take(b));
            if let Some(value) = from_a {
                cells.put(b, value);
            }
            if let Some(value) = from_b {
                cells.put(a, value);
            }
        }
    }

    fn truncate<T: 'static>(cells: &mut Pages<T>, len: usize) {
        cells.truncate(len);
    }

    fn copy<T: Clone + 'static>(to: &mut Pages<T>, from: &Pages<T>) {
        to.copy_with(from, T::clone);
    }

    fn copy_with<T: 'static>(to: &mut Pages<T>, from: &Pages<T>, clone: impl Fn(&T) -> T) {
        to.copy_with(from, clone);
    }

    fn fill<T: 'static>(
        cells: &mut Pages<T>,
        slots: impl Iterator<Item = usize>,
        values: impl Iterator<Item = T>,
    ) {
        slots.zip(values).for_each(|(slot, value)| cells.put(slot, value));
    }

    fn reserve<T: 'static>(_: &mut Pages<T>, _: usize) {}

    fn tidy<T: 'static>(cells: &mut Pages<T>) {
        cells.tidy();
    }

    fn release_empty_blocks<T: 'static>(cells: &mut Pages<T>) {
        cells.release_empty_blocks();
    }

    fn shrink_to_fit<T: 'static>(cells: &mut Pages<T>) {
        cells.shrink_to_fit();
    }

    fn bytes<T: 'static>(cells: &Pages<T>) -> usize {
        cells.bytes()
    }

    #[inline(always)]
    fn as_ref<T: 'static>(cells: &Pages<T>) -> PagesRef<'_, T> {
        cells.as_ref()
    }

    #[inline(always)]
    fn as_mut<T: 'static>(cells: &mut Pages<T>) -> PagesMut<'_, T> {
        cells.as_mut()
    }

    #[inline(always)]
    fn shorten<'s, 'q: 's, T: 'static>(view: Self::Ref<'q, T>) -> Self::Ref<'s, T> {
        view
    }

    #[inline(always)]
    fn reborrow<'s, T: 'static>(view: &'s mut PagesMut<'_, T>) -> PagesMut<'s, T> {
        view.reborrow()
    }

    #[inline(always)]
    fn share<'s, T: 'static>(view: &'s PagesMut<'_, T>) -> PagesRef<'s, T> {
        view.share()
    }

    #[inline(always)]
    fn split<'q, T: 'static>(view: &mut Self::Mut<'q, T>, end: usize) -> Self::Mut<'q, T> {
        view.split(end)
    }

    #[inline(always)]
    fn focus<T: 'static>(view: &mut PagesRef<'_, T>, first: usize) {
        view.focus(first);
    }

    #[inline(always)]
    fn focus_mut<T: 'static>(view: &mut PagesMut<'_, T>, first: usize) {
        view.focus(first);
    }

    #[inline(always)]
    fn slice<'q, T: 'static>(view: Self::Ref<'q, T>, slots: Range<usize>) -> &'q [T] {
        match run_len(&slots) {
            0 => &[],
            1..=WORD => view.slice(slots),
            len => &view.packed(whole_words(slots)).expect(ADJACENT)[..len],
        }
    }

    #[inline(always)]
    fn slice_mut<'q, T: 'static>(view: &mut Self::Mut<'q, T>, slots: Range<usize>) -> &'q mut [T] {
        match run_len(&slots) {
            0 => &mut [],
            1..=WORD => view.slice_mut(slots),
            len => &mut view.packed_mut(whole_words(slots)).expect(ADJACENT)[..len],
        }
    }

    #[inline(always)]
    fn packed<'q, T: 'static>(view: Self::Ref<'q, T>, words: Range<usize>) -> Option<&'q [T]> {
        view.packed(words)
    }

    #[inline(always)]
    fn packed_mut<'q, T: 'static>(
        view: &mut Self::Mut<'q, T>,
        words: Range<usize>,
    ) -> Option<&'q mut [T]> {
        view.packed_mut(words)
    }
}
