//! Queries outside systems.

use super::{Lend, Outside, Query, Source, Term};
use crate::World;
use crate::names::access::{Evidence, first_alias};
use crate::sealed::Sealed;
use crate::world::{Commit, CursorsAt, Lender, Phase};

/// A [`query!`](crate::query).
#[diagnostic::on_unimplemented(message = "expected a `query!(..)`, found `{Self}`")]
pub trait QueryType: Sealed {
    /// Its archetypes and terms.
    type Source: Source;
}

impl<S: Source, const MUT: bool> Sealed for Query<'_, S, MUT> {}

impl<S: Source, const MUT: bool> QueryType for Query<'_, S, MUT> {
    type Source = S;
}

/// What the query `Q` yields for a row, for a function that takes it.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ball { pos: f32, vel: f32 }
/// type Movers<'w> = query!('w, Ball { mut pos, vel });
///
/// fn advance((pos, vel): ecs::QueryItem<Movers>) {
///     *pos += vel;
/// }
///
/// #[system]
/// fn motion(mut movers: Movers) {
///     movers.for_each(|item| advance(item));
/// }
/// ```
pub type QueryItem<'a, Q> = <<Q as QueryType>::Source as Term>::Item<'a, 'a>;

/// A [`query!`](crate::query) that the world `W` can serve outside systems.
pub trait QueryIn<W: World>: QueryType<Source: Lend<W, Outside> + Term<Shared: Source>> {}

impl<W: World, Q: QueryType<Source: Lend<W, Outside> + Term<Shared: Source>>> QueryIn<W> for Q {}

/// A [`query!`](crate::query) that does not write.
#[diagnostic::on_unimplemented(
    message = "this query writes, so it needs the world mutably",
    label = "it has a `mut` column or an `entry`",
    note = "call `query_mut` instead; in a `grid!`, leave out the `mut`"
)]
pub trait ReadOnly: QueryType {}

impl<S: Source> ReadOnly for Query<'_, S, false> {}

/// Queries on a [`World`] outside systems.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ball { height: f32 }
/// # world! { struct Sim { archetypes: [Ball] } }
/// let mut sim = Sim::new();
/// sim.spawn_batch([Ball { height: 1.0 }, Ball { height: 2.0 }]);
/// sim.query_mut::<query!(Ball { mut height })>().for_each(|height| *height *= 2.0);
/// assert_eq!(sim.query::<query!(Ball { height })>().iter().sum::<f32>(), 6.0);
/// ```
pub trait Queryable: World {
    /// Makes a read-only query. Any number of them can exist at once.
    #[inline(always)]
    fn query<Q: ReadOnly + QueryIn<Self>>(&self) -> Query<'_, Q::Source, false> {
        let mut lender = Lender::read_only(Self::state(self));
        Query::new(Q::Source::lend(&mut lender), lender.shared)
    }

    /// Makes a query that writes.
    #[inline(always)]
    fn query_mut<Q: QueryIn<Self>>(&mut self) -> Query<'_, Q::Source, true> {
        // Columns are on loan, and would refuse by themselves. Sets are not.
        let suspect = const {
            Q::Source::SHAPE.is_flagged()
                && Q::Source::ACCESSES.alias_within(Evidence::Suspected).is_some()
        };
        if suspect && first_alias(&Q::Source::ACCESSES.to_vec()).is_some() {
            crate::storage::aliased();
        }
        let state = Self::state_mut(self);
        state.settle();
        Q::Source::commit(state, &mut { Commit::PREPARE });
        Q::Source::commit(state, &mut Commit { phase: Phase::LetGo, ..Commit::PREPARE });
        let (mut loans, shared) = state.lend(CursorsAt::NONE);
        Query::new(Q::Source::lend(&mut Lender::new(&mut loans, shared)), shared)
    }
}

impl<W: World> Queryable for W {}
