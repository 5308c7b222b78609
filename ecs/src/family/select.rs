//! A query over a family. It wraps the query over all members, and takes the family's keys.

use std::ops::Range;

use fearless_simd::Simd;

use super::{Across, Family};
use crate::Key;
use crate::names::access::Accesses;
use crate::names::label::TypeLabel;
use crate::query::{Candidates, EntityKey, Gait, Keying, Shuffles, TiledSource, Tiling, Width};
use crate::query::{Lend, Query, QueryKey, Select, Shape, SharedView, Source, Term};
use crate::storage::{FlagBuffers, Stretch};
use crate::table::Rows;
use crate::world::{Commit, Layout, Lender, State};

/// Passes methods on to `S`.
macro_rules! forward {
    ($(fn $name:ident [$($generics:tt)*] ($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {$(
        #[inline(always)]
        fn $name<$($generics)*>($($argument: $type),*) $(-> $output)? {
            S::$name($($argument),*)
        }
    )*};
}

impl<F: Family, T: 'static, S: Term> Term for Select<F, T, Across<S>> {
    type Item<'w, 'q> = S::Item<'w, 'q>;
    type Slices<'w, 'q> = S::Slices<'w, 'q>;
    type Shared = Select<F, T, Across<S::Shared>>;
    type View<'w, 'q> = S::View<'w, 'q>;
    type Run<'w, 'q> = S::Run<'w, 'q>;

    const ACCESSES: &'static Accesses = S::ACCESSES;
    const SHAPE: Shape = Shape { packs: false, ..S::SHAPE };

    forward! {
        fn reborrow['w, 's](view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's>;
        fn share['v: 'w, 'w, 's](view: &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self>;
        fn split['w, 'q](view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q>;
        fn item['w, 'q](view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q>;
        fn slices['w, 'q](view: &mut Self::View<'w, 'q>, slots: Range<usize>) -> Self::Slices<'w, 'q>;
        fn run['w, 'q](view: &mut Self::View<'w, 'q>, slots: Range<usize>, buffers: &mut FlagBuffers<'q>)
            -> Self::Run<'w, 'q>;
        fn pop['w, 'q](run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q>;
        fn summary[](view: &Self::View<'_, '_>, block: usize) -> u64;
        fn words[const N: usize](view: &Self::View<'_, '_>, first: usize) -> [u64; N];
    }
}

impl<F: Family, T: 'static, S: Source> Source for Select<F, T, Across<S>> {
    type Of = F;

    forward! {
        fn end[](view: &Self::View<'_, '_>) -> usize;
        fn count[](view: &Self::View<'_, '_>, slots: Range<usize>) -> usize;
        fn locate[Of](view: &Self::View<'_, '_>, key: impl QueryKey<Of>) -> Option<usize>;
        fn item_of['w, 'q, Of](view: Self::View<'w, 'q>, key: impl QueryKey<Of>) -> Option<Self::Item<'w, 'q>>;
        fn note_row[](view: &mut Self::View<'_, '_>, slot: usize);
        fn note_matches[](view: &mut Self::View<'_, '_>);
        fn for_each['w, V: Simd](
            pace: (V, &Gait), view: Self::View<'w, '_>, slots: Range<usize>, f: &mut impl for<'s> FnMut(Self::Item<'w, 's>)
        );
        fn for_all['w, V: Simd](
            pace: (V, &Gait), view: &mut Self::View<'w, '_>, f: &mut impl for<'s> FnMut(Self::Item<'w, 's>)
        );
        fn fold['w, 'q, V: Simd, B](
            simd: V, view: Self::View<'w, 'q>, slots: Range<usize>, init: B, f: &mut impl FnMut(B, Self::Item<'w, 'q>) -> B
        ) -> B;
    }
}

impl<W: Layout, C, F: Family, T: 'static, S: Lend<W, C>> Lend<W, C> for Select<F, T, Across<S>> {
    forward! {
        fn lend['w](lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w>;
        fn commit[](state: &mut State<W>, commit: &mut Commit);
    }
}

impl<W: Layout, F: Family, T: 'static, S: TiledSource<W>> TiledSource<W>
    for Select<F, T, Across<S>>
{
    type Lent<'w> = S::Lent<'w>;

    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        S::lend_tiles(lender, tiling)
    }

    #[inline(always)]
    fn visit<K: Keying>(
        pace: (impl Width, &Gait),
        lent: &Self::Lent<'_>,
        stretch: &mut Stretch,
        f: &mut impl for<'t, 's> FnMut(Self::Item<'t, 's>, EntityKey),
    ) {
        S::visit::<K>(pace, lent, stretch, f);
    }
}

impl<F: Family, T: 'static, S: Shuffles, const MUT: bool> Query<'_, Select<F, T, Across<S>>, MUT> {
    /// The id of a live entity of the query's family, whether or not it matches.
    #[must_use]
    #[inline]
    pub fn id_of(&self, key: impl Key<F>) -> Option<F> {
        let entity = key.handle()?;
        let rows = S::rows(&self.view, entity.member);
        entity.live_slot(rows).map(|slot| F::join(entity.member, rows.id_at(slot)))
    }
}

impl<F: Family, T: 'static, S: Shuffles> Shuffles for Select<F, T, Across<S>> {
    const MEMBERS: usize = S::MEMBERS;

    fn rows<'w>(view: &Self::View<'w, '_>, member: usize) -> &'w Rows {
        S::rows(view, member)
    }

    #[inline]
    fn place(view: &Self::View<'_, '_>, row: usize) -> (usize, usize) {
        S::place(view, row)
    }

    forward! {
        fn row_of[](view: &Self::View<'_, '_>, member: usize, slot: usize) -> usize;
        fn has[](view: &Self::View<'_, '_>, row: usize) -> bool;
        fn label[](member: usize) -> TypeLabel;
        fn candidates['w](view: &Self::View<'w, '_>, member: usize) -> Candidates<'w>;
    }
}
