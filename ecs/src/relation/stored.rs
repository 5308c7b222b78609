//! A relation as a part of a world.

use std::fmt;
use std::marker::PhantomData;

use super::Relation;
use super::graph::{Graph, pair_of};
use crate::rollback::{Cloneable, Copied};
use crate::storage::{Dense, Loan, Storage};
use crate::table::{ArchetypeOrFamily, Identifier, Remap, Scope};
use crate::world::{
    AnyRelation, EventProbe, Layout, ListedIn, Pair, Registry, RelationEntry, State, Subject,
    ValueInfo,
};
use crate::{HasEvent, World};

pub(super) type FromId<R> = <<R as Relation>::From as ArchetypeOrFamily>::Id;
pub(super) type ToId<R> = <<R as Relation>::To as ArchetypeOrFamily>::Id;

/// The bound for "this world lists the relation `R`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the relation `{R}`",
    label = "add `{R}` to `relations: [..]` in `world!`"
)]
pub trait HasRelation<R: Relation>: World {
    /// The tables of each end.
    #[doc(hidden)]
    const ENDS: [&'static [usize]; 2];

    #[doc(hidden)]
    fn related(store: &Self::Store) -> &Stored<R>;
    #[doc(hidden)]
    fn related_mut(store: &mut Self::Store) -> &mut Stored<R>;
    #[doc(hidden)]
    fn related_loan<'a, 'w>(loans: &'a mut Self::Loans<'w>) -> &'a mut Loan<'w, Stored<R>>;
}

#[doc(hidden)]
#[must_use]
pub const fn ends<W: World, R: Relation<From: ListedIn<W>, To: ListedIn<W>>>()
-> [&'static [usize]; 2] {
    [R::From::TABLES, R::To::TABLES]
}

/// A leaf of a world's inventory.
#[doc(hidden)]
pub struct RelationOf<R>(PhantomData<R>);

#[doc(hidden)]
pub struct Stored<R> {
    pub(super) graph: Graph,
    /// By pair.
    pub(crate) payloads: Vec<R>,
    /// The payloads of removed pairs, which are dropped once the world is consistent again.
    removed: Vec<R>,
}

impl<R: Relation> Default for Stored<R> {
    fn default() -> Self {
        Self { graph: Graph::new(R::IS_SYMMETRIC), payloads: Vec::new(), removed: Vec::new() }
    }
}

impl<R> Stored<R> {
    #[inline]
    pub(super) fn swap_remove(&mut self, pair: usize) -> (Pair, R) {
        (self.graph.swap_remove(pair), self.payloads.swap_remove(pair))
    }

    /// Adds the pairs that have both their ends.
    #[cfg(feature = "persist")]
    pub(crate) fn append(&mut self, mut pairs: Vec<Pair>, payloads: Vec<R>) {
        let is_whole = |pair: &Pair| !pair.ends.contains(&crate::table::NONE);
        for (pair, payload) in pairs.iter().zip(payloads) {
            if is_whole(pair) { &mut self.payloads } else { &mut self.removed }.push(payload);
        }
        pairs.retain(is_whole);
        self.graph.append(&pairs);
    }
}

impl<R: Relation> AnyRelation for Stored<R> {
    fn pairs(&self) -> &[Pair] {
        &self.graph.pairs
    }

    fn pairs_at(&self, end: usize, entity: u32) -> Vec<usize> {
        self.graph.of(end, entity).1.iter().map(|&half| pair_of(half)).collect()
    }

    fn payload(&self, pair: usize) -> &dyn std::any::Any {
        &self.payloads[pair]
    }

    fn remove_one_at(&mut self, end: usize, entity: u32) -> Option<Pair> {
        self.graph.look_ahead(end, entity);
        let (pair, payload) = self.swap_remove(pair_of(*self.graph.of(end, entity).1.last()?));
        self.removed.push(payload);
        Some(pair)
    }

    fn remove_all(&mut self) {
        self.graph = Graph::new(R::IS_SYMMETRIC);
        self.removed.append(&mut self.payloads);
    }

    fn drop_removed(&mut self) {
        Dense::truncate(&mut self.removed, 0);
    }

    fn follow(&mut self, remap: &Remap, [from, to]: [Option<usize>; 2]) {
        self.graph.follow(
            remap,
            [from.map(|it| (FromId::<R>::PACKING, it)), to.map(|it| (ToId::<R>::PACKING, it))],
        );
    }

    fn shrink_to_fit(&mut self) {
        self.graph.shrink_to_fit();
        self.payloads.shrink_to_fit();
        self.removed.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        self.graph.bytes() + Dense::bytes(&self.payloads) + Dense::bytes(&self.removed)
    }
}

impl<W: Layout> Registry<W> {
    pub fn relation<R: Relation>(&mut self)
    where
        W: HasRelation<R>,
    {
        W::ENDS
            .into_iter()
            .flatten()
            .for_each(|&table| self.tables[table].has_death_listeners = true);
        self.relations.push(RelationEntry {
            label: R::LABEL,
            names: R::NAMES,
            ends: W::ENDS,
            is_symmetric: R::IS_SYMMETRIC,
            get: |store| W::related(store),
            get_mut: |store| W::related_mut(store),
            on_break: None,
        });
    }
}

impl<W: HasRelation<R>, R: Relation + Cloneable> Copied<W> for RelationOf<R> {
    type Copy = Stored<R>;

    fn take(copy: &mut Stored<R>, state: &State<W>) {
        copy.copy_from(W::related(&state.store));
    }

    fn put(copy: &Stored<R>, state: &mut State<W>) {
        W::related_mut(&mut state.store).copy_from(copy);
    }
}

impl<R: Clone + 'static> Stored<R> {
    fn copy_from(&mut self, source: &Self) {
        self.graph.clone_from(&source.graph);
        Dense::copy(&mut self.payloads, &source.payloads);
    }
}

/// A pair of the relation `R` has lost an end, which died or left in a parcel without the other. A world sends it once `world!` lists it.
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "FromId<R>: crate::persist::Serde, ToId<R>: crate::persist::Serde")
)]
#[non_exhaustive]
pub struct PairBroken<R: Relation> {
    /// Where the pair started. At least one of `from` and `to` is dead.
    pub from: FromId<R>,
    /// Where the pair led.
    pub to: ToId<R>,
}

impl<R: Relation> Clone for PairBroken<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Relation> Copy for PairBroken<R> {}

impl<R: Relation> fmt::Debug for PairBroken<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PairBroken").field("from", &self.from).field("to", &self.to).finish()
    }
}

impl<R: Relation> EventProbe<PairBroken<R>> {
    pub fn register<W: HasEvent<PairBroken<R>> + HasRelation<R>>(
        registry: &mut Registry<W>,
        info: ValueInfo,
    ) {
        registry.event(info, W::ENDS.map(|tables| Subject { tables, subscription: None }));
        let entry = registry.relations.iter_mut().find(|entry| entry.label == R::LABEL);
        entry.expect("relations are listed before events").on_break =
            Some(|store, tables, [from, to]| {
                let [starts, ends] = W::ENDS.map(|members| Scope::new(tables, members));
                let (from, to) =
                    starts.id_at(from).zip(ends.id_at(to)).expect("the doomed are alive");
                W::queue_mut(store).send(PairBroken { from, to });
            });
    }
}
