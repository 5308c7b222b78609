//! The live rows of one archetype that match some terms, and the loops over them.

use std::marker::PhantomData;
use std::ops::Range;
use std::{array, mem};

use fearless_simd::Simd;

use super::source::Locate;
use super::term::{both, stepped, word_of};
use super::walk::{Piece, Walk};
use super::{Lend, Shape, SharedView, Source, Term};
use crate::access::{Access, Accesses, Mode, Part};
use crate::bits::{SlotSet, WORD, bit, low_bits, ones, run_len};
use crate::storage::{FlagBuffer, FlagBuffers};
use crate::table::Rows;
use crate::world::{Commit, Lender, State};
use crate::{Archetype, HasArchetype};

/// The most items of a query, each of which can have a set of flags.
const MAX_ITEMS: usize = 16;

#[doc(hidden)]
pub struct Select<A, T>(PhantomData<fn() -> (A, T)>);

impl<A: Archetype, T: Term> Term for Select<A, T> {
    type Item<'w, 'q> = T::Item<'w, 'q>;
    type Slices<'w, 'q> = T::Slices<'w, 'q>;
    type Shared = Select<A, T::Shared>;
    type View<'w, 'q> = (&'w Rows, T::View<'w, 'q>);
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL)),
        T::ACCESSES,
    ]);
    const SHAPE: Shape = T::SHAPE.or(Shape::FILTER);
    stepped!(run);

    #[inline(always)]
    fn share<'w, 's>((rows, terms): &'s Self::View<'w, '_>) -> SharedView<'w, 's, Self> {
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
        both(array::from_fn(|nth| rows.live_word(first + nth)), T::words(terms, first))
    }

    #[inline(always)]
    fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q> {
        T::slices(&mut view.1, slots)
    }
}

/// Whether any range of slots is one run, so that no set need be read.
#[inline(always)]
fn is_unbroken<T: Term>(rows: &Rows, joins: bool) -> bool {
    joins && !T::SHAPE.filters && rows.dead_count() == 0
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
    buffers: FlagBuffers<'_>,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    let len = run_len(&slots);
    let mut run = T::run(&mut T::reborrow(view), slots, &mut &mut *buffers);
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
    let mut run = T::run(view, slots, &mut Default::default());
    for _ in countdown(len) {
        folded = f(folded, T::pop(&mut run));
    }
    folded
}

/// A closure can only have an attribute where it is an argument.
#[inline(always)]
fn inlined<F: FnMut(&SlotSet)>(closure: F) -> F {
    closure
}

/// A word's flags in their buffers. Dropping it puts them back, so that a panic loses none.
struct Buffered<'a, 'w, 'q, T: Term, V: Simd> {
    simd: V,
    view: &'a mut T::View<'w, 'q>,
    buffers: FlagBuffers<'a>,
    word: usize,
}

impl<T: Term, V: Simd> Buffered<'_, '_, '_, T, V> {
    #[inline(always)]
    fn each(&mut self, act: impl Fn(&mut FlagBuffer, V, &SlotSet, usize)) {
        let (simd, word, mut nth) = (self.simd, self.word, 0);
        T::flag_sets(
            self.view,
            &mut inlined(
                #[inline(always)]
                |set| {
                    act(&mut self.buffers[nth], simd, set, word);
                    nth += 1;
                },
            ),
        );
    }
}

impl<T: Term, V: Simd> Drop for Buffered<'_, '_, '_, T, V> {
    #[inline(always)]
    fn drop(&mut self) {
        self.each(FlagBuffer::store);
    }
}

impl<A: Archetype, T: Term> Source for Select<A, T> {
    type Of = A;

    #[inline(always)]
    fn end((rows, _): &Self::View<'_, '_>) -> usize {
        rows.len()
    }

    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize {
        if !T::SHAPE.filters && slots.start == 0 && slots.end >= view.0.len() {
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
        (word_of::<T>(terms, slot / WORD) & bit(slot) != 0).then_some(slot)
    }

    #[inline(always)]
    fn for_each<'w, V: Simd>(
        simd: V,
        mut view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
    ) {
        let (slots, joins) =
            (slots.start..slots.end.min(view.0.len()), !T::SHAPE.paged && !T::SHAPE.flagged);
        let mut buffers = [FlagBuffer::EMPTY; MAX_ITEMS];
        if slots.is_empty() {
            return;
        }
        if is_unbroken::<T>(view.0, joins) {
            return visit_run::<T>(&mut view.1, slots, &mut buffers, f);
        }
        let mut walk = Walk::new(slots);
        while let Some(piece) = walk.next_piece::<Self>(&view, joins) {
            let word = piece.first_slot() / WORD;
            let mut held =
                Buffered::<T, V> { simd, view: &mut view.1, buffers: &mut buffers, word };
            held.each(FlagBuffer::load);
            match piece {
                Piece::Run(slots) => visit_run::<T>(held.view, slots, held.buffers, f),
                Piece::Word(base) => visit_run::<T>(held.view, base..base + WORD, held.buffers, f),
                Piece::Scattered(slots) => {
                    let mut page = T::reborrow(held.view);
                    T::focus(&mut page, word);
                    for slot in ones(word, slots.mask) {
                        let mut view = T::reborrow(&mut page);
                        f(T::pop(&mut T::run(&mut view, slot..slot + 1, &mut &mut *held.buffers)));
                    }
                }
            }
            // Drop glue is not always inlined, and would then miss the vector instructions.
            held.each(FlagBuffer::store);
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
        let (slots, joins) = (slots.start..slots.end.min(view.0.len()), !T::SHAPE.paged);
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
