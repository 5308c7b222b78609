//! The loops over one archetype's matches, written so that LLVM vectorises them.
//!
//! Throughout, `S` is the archetype's `Select`, and `T` its terms.

use std::convert::identity;
use std::mem;
use std::ops::Range;

use fearless_simd::Simd;

use super::gait::Stride;
use super::held_flags::{Aligned, Buffered, MAX_ITEMS, RowFlags, WordFlags};
use super::walk::{Piece, Walk};
use super::{Gait, Source, Term};
use crate::storage::bits::{Ones, WORD, ones};
use crate::storage::{FlagBuffers, FlagBytes, to_bytes};
use crate::table::Rows;

/// From this many matches on, a loop may test each row of a word.
const MOSTLY_FULL: u32 = 48;

/// The places from which a run's loop is called. Each place and each vector width gets its own copy of
/// `Storage::unaliased`, and LLVM inlines a function with one caller whatever its size.
pub(super) const ALL_ROWS: u8 = 0;
const SOME_ROWS: u8 = 1;
const WHOLE_WORD: u8 = 2;

#[inline(always)]
pub(super) fn fold_run<'w, 'q, T: Term, V, const SITE: u8, B>(
    _: V,
    (run, len): (T::Run<'w, 'q>, usize),
    mut folded: B,
    f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
) -> B {
    let each = identity(
        #[inline(always)]
        move |mut run| {
            // A run's slices shrink as it is popped. Counting the same way lets LLVM drop their checks.
            for _ in (0..if SITE == WHOLE_WORD { WORD } else { len }).rev() {
                folded = f(folded, T::pop(&mut run));
            }
            folded
        },
    );
    T::unaliased(run, each)
}

#[inline(always)]
fn visit_run<'w, 'q, T: Term, V, const SITE: u8>(
    simd: V,
    run: (T::Run<'w, 'q>, usize),
    f: &mut impl FnMut(T::Item<'w, 'q>),
) {
    let mut step = identity(
        #[inline(always)]
        |(), item| f(item),
    );
    fold_run::<T, V, SITE, ()>(simd, run, (), &mut step);
}

/// Keeps the loop over a table with dead rows out of the common loop's registers and cache lines.
#[inline(never)]
fn apart<R>(simd: impl Simd, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}

#[inline(always)]
fn visit_each_match<'w, T: Term>(
    mut view: T::View<'w, '_>,
    matches: Ones,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    let word = matches.base / WORD;
    T::focus(&mut view, word * WORD);
    let mut held = WordFlags::<T>::new(&mut view, word);
    for slot in ones(word, matches.mask) {
        held.load_row(slot % WORD);
        {
            let (mut row, flags) = (T::reborrow(held.view), &mut FlagBuffers::new(&mut held.flags));
            f(T::pop(&mut T::run(&mut row, slot..slot + 1, flags)));
        }
        held.store_row();
    }
    held.store_words();
    mem::forget(held);
}

#[inline(always)]
fn test_every_row<'w, T: Term, V: Simd>(
    simd: V,
    mut view: T::View<'w, '_>,
    Ones { base, mask }: Ones,
    buffers: &mut [FlagBytes],
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    if const { !T::SHAPE.may_test_every_row() } {
        unreachable!("its gait never asks for this");
    }
    let run = T::run(&mut view, base..base + WORD, &mut FlagBuffers::default());
    let each = identity(
        #[inline(always)]
        move |mut run| {
            let mut matches = [0; WORD];
            to_bytes(simd, mask, &mut matches);
            let mut row = RowFlags { flags: [[0]; MAX_ITEMS], buffers, nth: 0 };
            #[expect(clippy::needless_range_loop, reason = "with `enumerate` it is not vectorised")]
            for nth in 0..WORD {
                row.nth = nth;
                row.transfer::<true>();
                if matches[nth] != 0 {
                    f(T::row(&mut run, nth, &mut FlagBuffers::new(&mut row.flags)));
                }
                row.transfer::<false>();
            }
            mem::forget(row);
        },
    );
    T::unaliased(run, each);
}

