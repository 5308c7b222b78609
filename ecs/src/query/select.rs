//! The live rows of one archetype that match some terms, and the loops over them.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;

use fearless_simd::Simd;

use super::key::Locate;
use super::walk::{Piece, Walk};
use super::{Commit, Fetch, Lend, Lending, Peek, Share, Slice, Source, Term};
use crate::access::{Access, Accesses, Mode, Part};
use crate::bits::{LINE, WORD, bit, low_bits, ones, run_len};
use crate::table::Rows;
use crate::world::State;
use crate::{Archetype, HasArchetype};

#[doc(hidden)]
pub struct Select<A, T>(PhantomData<fn() -> (A, T)>);

impl<A: Archetype, T: Fetch> Fetch for Select<A, T> {
    type View<'w, 'q> = (&'w Rows, T::View<'w, 'q>);
    type Item<'w, 'q> = T::Item<'w, 'q>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL)),
        T::ACCESSES,
    ]);
    const FILTERS: bool = true;
    const PAGED: bool = T::PAGED;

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
    fn narrow((_, terms): &Self::View<'_, '_>, first_word: usize, words: &mut [u64; LINE]) {
        T::narrow(terms, first_word, words);
    }

    #[inline(always)]
    fn word((rows, terms): &Self::View<'_, '_>, word: usize) -> u64 {
        rows.live_word(word) & T::word(terms, word)
    }
}

impl<A: Archetype, T: Slice> Slice for Select<A, T> {
    type Slices<'w, 'q> = T::Slices<'w, 'q>;

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        T::slices(&mut view.1, slots)
    }
}

/// Whether any range of slots is one run, so that no set need be read.
#[inline(always)]
fn is_unbroken<T: Fetch>(rows: &Rows, joins: bool) -> bool {
    joins && !T::FILTERS && rows.dead_count() == 0
}

/// A run's slices shrink as it is popped. Counting the same way lets LLVM drop their checks.
#[inline(always)]
fn countdown(len: usize) -> impl Iterator {
    (0..len).rev()
}

#[inline(always)]
fn visit_run<'w, T: Term>(
    view: &mut T::View<'w, '_>,
    slots: Range<usize>,
    buffers: &mut T::Buffers,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    let len = run_len(&slots);
    let mut run = T::run(&mut T::reborrow(view), slots, Some(buffers));
    for _ in countdown(len) {
        f(T::pop(&mut run));
    }
}

#[inline(always)]
fn fold_run<'w, 'q, T: Term, B>(
    view: &mut T::View<'w, 'q>,
    slots: Range<usize>,
    mut folded: B,
    f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
) -> B {
    let len = run_len(&slots);
    let mut run = T::run(view, slots, None);
    for _ in countdown(len) {
        folded = f(folded, T::pop(&mut run));
    }
    folded
}

/// A word's flags in their buffers. Dropping it puts them back, so that a panic loses none.
struct Buffered<'a, 'w, 'q, T: Term, V: Simd> {
    simd: V,
    view: &'a mut T::View<'w, 'q>,
    buffers: &'a mut T::Buffers,
    word: usize,
}

impl<T: Term, V: Simd> Drop for Buffered<'_, '_, '_, T, V> {
    #[inline(always)]
    fn drop(&mut self) {
        T::store(self.simd, self.view, self.word, self.buffers);
    }
}

impl<A: Archetype, T: Term> Source for Select<A, T> {
    type Of = A;

    #[inline(always)]
    fn end((rows, _): &Self::View<'_, '_>) -> usize {
        rows.len()
    }

    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize {
        if !T::FILTERS && slots.start == 0 && slots.end >= view.0.len() {
            return view.0.live_count();
        }
        let mut walk = Walk::new(slots);
        let mut count = 0;
        while walk.advance::<Self>(view) {
            count += walk.word.mask.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn locate((rows, terms): &Self::View<'_, '_>, key: impl Locate) -> Option<usize> {
        let slot = key.slot_in::<A>(rows)?;
        (T::word(terms, slot / WORD) & bit(slot) != 0).then_some(slot)
    }

    #[inline(always)]
    fn for_each<'w, V: Simd>(
        simd: V,
        mut view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
    ) {
        let (slots, joins) = (slots.start..slots.end.min(view.0.len()), !T::PAGED && !T::BUFFERED);
        let mut buffers = T::buffers();
        if slots.is_empty() {
            return;
        }
        if is_unbroken::<T>(view.0, joins) {
            return visit_run::<T>(&mut view.1, slots, &mut buffers, f);
        }
        let mut walk = Walk::new(slots);
        while let Some(piece) = walk.next_piece::<Self>(&view, joins) {
            let word = piece.first_slot() / WORD;
            T::load(simd, &view.1, word, &mut buffers);
            let held = Buffered::<T, V> { simd, view: &mut view.1, buffers: &mut buffers, word };
            match piece {
                Piece::Run(slots) => visit_run::<T>(held.view, slots, held.buffers, f),
                Piece::Word(base) => visit_run::<T>(held.view, base..base + WORD, held.buffers, f),
                Piece::Scattered(slots) => {
                    let mut page = T::reborrow(held.view);
                    T::focus(&mut page, word);
                    for slot in ones(word, slots.mask) {
                        let mut view = T::reborrow(&mut page);
                        f(T::pop(&mut T::run(&mut view, slot..slot + 1, Some(held.buffers))));
                    }
                }
            }
            // Drop glue is not always inlined, and would then miss the vector instructions.
            T::store(simd, held.view, word, held.buffers);
            mem::forget(held);
        }
    }

    #[inline(always)]
    fn fold<'w, 'q, B>(
        mut view: Self::View<'w, 'q>,
        slots: Range<usize>,
        mut folded: B,
        f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
    ) -> B {
        let (slots, joins) = (slots.start..slots.end.min(view.0.len()), !T::PAGED);
        if slots.is_empty() {
            return folded;
        }
        if is_unbroken::<T>(view.0, joins) {
            return fold_run::<T, B>(&mut view.1, slots, folded, f);
        }
        let mut walk = Walk::new(slots);
        while let Some(piece) = walk.next_piece::<Self>(&view, joins) {
            match piece {
                Piece::Run(slots) => folded = fold_run::<T, B>(&mut view.1, slots, folded, f),
                Piece::Word(base) => {
                    folded = fold_run::<T, B>(&mut view.1, base..base + WORD, folded, f);
                }
                Piece::Scattered(slots) => {
                    let word = slots.base / WORD;
                    let mut page = T::split(&mut view.1, view.0.len().min(slots.base + WORD));
                    T::focus(&mut page, word);
                    for slot in ones(word, slots.mask) {
                        folded = f(folded, T::item(&mut page, slot));
                    }
                }
            }
        }
        folded
    }
}

impl<A: Archetype, T: Share> Share for Select<A, T> {
    type Shared = Select<A, T::Shared>;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> <Self::Shared as Fetch>::View<'w, 's> {
        (view.0, T::share(&view.1))
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: Peek<W>> Peek<W> for Select<A, T> {
    #[inline(always)]
    fn peek(state: &State<W>) -> Self::View<'_, '_> {
        (state.rows::<A>(), T::peek(state))
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: Lend<W>> Lend<W> for Select<A, T> {
    #[inline(always)]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        (&lending.tables[W::TABLE], T::lend(loans, lending))
    }

    #[inline(always)]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        T::commit(state, commit);
    }
}
