//! Queries outside systems.

use super::{Lend, Peek, Query, Share, Source};
use crate::World;

#[diagnostic::on_unimplemented(message = "expected a `query!(..)`, found `{Self}`")]
pub trait QueryType {
    type Source: Source;
}

impl<S: Source, const MUT: bool> QueryType for Query<'_, S, MUT> {
    type Source = S;
}

#[diagnostic::on_unimplemented(
    message = "this query writes, so it needs the world mutably",
    label = "it has a `mut` column or an `entry`",
    note = "call `query_mut` instead"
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
    fn query<Q>(&self) -> Query<'_, <Q::Source as Share>::Shared, false>
    where
        Q: ReadOnly<Source: Share<Shared: Source + Peek<Self>>>,
    {
        Query { view: <Q::Source as Share>::Shared::peek(Self::state(self)) }
    }

    /// Makes a query that writes.
    #[inline(always)]
    fn query_mut<Q>(&mut self) -> Query<'_, Q::Source, true>
    where
        Q: QueryType<Source: Lend<Self> + Share<Shared: Peek<Self>>>,
    {
        let state = Self::state_mut(self);
        state.expect_writes();
        let (mut loans, mut lending) = state.lend(None);
        Query { view: Q::Source::lend(&mut loans, &mut lending) }
    }
}

impl<W: World> Queryable for W {}
