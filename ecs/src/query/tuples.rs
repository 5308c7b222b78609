//! Terms side by side.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::{Commit, Fetch, Lend, Lending, Peek, Share, Slice, Term};
use crate::access::Accesses;
use crate::bits::LINE;
use crate::world::{Layout, State};

/// The rows that match both, with the item of `T` alone.
#[doc(hidden)]
pub struct Filtered<T, F>(PhantomData<(T, F)>);

/// `$name` matches where all of its parts do, and yields what the parts in `[..]` yield.
macro_rules! conjunction {
    ($name:ty, $shared:ty, [$($out:ident $o:tt)*], $($part:ident $i:tt)*) => {
        #[allow(unused_variables, unused_parens, clippy::unused_unit)]
        const _: () = {
            impl<$($part: Fetch),*> Fetch for $name {
                type View<'w, 'q> = ($($part::View<'w, 'q>,)*);
                type Item<'w, 'q> = ($($out::Item<'w, 'q>),*);
                const ACCESSES: &'static Accesses = &Accesses::All(&[$($part::ACCESSES),*]);
                const FILTERS: bool = false $(|| $part::FILTERS)*;
                const PAGED: bool = false $(|| $part::PAGED)*;

                #[inline(always)]
                fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
                    ($($part::reborrow(&mut view.$i),)*)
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
                fn focus(view: &mut Self::View<'_, '_>, word: usize) {
                    $($out::focus(&mut view.$o, word);)*
                }

                #[inline(always)]
                fn summary(view: &Self::View<'_, '_>, block: usize) -> u64 {
                    u64::MAX $(& $part::summary(&view.$i, block))*
                }

                #[inline(always)]
                fn narrow(view: &Self::View<'_, '_>, first_word: usize, words: &mut [u64; LINE]) {
                    $($part::narrow(&view.$i, first_word, words);)*
                }

                #[inline(always)]
                fn word(view: &Self::View<'_, '_>, word: usize) -> u64 {
                    u64::MAX $(& $part::word(&view.$i, word))*
                }
            }

            impl<$($part: Slice),*> Slice for $name {
                type Slices<'w, 'q> = ($($out::Slices<'w, 'q>),*);

                #[inline(always)]
                fn slices<'w, 'q>(
                    view: &mut Self::View<'w, 'q>,
                    slots: Range<usize>,
                ) -> Self::Slices<'w, 'q> {
                    ($($out::slices(&mut view.$o, slots.start..slots.end)),*)
                }
            }

            impl<$($part: Term),*> Term for $name {
                type Run<'w, 'q> = ($($out::Run<'w, 'q>,)*);
                type Buffers = ($($out::Buffers,)*);
                const BUFFERED: bool = false $(|| $out::BUFFERED)*;

                #[inline(always)]
                fn buffers() -> Self::Buffers {
                    ($($out::buffers(),)*)
                }

                #[inline(always)]
                fn run<'w, 'q>(
                    view: &mut Self::View<'w, 'q>,
                    slots: Range<usize>,
                    buffers: Option<&'q mut Self::Buffers>,
                ) -> Self::Run<'w, 'q> {
                    let Range { start, end } = slots;
                    match buffers {
                        Some(b) => ($($out::run(&mut view.$o, start..end, Some(&mut b.$o)),)*),
                        None => ($($out::run(&mut view.$o, start..end, None),)*),
                    }
                }

                #[inline(always)]
                fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
                    ($($out::pop(&mut run.$o)),*)
                }

                #[inline(always)]
                fn load<V: Simd>(v: V, view: &Self::View<'_, '_>, w: usize, b: &mut Self::Buffers) {
                    $($out::load(v, &view.$o, w, &mut b.$o);)*
                }

                #[inline(always)]
                fn store<V: Simd>(v: V, view: &Self::View<'_, '_>, w: usize, b: &Self::Buffers) {
                    $($out::store(v, &view.$o, w, &b.$o);)*
                }
            }

            impl<$($part: Share),*> Share for $name {
                type Shared = $shared;

                #[inline(always)]
                fn share<'w, 's>(
                    view: &'s Self::View<'w, '_>,
                ) -> <Self::Shared as Fetch>::View<'w, 's> {
                    ($($part::share(&view.$i),)*)
                }
            }

            impl<W: Layout, $($part: Peek<W>),*> Peek<W> for $name {
                #[inline(always)]
                fn peek(state: &State<W>) -> Self::View<'_, '_> {
                    ($($part::peek(state),)*)
                }
            }

            impl<W: Layout, $($part: Lend<W>),*> Lend<W> for $name {
                #[inline(always)]
                fn lend<'w>(loans: &mut W::Loans<'w>, with: &mut Lending<'w>) -> Self::View<'w, 'w> {
                    ($($part::lend(loans, with),)*)
                }

                #[inline(always)]
                fn commit(state: &mut State<W>, commit: &mut Commit) {
                    $($part::commit(state, commit);)*
                }
            }
        };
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