#[inline(always)]
pub(super) fn for_each<
    'w,
    'q,
    S: Source<View<'w, 'q> = (&'w Rows, T::View<'w, 'q>)>,
    T: Term,
    V: Simd,
>(
    (simd, gait): (V, &Gait),
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    let slots = slots.start..slots.end.min(view.0.len());
    if !slots.is_empty() {
        for_each_within::<S, T, V>((simd, gait), view, slots, f);
    }
}

/// `for_each`, for slots of the table, of which there is at least one.
#[inline(always)]
pub(super) fn for_each_within<
    'w,
    'q,
    S: Source<View<'w, 'q> = (&'w Rows, T::View<'w, 'q>)>,
    T: Term,
    V: Simd,
>(
    (simd, gait): (V, &Gait),
    mut view: S::View<'w, 'q>,
    slots: Range<usize>,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    if const { !T::SHAPE.takes_all_rows() || T::SHAPE.is_flagged() } {
        for_each_piece::<S, T, V>((simd, gait), view, slots, f);
    } else if S::is_unbroken(&view) {
        let run = Piece::Run(slots).into_run::<T>(&mut view.1, &mut Default::default());
        visit_run::<T, V, ALL_ROWS>(simd, run, f);
    } else {
        apart(
            simd,
            #[inline(always)]
            move || for_each_piece::<S, T, V>((simd, gait), view, slots, f),
        );
    }
}

#[inline(always)]
fn for_each_piece<
    'w,
    'q,
    S: Source<View<'w, 'q> = (&'w Rows, T::View<'w, 'q>)>,
    T: Term,
    V: Simd,
>(
    (simd, gait): (V, &Gait),
    mut view: S::View<'w, 'q>,
    slots: Range<usize>,
    f: &mut impl for<'s> FnMut(T::Item<'w, 's>),
) {
    let joins = const { !T::SHAPE.paged && !T::SHAPE.is_flagged() };
    let (mut walk, mut buffers) = (Walk::new(slots), Aligned([[0; WORD]; MAX_ITEMS]));
    while let Some(piece) = walk.next_piece::<S>(&view, joins) {
        let word = piece.first_slot() / WORD;
        let mut stride = Stride::UNTIMED;
        if let Piece::Scattered(matches) = piece {
            if const { T::SHAPE.may_test_every_row() }
                && matches.mask.count_ones() >= MOSTLY_FULL
                && T::is_adjacent(&view.1, word..word + 1)
            {
                stride = gait.stride(T::SHAPE.only_raises_flags());
            }
            if !stride.tests_every_row {
                visit_each_match::<T>(T::reborrow(&mut view.1), matches, f);
                gait.end(stride);
                continue;
            }
        }
        let mut held = Buffered::<T, V> { simd, view: &mut view.1, buffers: &mut buffers.0, word };
        let sets = held.transfer::<true>();
        let (terms, buffers) = (T::reborrow(held.view), &mut held.buffers[..sets]);
        match piece {
            Piece::Scattered(matches) => test_every_row::<T, V>(simd, terms, matches, buffers, f),
            Piece::Word(_) if const { T::SHAPE.paged || T::SHAPE.is_flagged() } => {
                let run = piece.into_run::<T>(&mut { terms }, &mut FlagBuffers::new(buffers));
                visit_run::<T, V, WHOLE_WORD>(simd, run, f);
            }
            _ => {
                let run = piece.into_run::<T>(&mut { terms }, &mut FlagBuffers::new(buffers));
                visit_run::<T, V, SOME_ROWS>(simd, run, f);
            }
        }
        // Drop glue is not always inlined, and would then miss the vector instructions.
        held.transfer::<false>();
        mem::forget(held);
        gait.end(stride);
    }
}

#[inline(always)]
pub(super) fn fold<
    'w,
    'q,
    S: Source<View<'w, 'q> = (&'w Rows, T::View<'w, 'q>)>,
    T: Term,
    V: Simd,
    B,
>(
    simd: V,
    mut view: S::View<'w, 'q>,
    slots: Range<usize>,
    init: B,
    f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
) -> B {
    let slots = slots.start..slots.end.min(view.0.len());
    if slots.is_empty() {
        return init;
    }
    if const { !T::SHAPE.takes_all_rows() } {
        fold_pieces::<S, T, V, B>(simd, view, slots, init, f)
    } else if S::is_unbroken(&view) {
        let run = Piece::Run(slots).into_run::<T>(&mut view.1, &mut Default::default());
        fold_run::<T, V, ALL_ROWS, B>(simd, run, init, f)
    } else {
        apart(
            simd,
            #[inline(always)]
            move || fold_pieces::<S, T, V, B>(simd, view, slots, init, f),
        )
    }
}

#[inline(always)]
fn fold_pieces<
    'w,
    'q,
    S: Source<View<'w, 'q> = (&'w Rows, T::View<'w, 'q>)>,
    T: Term,
    V: Simd,
    B,
>(
    simd: V,
    mut view: S::View<'w, 'q>,
    slots: Range<usize>,
    mut folded: B,
    f: &mut impl FnMut(B, T::Item<'w, 'q>) -> B,
) -> B {
    let mut walk = Walk::new(slots);
    while let Some(piece) = walk.next_piece::<S>(&view, !T::SHAPE.paged) {
        let (terms, buffers) = (&mut view.1, &mut Default::default());
        match piece {
            Piece::Scattered(Ones { base, mask }) => {
                let mut terms = T::split(terms, base + WORD);
                T::focus(&mut terms, base + mask.trailing_zeros() as usize);
                for slot in ones(base / WORD, mask) {
                    folded = f(folded, T::item(&mut terms, slot));
                }
            }
            Piece::Word(_) if const { T::SHAPE.paged } => {
                let run = piece.into_run::<T>(terms, buffers);
                folded = fold_run::<T, V, WHOLE_WORD, B>(simd, run, folded, f);
            }
            _ => {
                let run = piece.into_run::<T>(terms, buffers);
                folded = fold_run::<T, V, SOME_ROWS, B>(simd, run, folded, f);
            }
        }
    }
    folded
}
