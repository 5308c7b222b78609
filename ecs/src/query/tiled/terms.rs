//! The other terms in a run of tiles. Each loops as it does in a query.

use super::{LendTiles, ReadFrom, TileView, Tiled, Tiling};
use crate::query::entry::EntryView;
use crate::query::{
    AnyIdOf, Changed, EntryOf, Filtered, Has, IdOf, InSystem, Late, Lend, Maybe, SlotOf, Term,
    Tick, With, Without, Write,
};
use crate::storage::Turn;
use crate::storage::bits::SlotSet;
use crate::table::{ColumnStripe, Payload};
use crate::world::{ColumnIn, ColumnName, Layout, Lender};
use crate::{Archetype, HasSubscription, Subscription};

/// Terms that borrow no column.
macro_rules! shared {
    ($($term:ident<$($param:ident),*>)*) => {$(
        impl<$($param),*> Tiled for $term<$($param),*>
        where
            Self: Term<Shared = Self>,
        {
            type InTile = Self;
            type Lent<'w> = Self::View<'w, 'w>;

            #[inline(always)]
            fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, _: &mut Turn<'t>) -> TileView<'t, Self> {
                Self::share(lent)
            }
        }

        impl<W: Layout, $($param),*> LendTiles<W> for $term<$($param),*>
        where
            Self: Lend<W, InSystem, Shared = Self>,
        {
            #[inline]
            fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, _: &mut Tiling) -> Self::Lent<'w> {
                Self::lend(lender)
            }
        }
    )*};
}

shared! { With<A, S, E> Without<A, S, E> Has<A, S, E> IdOf<A, X> SlotOf<A, X> AnyIdOf<A, X> Late<T> Changed<F> Tick<F> }

impl<F: ColumnName> Tiled for Write<F> {
    type InTile = Write<F, ReadFrom<F>>;
    type Lent<'w> = ColumnStripe<'w, F::Kind, F::Storage>;

    #[inline(always)]
    fn view<'w: 't, 't>(stripe: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self> {
        stripe.write(turn)
    }

    #[inline(always)]
    fn prefetch(stripe: &Self::Lent<'_>, slot: usize) {
        stripe.prefetch(slot);
    }
}

impl<W: Layout, F: ColumnIn<W>> LendTiles<W> for Write<F> {
    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let tables = lender.shared.tables;
        F::loan(lender.loans()).stripe(&mut tiling.rota, true, tables)
    }
}

impl<A: Archetype, S: Subscription, T: Tiled> Tiled for Maybe<A, S, T> {
    type InTile = Maybe<A, S, T::InTile>;
    type Lent<'w> = (&'w SlotSet, T::Lent<'w>);

    #[inline(always)]
    fn view<'w: 't, 't>(
        (members, lent): &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
    ) -> TileView<'t, Self> {
        (members, T::view(lent, turn))
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription, T: LendTiles<W>> LendTiles<W>
    for Maybe<A, S, T>
{
    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        (<Has<A, S> as Lend<W, InSystem>>::lend(lender), T::lend_tiles(lender, tiling))
    }
}

impl<A: Archetype, S: Subscription, M, const IS_NAMED: bool> Tiled
    for EntryOf<A, S, M, (), IS_NAMED>
where
    M: for<'w, 'q> Term<View<'w, 'q> = &'w SlotSet, Shared = M>,
{
    type InTile = Self;
    type Lent<'w> = (&'w SlotSet, <S::Fields as Payload<S>>::Stripes<'w>);

    #[inline(always)]
    fn view<'w: 't, 't>(
        (members, lent): &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
    ) -> TileView<'t, Self> {
        EntryView { filter: members, members, payloads: S::Fields::claim(lent, turn) }
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription, M, const IS_NAMED: bool> LendTiles<W>
    for EntryOf<A, S, M, (), IS_NAMED>
where
    M: for<'w, 'q> Term<View<'w, 'q> = &'w SlotSet, Shared = M>,
{
    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let (table, tables) = (lender.table(W::TABLE), lender.shared.tables);
        let loans = W::payloads_loan(lender.loans()).parts(S::lend);
        let payloads = S::Fields::stripe(loans, table.rows.len(), &mut tiling.rota, tables);
        (&table.members[W::POSITION].set, payloads)
    }
}

macro_rules! conjunction {
    ($name:ty, $in_tile:ty, $($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: Tiled),*> Tiled for $name {
            type InTile = $in_tile;
            type Lent<'w> = ($($part::Lent<'w>,)*);

            #[inline(always)]
            fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self> {
                ($($part::view(&lent.$i, turn),)*)
            }

            #[inline(always)]
            fn prefetch(lent: &Self::Lent<'_>, slot: usize) {
                $($part::prefetch(&lent.$i, slot);)*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<W: Layout, $($part: LendTiles<W>),*> LendTiles<W> for $name {
            #[inline]
            fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
                ($($part::lend_tiles(lender, tiling),)*)
            }
        }
    };
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        conjunction!(($($part,)*), ($($part::InTile,)*), $($part $i)*);
    };
}

tuple!();
crate::macros::for_tuples!(tuple);
conjunction!(Filtered<T, F>, Filtered<T::InTile, F::InTile>, T 0 F 1);
