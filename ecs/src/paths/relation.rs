//! Paths over the pairs of a relation.

use std::hash::Hash;
use std::ops::Deref;

use pathfinding::prelude::{bfs, dijkstra, dijkstra_reach};

use super::cost::Cost;
use crate::Key;
use crate::bounds::SlotIn;
use crate::relation::{Pairs, Relation, Stored};

/// The searches of [`Pairs`] and `PairsMut`, for a relation within one archetype or family. A step follows a
/// pair in its direction. A path has the entities to step to: its goal, but not its start.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::paths::PairPaths;
/// use ecs::relation::Relations;
///
/// #[derive(Archetype)]
/// struct Town;
/// ecs::relation! { struct Road(Town <-> Town) { km: f64 } }
/// world! { struct Land { archetypes: [Town], relations: [Road] } }
///
/// let mut land = Land::new();
/// let [a, b, c] = [(); 3].map(|()| land.spawn(Town));
/// for (from, to, km) in [(a, b, 3.0), (b, c, 4.0), (a, c, 9.0)] {
///     land.pairs_mut().insert(from, to, Road { km });
/// }
/// let roads = land.pairs::<Road>();
/// assert_eq!(roads.path(a, c).map(|path| path.len()), Some(1));
/// assert_eq!(roads.cheapest_path(a, c, |road| road.km).map(|(_, km)| km), Some(7.0));
/// ```
///
/// # Panics
/// If a cost is negative or NaN.
pub trait PairPaths<'w, R: Relation> {
    /// A path with the fewest steps, if both entities are alive and there is one.
    fn path(&self, from: impl Key<R::From>, to: impl Key<R::From>) -> Option<Vec<Node<'w, R>>>;

    /// The entity and all that it leads to, each with the fewest steps to get there, the nearest first. It
    /// searches only as far as it is asked, so `take_while` gives those within some steps.
    fn distances(&self, from: impl Key<R::From>) -> impl Iterator<Item = (Node<'w, R>, u32)>;

    /// The cheapest path, with its cost. `cost` prices a pair, and bars it with `None` or an infinity.
    fn cheapest_path<C: Into<Option<f64>>>(
        &self,
        from: impl Key<R::From>,
        to: impl Key<R::From>,
        cost: impl Fn(&R) -> C,
    ) -> Option<(Vec<Node<'w, R>>, f64)>;

    /// Like [`distances`](Self::distances), with the cost of the cheapest path.
    fn costs<C: Into<Option<f64>>>(
        &self,
        from: impl Key<R::From>,
        cost: impl Fn(&R) -> C + Copy,
    ) -> impl Iterator<Item = (Node<'w, R>, f64)>;
}

type Node<'w, R> = SlotIn<'w, <R as Relation>::From>;

impl<'w, R, S: Deref<Target = Stored<R>>> PairPaths<'w, R> for Pairs<'w, R, S>
where
    R: Relation<To = <R as Relation>::From>,
    Node<'w, R>: Key<R::From> + Hash,
{
    fn path(&self, from: impl Key<R::From>, to: impl Key<R::From>) -> Option<Vec<Node<'w, R>>> {
        let (from, to) = (self.slot_of(from)?, self.slot_of(to)?);
        Some(bfs(&from, |&node| self.of(node).map(|it| it.0), |&node| node == to)?.split_off(1))
    }

    fn distances(&self, from: impl Key<R::From>) -> impl Iterator<Item = (Node<'w, R>, u32)> {
        let next = |&node: &Node<'w, R>| self.of(node).map(|it| (it.0, 1));
        let reached = self.slot_of(from).into_iter().flat_map(move |it| dijkstra_reach(&it, next));
        reached.map(|it| (it.node, it.total_cost))
    }

    fn cheapest_path<C: Into<Option<f64>>>(
        &self,
        from: impl Key<R::From>,
        to: impl Key<R::From>,
        cost: impl Fn(&R) -> C,
    ) -> Option<(Vec<Node<'w, R>>, f64)> {
        let (from, to) = (self.slot_of(from)?, self.slot_of(to)?);
        let next = |&node: &Node<'w, R>| priced(self.of(node), &cost);
        let (mut path, total) = dijkstra(&from, next, |&node| node == to)?;
        Some((path.split_off(1), total.get()))
    }

    fn costs<C: Into<Option<f64>>>(
        &self,
        from: impl Key<R::From>,
        cost: impl Fn(&R) -> C + Copy,
    ) -> impl Iterator<Item = (Node<'w, R>, f64)> {
        let next = move |&node: &Node<'w, R>| priced(self.of(node), cost);
        let reached = self.slot_of(from).into_iter().flat_map(move |it| dijkstra_reach(&it, next));
        reached.map(|it| (it.node, it.total_cost.get()))
    }
}

fn priced<'a, N, R: 'a, C: Into<Option<f64>>>(
    partners: impl Iterator<Item = (N, &'a R)>,
    cost: impl Fn(&R) -> C,
) -> impl Iterator<Item = (N, Cost)> {
    partners.filter_map(move |(node, pair)| Some((node, Cost::of_step(cost(pair))?)))
}
