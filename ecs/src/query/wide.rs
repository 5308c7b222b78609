//! The loops of an optimised build, each compiled for every vector width and chosen at run time.

use std::convert::identity;
use std::ops::Range;

use super::Source;
use super::loops::{ALL_ROWS, fold_run};
use crate::runtime::simd::vectorized;

#[inline(always)]
pub(super) fn for_all<'w, S: Source>(view: &mut S::View<'w, '_>, f: impl FnMut(S::Item<'w, '_>)) {
    vectorized!(simd => S::for_all(simd, view, &mut { f }));
}

#[inline(always)]
pub(super) fn for_each<'w, S: Source>(
    view: S::View<'w, '_>,
    slots: Range<usize>,
    f: impl FnMut(S::Item<'w, '_>),
) {
    vectorized!(simd => S::for_each(simd, view, slots, &mut { f }));
}

/// For items that may outlive the call of `f`, so that their flags cannot be buffered.
#[inline(always)]
pub(super) fn for_each_shared<'w, 'q, S: Source>(
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    mut f: impl FnMut(S::Item<'w, 'q>),
) {
    let step = identity(
        #[inline(always)]
        move |(), item| f(item),
    );
    fold::<S, ()>(view, slots, (), step);
}

#[inline(always)]
pub(super) fn fold<'w, 'q, S: Source, B>(
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    init: B,
    f: impl FnMut(B, S::Item<'w, 'q>) -> B,
) -> B {
    vectorized!(simd => S::fold(simd, view, slots, init, &mut { f }))
}

/// Folds the rows of a run, and then the matches in `slots`.
#[inline(always)]
pub(super) fn fold_after_run<'w, 'q, S: Source, B>(
    run: (S::Run<'w, 'q>, usize),
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    init: B,
    mut f: impl FnMut(B, S::Item<'w, 'q>) -> B,
) -> B {
    vectorized!(simd => {
        let folded = fold_run::<S, _, ALL_ROWS, B>(simd, run, init, &mut f);
        S::fold(simd, view, slots, folded, &mut f)
    })
}
