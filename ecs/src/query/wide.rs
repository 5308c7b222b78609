//! The loops of an optimised build, each compiled for every vector width and chosen at run time.

use std::convert::identity;
use std::ops::Range;

pub use fearless_simd::Simd as Width;

use super::loops::{ALL_ROWS, fold_run, for_each_within};
use super::source::visitor;
use super::{Gait, Select, Source, Term};
use crate::Archetype;
use crate::runtime::simd::vectorized;
use crate::table::Rows;

#[cfg(not(debug_assertions))]
#[inline(always)]
pub(crate) fn enter(kernel: impl super::Kernel) {
    vectorized!(simd => kernel.run(simd));
}

/// `for_each` inside a kernel, for some slots of the table.
#[inline(always)]
pub(super) fn for_each_in<'w, A: Archetype, T: Term>(
    pace: (impl Width, &Gait),
    view: (&'w Rows, T::View<'w, '_>),
    slots: Range<usize>,
    f: impl FnMut(T::Item<'w, '_>),
) {
    for_each_within::<Select<A, T>, T, _>(pace, view, slots, &mut { f });
}

/// The state is a variable of the loop's own frame, so it can stay in a register.
#[inline(always)]
pub(super) fn fold_all<'w, S: Source, B>(
    gait: &Gait,
    view: &mut S::View<'w, '_>,
    init: B,
    mut f: impl FnMut(B, S::Item<'w, '_>) -> B,
) -> B {
    vectorized!(simd => {
        let mut state = Some(init);
        let mut step = visitor::<S, _>(
            #[inline(always)]
            |item| {
                if let Some(folded) = state.take() {
                    state = Some(f(folded, item));
                }
            },
        );
        S::for_all((simd, gait), view, &mut step);
        state.expect("each step puts it back")
    })
}

#[inline(always)]
pub(super) fn for_all<'w, S: Source>(
    gait: &Gait,
    view: &mut S::View<'w, '_>,
    f: impl FnMut(S::Item<'w, '_>),
) {
    vectorized!(simd => S::for_all((simd, gait), view, &mut { f }));
}

#[inline(always)]
pub(super) fn for_each<'w, S: Source>(
    gait: &Gait,
    view: S::View<'w, '_>,
    slots: Range<usize>,
    f: impl FnMut(S::Item<'w, '_>),
) {
    vectorized!(simd => S::for_each((simd, gait), view, slots, &mut { f }));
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
