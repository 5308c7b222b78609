//! The live rows of one archetype that match some terms.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::loops;
use super::source::QueryKey;
use super::term::{both, word_of};
use super::walk::Walk;
use super::{Gait, Lend, Shape, SharedView, Source, Term};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::storage::FlagBuffers;
use crate::storage::bits::{LINE, WORD, bit, low_bits, ones};
use crate::table::Rows;
use crate::world::{Commit, Lender, State};
use crate::{Archetype, HasArchetype};

/// For a family, `X` has the `Select` of each member.
#[doc(hidden)]
pub struct Select<A, T, X = ()>(PhantomData<fn(A, T) -> X>);

impl<A: Archetype, T: Term> Term for Select<A, T> {
    type Item<'w, 'q> = T::Item<'w, 'q>;
    type Slices<'w, 'q> = T::Slices<'w, 'q>;
    type Shared = Select<A, T::Shared>;
    type View<'w, 'q> = (&'w Rows, T::View<'w, 'q>);
    type Run<'w, 'q> = T::Run<'w, 'q>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL)),
        T::ACCESSES,
    ]);
    // The one filter is then the payload's membership.
    const SHAPE: Shape =
        Shape { packs: T::SHAPE.packs && T::SHAPE.filters == 1, ..T::SHAPE.or(Shape::FILTER) };

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>((rows, terms): &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self> {
        (rows, T::share(terms))
    }

    #[inline(always)]
    fn reborrow<'w, 's>((rows, terms): &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        (rows, T::reborrow(terms))
    }

    #[inline(always)]
    fn split<'w, 'q>((rows, terms): &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        (rows, T::split(terms, end.min(rows.len())))
    }

    #[inline(always)]
    fn item<'w, 'q>((_, terms): &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        T::item(terms, slot)
    }

    #[inline(always)]
    fn summary((rows, terms): &Self::View<'_, '_>, block: usize) -> u64 {
        let words = rows.len().div_ceil(WORD);
        low_bits(words.saturating_sub(block * WORD)) & T::summary(terms, block)
    }

    #[inline(always)]
    fn words<const N: usize>((rows, terms): &Self::View<'_, '_>, first: usize) -> [u64; N] {
        let words = T::words(terms, first);
        if N == 1 { both(words, [rows.live_word(first); N]) } else { words }
    }

    #[inline(always)]
    fn is_full_line((rows, terms): &Self::View<'_, '_>, first: usize) -> bool {
        rows.dead_count() == 0
            && (first + LINE) * WORD <= rows.len()
            && T::words::<LINE>(terms, first).into_iter().fold(u64::MAX, |all, word| all & word)
                == u64::MAX
    }

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        T::slices(&mut view.1, slots)
    }

    #[inline(always)]
    fn run<'w, 'q>(
        (_, terms): &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q> {
        T::run(terms, slots, buffers)
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        T::pop(run)
    }

    #[inline(always)]
    fn is_adjacent((_, terms): &Self::View<'_, '_>, words: Range<usize>) -> bool {
        T::is_adjacent(terms, words)
    }

    #[inline(always)]
    fn packed_len((rows, terms): &Self::View<'_, '_>, words: Range<usize>) -> Option<usize> {
        let (dead, block) = (rows.dead(), words.start / WORD);
        // A dead row keeps its payload until cleanup.
        let is_clean = rows.dead_count() == 0
            || ones(block, dead.summary(block))
                .all(|word| dead.word(word) & word_of::<T>(terms, word) == 0);
        if is_clean { T::packed_len(terms, words) } else { None }
    }

    #[inline(always)]
    fn packed_run<'w, 'q>(
        (_, terms): &mut Self::View<'w, 'q>,
        words: Range<usize>,
        len: usize,
    ) -> Self::Run<'w, 'q> {
        T::packed_run(terms, words, len)
    }
}

impl<A: Archetype, T: Term> Source for Select<A, T> {
    type Of = A;

    #[inline(always)]
    fn end((rows, _): &Self::View<'_, '_>) -> usize {
        rows.len()
    }

    #[inline(always)]
    fn is_unbroken((rows, _): &Self::View<'_, '_>) -> bool {
        (const { T::SHAPE.takes_all_rows() }) && rows.dead_count() == 0
    }

    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize {
        if T::SHAPE.filters <= 1 && slots.start == 0 && slots.end >= view.0.len() {
            let live = view.0.live_count();
            let mut known = (T::SHAPE.filters == 0).then_some(live);
            T::filter_sets(&view.1, &mut |set, is_in| {
                known = view.0.counted_in(set).map(|len| if is_in { len } else { live - len });
            });
            if let Some(len) = known {
                return len;
            }
        }
        let mut walk = Walk::new(slots);
        let mut count = 0;
        while walk.advance::<Self>(view) {
            count += walk.word.mask.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn locate<Of>((rows, terms): &Self::View<'_, '_>, key: impl QueryKey<Of>) -> Option<usize> {
        let slot = key.slot_in::<A>(rows)?;
        (word_of::<T>(terms, slot / WORD) & bit(slot) != 0).then_some(slot)
    }

    #[inline(always)]
    fn note_row((_, terms): &mut Self::View<'_, '_>, slot: usize) {
        T::journals(terms, &mut |journal| journal.iter_mut().for_each(|it| it.note(slot)));
    }

    #[inline(always)]
    fn note_matches(view: &mut Self::View<'_, '_>) {
        // Only grids read journals, so without them there is no need to compile this.
        if const { !cfg!(feature = "spatial") } {
            return;
        }
        loop {
            let mut next = None;
            T::journals(&mut view.1, &mut |journal| next = next.take().or_else(|| journal.take()));
            let Some(journal) = next else { return };
            if const { T::SHAPE.filters == 0 } {
                journal.note_all();
            } else {
                let shared = Self::share(view);
                journal.note_set(
                    view.0.len().div_ceil(WORD),
                    &|block| Self::Shared::summary(&shared, block),
                    &|word| word_of::<Self::Shared>(&shared, word),
                );
            }
        }
    }

    #[inline(always)]
    fn for_each<'w, V: Simd>(
        pace: (V, &Gait),
        view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
    ) {
        loops::for_each::<Self, T, V>(pace, view, slots, f);
    }

    #[inline(always)]
    fn fold<'w, 'q, V: Simd, B>(
        simd: V,
        view: Self::View<'w, 'q>,
        slots: Range<usize>,
        init: B,
        f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
    ) -> B {
        loops::fold::<Self, T, V, B>(simd, view, slots, init, f)
    }
}

impl<W: HasArchetype<A>, C, A: Archetype, T: Lend<W, C>> Lend<W, C> for Select<A, T> {
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        (&lender.table(W::TABLE).rows, T::lend(lender))
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        T::commit(state, commit);
    }
}
