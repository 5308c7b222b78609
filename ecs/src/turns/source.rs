//! A query that is lent once, and then viewed for the rows that a turn leaves it.

use crate::family::{Across, Family};
use crate::names::access::Side;
use crate::query::{
    Alike, Either, EitherView, InSystem, Lend, LendTiles, QueryKey, Select, Shuffles, Source, Term,
    Tiled, Tiling,
};
use crate::storage::{Deal, Share};
use crate::table::Rows;
use crate::world::{Layout, Lender};
use crate::{Archetype, HasArchetype};

/// The archetypes and terms of an `each!` or of `Others`, in a system of turns: any query's.
pub trait TurnSource: Shuffles {
    /// The same terms, for a view that reaches the values of only some rows. Its filters cover all rows.
    #[doc(hidden)]
    type Part: Shuffles<Shared: Source> + for<'w, 'q> Term<Item<'w, 'q> = Self::Item<'w, 'q>>;
    #[doc(hidden)]
    type Lent<'w>;

    #[doc(hidden)]
    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, deal: &mut Deal<'t>) -> PartView<'t, Self>;

    /// The number of a member's table.
    #[doc(hidden)]
    fn table(lent: &Self::Lent<'_>, member: usize) -> usize;

    /// Starts to load a row's values.
    #[doc(hidden)]
    fn prefetch(lent: &Self::Lent<'_>, member: usize, slot: usize);

    /// Whether an entity is of one of the archetypes, and is spawned but has no row yet.
    #[doc(hidden)]
    fn is_newborn<Of>(view: &PartView<'_, Self>, key: impl QueryKey<Of>) -> bool;
}

pub(super) type PartView<'t, S> = <<S as TurnSource>::Part as Term>::View<'t, 't>;

/// A [`TurnSource`] that the world `W` can serve.
pub trait TurnSourceIn<W: Layout>: TurnSource + Lend<W, InSystem> {
    fn lend_to<'w>(
        side: Side,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w>;
}

impl<A: Archetype, T: Tiled> TurnSource for Select<A, T> {
    type Part = Select<A, T::InTile>;
    type Lent<'w> = (&'w Rows, Share, T::Lent<'w>);

    #[inline(always)]
    fn view<'w: 't, 't>(
        (rows, share, terms): &'t Self::Lent<'w>,
        deal: &mut Deal<'t>,
    ) -> PartView<'t, Self> {
        (rows, T::view(terms, &mut deal.turn(share)))
    }

    #[inline(always)]
    fn table((_, share, _): &Self::Lent<'_>, _: usize) -> usize {
        share.table()
    }

    #[inline(always)]
    fn prefetch((_, _, terms): &Self::Lent<'_>, _: usize, slot: usize) {
        T::prefetch(terms, slot);
    }

    #[inline(always)]
    fn is_newborn<Of>((rows, _): &PartView<'_, Self>, key: impl QueryKey<Of>) -> bool {
        let slot =
            key.handle_in::<A>().filter(|_| rows.has_promised()).and_then(|it| it.link_slot(rows));
        slot.is_some_and(|slot| slot >= rows.len())
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: LendTiles<W>> TurnSourceIn<W> for Select<A, T> {
    #[inline]
    fn lend_to<'w>(
        side: Side,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w> {
        let rows = &lender.table(W::TABLE).rows;
        let share = tiling.rota.next_side(side, W::TABLE, rows.len());
        (rows, share, T::lend_tiles(lender, tiling))
    }
}

impl<L: TurnSource, R: TurnSource + Alike<L, Shared: Alike<L::Shared>>> TurnSource for Either<L, R>
where
    R::Part: Alike<L::Part, Shared: Alike<<L::Part as Term>::Shared>>,
{
    type Part = Either<L::Part, R::Part>;
    type Lent<'w> = (L::Lent<'w>, R::Lent<'w>);

    #[inline(always)]
    fn view<'w: 't, 't>(
        (left, right): &'t Self::Lent<'w>,
        deal: &mut Deal<'t>,
    ) -> PartView<'t, Self> {
        let left = L::view(left, deal);
        EitherView::new(L::Part::end(&left), left, R::view(right, deal))
    }

    #[inline(always)]
    fn table((left, right): &Self::Lent<'_>, member: usize) -> usize {
        match member.checked_sub(L::MEMBERS) {
            None => L::table(left, member),
            Some(member) => R::table(right, member),
        }
    }

    #[inline(always)]
    fn prefetch((left, right): &Self::Lent<'_>, member: usize, slot: usize) {
        match member.checked_sub(L::MEMBERS) {
            None => L::prefetch(left, member, slot),
            Some(member) => R::prefetch(right, member, slot),
        }
    }

    #[inline(always)]
    fn is_newborn<Of>(view: &PartView<'_, Self>, key: impl QueryKey<Of>) -> bool {
        L::is_newborn(&view.left, key) || R::is_newborn(&view.right, key)
    }
}

impl<W: Layout, L: TurnSourceIn<W>, R> TurnSourceIn<W> for Either<L, R>
where
    R: TurnSourceIn<W> + Alike<L, Shared: Alike<L::Shared>>,
    R::Part: Alike<L::Part, Shared: Alike<<L::Part as Term>::Shared>>,
{
    #[inline]
    fn lend_to<'w>(
        side: Side,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w> {
        (L::lend_to(side, lender, tiling), R::lend_to(side, lender, tiling))
    }
}

impl<F: Family, T: 'static, S: TurnSource> TurnSource for Select<F, T, Across<S>> {
    type Part = Select<F, T, Across<S::Part>>;
    type Lent<'w> = S::Lent<'w>;

    #[inline(always)]
    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, deal: &mut Deal<'t>) -> PartView<'t, Self> {
        S::view(lent, deal)
    }

    #[inline(always)]
    fn table(lent: &Self::Lent<'_>, member: usize) -> usize {
        S::table(lent, member)
    }

    #[inline(always)]
    fn prefetch(lent: &Self::Lent<'_>, member: usize, slot: usize) {
        S::prefetch(lent, member, slot);
    }

    #[inline(always)]
    fn is_newborn<Of>(view: &PartView<'_, Self>, key: impl QueryKey<Of>) -> bool {
        S::is_newborn(view, key)
    }
}

impl<W: Layout, F: Family, T: 'static, S: TurnSourceIn<W>> TurnSourceIn<W>
    for Select<F, T, Across<S>>
{
    #[inline]
    fn lend_to<'w>(
        side: Side,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w> {
        S::lend_to(side, lender, tiling)
    }
}
