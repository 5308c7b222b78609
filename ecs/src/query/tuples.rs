//! Terms side by side.

use std::marker::PhantomData;
use std::ops::Range;

use super::term::both;
use super::{Lend, Shape, SharedView, Term};
use crate::names::access::Accesses;
use crate::storage::FlagBuffers;
use crate::storage::bits::SlotSet;
use crate::table::Journal;
use crate::world::{Commit, Layout, Lender, State};

/// The rows that match both, with the item of `T` alone.
#[doc(hidden)]
pub struct Filtered<T, F>(PhantomData<(T, F)>);

/// Evaluates `$body` inside the `unaliased` of each term, whose run is in a variable of its name.
macro_rules! nested {
    ([] $body:expr) => { $body };
    ([$first:ident $($rest:ident)*] $body:expr) => {
        $first::unaliased($first, #[inline(always)] move |$first| nested!([$($rest)*] $body))
    };
}

/// `$name` matches where all of its parts do, and yields what the parts in `[..]` yield.
macro_rules! conjunction {
    ($name:ty, $shared:ty, [$($out:ident $o:tt)*], $($part:ident $i:tt)*) => {
        #[allow(unused_variables, unused_parens, clippy::unused_unit)]
        #[doc(hidden)]
        impl<$($part: Term),*> Term for $name {
            type Item<'w, 'q> = ($($out::Item<'w, 'q>),*);
            type Slices<'w, 'q> = ($($out::Slices<'w, 'q>),*);
            type Shared = $shared;
            type View<'w, 'q> = ($($part::View<'w, 'q>,)*);
            type Run<'w, 'q> = ($($out::Run<'w, 'q>,)*);
            const ACCESSES: &'static Accesses = &Accesses::All(&[$($part::ACCESSES),*]);
            const SHAPE: Shape = Shape {
                packs: (false $(|| $out::SHAPE.packs)*) $(&& $out::SHAPE.packs)*,
                ..Shape::PLAIN$(.or($part::SHAPE))*
            };

            #[inline(always)]
            fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
                ($($part::reborrow(&mut view.$i),)*)
            }

            #[inline(always)]
            fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self> {
                ($($part::share(&view.$i),)*)
            }

            #[inline(always)]
            fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
                ($($part::split(&mut view.$i, end),)*)
            }

            #[inline(always)]
            fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
                ($($out::item(&mut view.$o, slot)),*)
            }

            #[inline(always)]
            fn slices<'w, 'q>(view: &mut Self::View<'w, 'q>, at: Range<usize>) -> Self::Slices<'w, 'q> {
                ($($out::slices(&mut view.$o, at.start..at.end)),*)
            }

            #[inline(always)]
            fn run<'w, 'q>(
                view: &mut Self::View<'w, 'q>,
                slots: Range<usize>,
                buffers: &mut FlagBuffers<'q>,
            ) -> Self::Run<'w, 'q> {
                ($($out::run(&mut view.$o, slots.start..slots.end, buffers),)*)
            }

            #[inline(always)]
            fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
                ($($out::pop(&mut run.$o)),*)
            }

            #[inline(always)]
            fn row<'w, 's>(
                run: &'s mut Self::Run<'w, '_>,
                nth: usize,
                buffers: &mut FlagBuffers<'s>,
            ) -> Self::Item<'w, 's> {
                ($($out::row(&mut run.$o, nth, buffers)),*)
            }

            #[inline(always)]
            fn summary(view: &Self::View<'_, '_>, block: usize) -> u64 {
                u64::MAX $(& if const { $part::SHAPE.filters > 0 } {
                    $part::summary(&view.$i, block)
                } else {
                    u64::MAX
                })*
            }

            #[inline(always)]
            fn words<const N: usize>(view: &Self::View<'_, '_>, first: usize) -> [u64; N] {
                let words = [u64::MAX; N];
                $(let words = if const { $part::SHAPE.filters > 0 } {
                    both(words, $part::words(&view.$i, first))
                } else {
                    words
                };)*
                words
            }

            #[inline(always)]
            #[allow(non_snake_case)]
            fn unaliased<'w, 'q, Out>(
                ($($out,)*): Self::Run<'w, 'q>,
                then: impl FnOnce(Self::Run<'w, 'q>) -> Out,
            ) -> Out {
                nested!([$($out)*] then(($($out,)*)))
            }

            #[inline(always)]
            fn is_adjacent(view: &Self::View<'_, '_>, words: Range<usize>) -> bool {
                true $(&& $out::is_adjacent(&view.$o, words.start..words.end))*
            }

            #[inline(always)]
            fn packed_len(view: &Self::View<'_, '_>, words: Range<usize>) -> Option<usize> {
                // Under one filter they are columns of one payload, and have one length.
                None $(.or(Some($out::packed_len(&view.$o, words.start..words.end)?)))*
            }

            #[inline(always)]
            fn packed_run<'w, 'q>(
                view: &mut Self::View<'w, 'q>,
                words: Range<usize>,
                len: usize,
            ) -> Self::Run<'w, 'q> {
                ($($out::packed_run(&mut view.$o, words.start..words.end, len),)*)
            }

            #[inline(always)]
            fn focus(view: &mut Self::View<'_, '_>, first: usize) {
                $($out::focus(&mut view.$o, first);)*
            }

            #[inline(always)]
            fn journals<'q>(
                view: &mut Self::View<'_, 'q>,
                visit: &mut impl FnMut(&mut Option<&'q mut Journal>),
            ) {
                $($out::journals(&mut view.$o, visit);)*
            }

            #[inline(always)]
            fn filter_sets<'w>(view: &Self::View<'w, '_>, visit: &mut impl FnMut(&'w SlotSet, bool)) {
                $($part::filter_sets(&view.$i, visit);)*
            }

            #[inline(always)]
            fn flag_sets(view: &Self::View<'_, '_>, visit: &mut impl FnMut(&SlotSet)) {
                $($out::flag_sets(&view.$o, visit);)*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<W: Layout, C, $($part: Lend<W, C>),*> Lend<W, C> for $name {
            #[inline(always)]
            fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
                ($($part::lend(lender),)*)
            }

            #[inline(always)]
            fn commit(state: &mut State<W>, commit: &mut Commit) {
                $($part::commit(state, commit);)*
            }
        }
    };
}

/// A tuple of one yields its item bare.
macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        conjunction!(($($part,)*), ($($part::Shared,)*), [$($part $i)*], $($part $i)*);
    };
}

tuple!();
crate::macros::for_tuples!(tuple);
conjunction!(Filtered<T, F>, Filtered<T::Shared, F::Shared>, [T 0], T 0 F 1);
