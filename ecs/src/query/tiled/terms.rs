//! The other terms in a run of tiles. Each loops as it does in a query.

use super::{TileView, Tiled, Tiling};
use crate::query::entry::EntryView;
use crate::query::{
    AnyIdOf, Changed, EntryOf, Filtered, Has, IdOf, InSystem, Late, Lend, Maybe, SlotOf, Term,
    Tick, With, Without, Write,
};
use crate::storage::Turn;
use crate::storage::bits::SlotSet;
use crate::table::{ColumnStripe, Payload};
use crate::world::{ColumnIn, Layout, Lender};
use crate::{Archetype, HasSubscription, Subscription};

/// Terms that borrow no column.
macro_rules! shared {
    ($($term:ident<$($param:ident),*>)*) => {$(
        impl<W: Layout, $($param),*> Tiled<W> for $term<$($param),*>
        where
            Self: Lend<W, InSystem, Shared = Self>,
        {
            type InTile = Self;
            type Lent<'w> = Self::View<'w, 'w>;

            #[inline]
            fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, _: &mut Tiling) -> Self::Lent<'w> {
                Self::lend(lender)
            }

            #[inline(always)]
            fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, _: &mut Turn<'t>) -> TileView<'t, Self, W> {
                Self::share(lent)
            }
        }
    )*};
}

shared! { With<A, S, E> Without<A, S, E> Has<A, S, E> IdOf<A, X> SlotOf<A, X> AnyIdOf<A, X> Late<T> Changed<F> Tick<F> }

impl<W: Layout, F: ColumnIn<W>> Tiled<W> for Write<F> {
    type InTile = Self;
    type Lent<'w> = ColumnStripe<'w, F::Kind, F::Storage>;

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let tables = lender.shared.tables;
        F::loan(lender.loans()).stripe(&mut tiling.rota, tables)
    }

    #[inline(always)]
    fn view<'w: 't, 't>(stripe: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self, W> {
        stripe.write(turn)
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription, T: Tiled<W>> Tiled<W>
    for Maybe<A, S, T>
{
    type InTile = Maybe<A, S, T::InTile>;
    type Lent<'w> = (&'w SlotSet, T::Lent<'w>);

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        (<Has<A, S> as Lend<W, InSystem>>::lend(lender), T::lend_tiles(lender, tiling))
    }

    #[inline(always)]
    fn view<'w: 't, 't>(
        (members, lent): &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
    ) -> TileView<'t, Self, W> {
        (members, T::view(lent, turn))
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription, M, const IS_NAMED: bool> Tiled<W>
    for EntryOf<A, S, M, (), IS_NAMED>
where
    M: for<'w, 'q> Term<View<'w, 'q> = &'w SlotSet, Shared = M>,
{
    type InTile = Self;
    type Lent<'w> = (&'w SlotSet, <S::Fields as Payload<S>>::Stripes<'w>);

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let (table, tables) = (lender.table(W::TABLE), lender.shared.tables);
        let loans = W::payloads_loan(lender.loans()).parts(S::lend);
        let payloads = S::Fields::stripe(loans, table.rows.len(), &mut tiling.rota, tables);
        (&table.members[W::POSITION].set, payloads)
    }

    #[inline(always)]
    fn view<'w: 't, 't>(
        (members, lent): &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
    ) -> TileView<'t, Self, W> {
        EntryView { filter: members, members, payloads: S::Fields::claim(lent, turn) }
    }
}

macro_rules! conjunction {
    ($name:ty, $in_tile:ty, $($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<W: Layout, $($part: Tiled<W>),*> Tiled<W> for $name {
            type InTile = $in_tile;
            type Lent<'w> = ($($part::Lent<'w>,)*);

            #[inline]
            fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
                ($($part::lend_tiles(lender, tiling),)*)
            }

            #[inline(always)]
            fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self, W> {
                ($($part::view(&lent.$i, turn),)*)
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
