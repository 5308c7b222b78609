//! Reading and changing a relation.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::graph::pair_of;
use super::living::{Broken, Living, Mortality};
use super::stored::{FromId, ToId};
use super::{HasRelation, Relation, Stored};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::system::{EachParam, Param, ParamIn, shared};
use crate::table::{ArchetypeOrFamily, Archetypes, Identifier, Scope, SlotIn, Table};
use crate::world::{Commit, Lender, Pair, Phase, State};
use crate::{Key, World};

/// The system parameter that reads the relation `R`. [`relation!`](crate::relation!) has an example.
///
/// Both entities of a pair are alive, or were spawned by the running system: a despawn ends its pairs at once. A symmetric relation takes
/// the two entities in either order.
///
/// The order of the pairs follows from the calls and the deaths so far: a new pair comes last, and the
/// last pair takes the place of a removed one. A snapshot or a file keeps the order, and no remap
/// changes it.
pub struct Pairs<'w, R, S = &'w Stored<R>> {
    stored: S,
    ends: [Scope<'w>; 2],
    /// In a system with a despawner.
    mortality: Option<Mortality<'w>>,
    relation: PhantomData<fn() -> R>,
}

/// Like [`Pairs`], for changing the pairs too. A change takes effect at once.
pub type PairsMut<'w, R> = Pairs<'w, R, &'w mut Stored<R>>;

type Slots<'w, R> = (SlotIn<'w, <R as Relation>::From>, SlotIn<'w, <R as Relation>::To>);

#[inline(always)]
fn slot<'w, I: Identifier>(entity: u32) -> I::Slot<'w> {
    let (member, slot) = I::PACKING.unpack(entity);
    I::slot(member, slot)
}

#[inline(always)]
fn slots<'w, R: Relation>(pair: &Pair) -> Slots<'w, R> {
    (slot::<FromId<R>>(pair.ends[0]), slot::<ToId<R>>(pair.ends[1]))
}

impl<'w, R: Relation, S: Deref<Target = Stored<R>>> Pairs<'w, R, S> {
    #[inline]
    fn new<W: HasRelation<R>>(
        stored: S,
        tables: &'w [Table],
        mortality: Option<Mortality<'w>>,
    ) -> Self {
        Self {
            stored,
            mortality,
            ends: W::ENDS.map(|members| Scope::new(tables, members)),
            relation: PhantomData,
        }
    }

    /// The number of pairs.
    #[must_use]
    pub fn len(&self) -> usize {
        self.stored.payloads.len() - self.mortality.map_or(0, |it| it.broken(&self.stored.graph))
    }

    /// Whether there is no pair.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether two entities are a pair. It searches the shorter of their lists of partners, as all
    /// calls that name a pair do.
    #[must_use]
    #[inline]
    pub fn contains(&self, from: impl Key<R::From>, to: impl Key<R::To>) -> bool {
        self.find(from, to).is_some()
    }

    /// Borrows the payload of a pair.
    #[must_use]
    #[inline]
    pub fn get(&self, from: impl Key<R::From>, to: impl Key<R::To>) -> Option<&R> {
        Some(&self.stored.payloads[self.find(from, to)?])
    }

    /// The entities that an entity's pairs lead to, each with the payload. A dead entity has no pairs.
    #[inline(always)]
    pub fn of<K: Key<R::From>>(
        &self,
        from: K,
    ) -> impl ExactSizeIterator<Item = (SlotIn<'w, R::To>, &R)> + Clone + use<'_, 'w, R, S, K> {
        self.walk::<ToId<R>>(0, self.ends[0].link_to(FromId::<R>::PACKING, from.handle()))
    }

    /// The entities whose pairs lead to an entity, each with the payload. If the relation is
    /// symmetric, that is the same as [`of`](Self::of).
    #[inline(always)]
    pub fn to<K: Key<R::To>>(
        &self,
        to: K,
    ) -> impl ExactSizeIterator<Item = (SlotIn<'w, R::From>, &R)> + Clone + use<'_, 'w, R, S, K>
    {
        self.walk::<FromId<R>>(1, self.ends[1].link_to(ToId::<R>::PACKING, to.handle()))
    }

    /// Every pair once, with its payload.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Slots<'w, R>, &R)> {
        let pairs = self.stored.graph.pairs.iter().zip(&self.stored.payloads);
        let pairs = Living::new(pairs, self.mortality, |(pair, _)| pair.ends.map(Some));
        pairs.map(|(pair, payload)| (slots::<R>(pair), payload))
    }

    /// The slot of a live entity at which pairs can start.
    #[must_use]
    #[inline]
    pub fn slot_of(&self, entity: impl Key<R::From>) -> Option<SlotIn<'w, R::From>> {
        self.ends[0].link_to(FromId::<R>::PACKING, entity.handle()).map(slot::<FromId<R>>)
    }

    #[inline(always)]
    fn walk<I: Identifier>(
        &self,
        end: usize,
        entity: Option<u32>,
    ) -> impl ExactSizeIterator<Item = (I::Slot<'w>, &R)> + Clone {
        let Stored { graph, payloads, .. } = &*self.stored;
        let (partners, halves) = entity.map(|entity| graph.of(end, entity)).unwrap_or_default();
        let (payloads, first) = (payloads.as_slice(), payloads.first());
        let ends = move |&(&partner, _): &(&u32, _)| {
            if end == 0 { [entity, Some(partner)] } else { [Some(partner), entity] }
        };
        Living::new(partners.iter().zip(halves), self.mortality, ends).map(
            move |(&partner, &half)| {
                // No panic depends on the half, so a walk that needs no payload does not read the half.
                let first = first.expect("a pair has a payload");
                (slot::<I>(partner), payloads.get(pair_of(half)).unwrap_or(first))
            },
        )
    }

    #[inline]
    fn packed(&self, from: impl Key<R::From>, to: impl Key<R::To>) -> Option<[u32; 2]> {
        let from = self.ends[0].link_to(FromId::<R>::PACKING, from.handle())?;
        let ends = [from, self.ends[1].link_to(ToId::<R>::PACKING, to.handle())?];
        (!self.is_broken(ends)).then_some(ends)
    }

    #[inline]
    fn is_broken(&self, ends: [u32; 2]) -> bool {
        self.mortality.is_some_and(|it| it.breaks(ends.map(Some)))
    }

    #[inline]
    fn find(&self, from: impl Key<R::From>, to: impl Key<R::To>) -> Option<usize> {
        self.stored.graph.find(self.packed(from, to)?)
    }
}

impl<'w, R: Relation> PairsMut<'w, R> {
    /// Adds a pair, or replaces its payload. Returns whether both entities are alive, or were spawned
    /// by this system; if not, it adds nothing.
    ///
    /// # Panics
    /// If there are 2³¹ − 1 pairs already.
    #[inline]
    pub fn insert(&mut self, from: impl Key<R::From>, to: impl Key<R::To>, payload: R) -> bool {
        let Some(ends) = self.packed(from, to) else { return false };
        if let Some(pair) = self.stored.graph.find(ends) {
            self.stored.payloads[pair] = payload;
        } else {
            self.stored.graph.push(ends);
            self.stored.payloads.push(payload);
        }
        true
    }

    /// Removes a pair, and returns its payload if it was there.
    #[inline]
    pub fn remove(&mut self, from: impl Key<R::From>, to: impl Key<R::To>) -> Option<R> {
        let pair = self.find(from, to)?;
        Some(self.stored.swap_remove(pair).1)
    }

    /// Borrows the payload of a pair for writing.
    #[inline]
    pub fn get_mut(&mut self, from: impl Key<R::From>, to: impl Key<R::To>) -> Option<&mut R> {
        let pair = self.find(from, to)?;
        Some(&mut self.stored.payloads[pair])
    }

    /// Lets `keep` change each pair's payload, and removes the pair if that returns `false`.
    pub fn retain(&mut self, mut keep: impl FnMut(Slots<'w, R>, &mut R) -> bool) {
        let mut next = 0;
        while let Some(pair) = self.stored.graph.pairs.get(next) {
            if self.is_broken(pair.ends) || keep(slots::<R>(pair), &mut self.stored.payloads[next])
            {
                next += 1;
            } else {
                self.stored.swap_remove(next);
            }
        }
    }
}

impl<R: Relation, S: Deref<Target = Stored<R>>> fmt::Debug for Pairs<'_, R, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pairs").field("len", &self.len()).finish()
    }
}

macro_rules! param {
    ($name:ident, $mode:ident, $lend:ident) => {
        impl<R: Relation> Param for $name<'_, R> {
            type Item<'w> = $name<'w, R>;
            type Kept = Broken;

            const ACCESSES: &'static Accesses = &Accesses::All(&[
                <<R::From as ArchetypeOrFamily>::Members as Archetypes>::ROWS,
                <<R::To as ArchetypeOrFamily>::Members as Archetypes>::ROWS,
                &Accesses::One(Access::new(Mode::$mode, Part::Pairs, R::LABEL)),
            ]);
        }

        impl<W: HasRelation<R>, C, R: Relation> ParamIn<W, C> for $name<'_, R> {
            #[inline]
            fn lend<'w>(
                broken: &'w mut Broken,
                _: &'w C,
                lender: &mut Lender<'_, 'w, W>,
            ) -> $name<'w, R> {
                let mortality =
                    lender.shared.dying.map(|dying| Mortality::new(dying, W::ENDS, broken));
                Pairs::new::<W>(
                    W::related_loan(lender.loans()).$lend(),
                    lender.shared.tables,
                    mortality,
                )
            }

            fn commit(_: &mut Broken, state: &mut State<W>, commit: &mut Commit) {
                if commit.phase == Phase::Prepare {
                    W::related_mut(&mut state.store).graph.tidy();
                }
            }
        }
    };
}

param!(Pairs, Read, share);
param!(PairsMut, Write, take);

impl<W: HasRelation<R>, C, R: Relation> EachParam<W, C> for Pairs<'_, R> {
    shared!(|pairs| Pairs { ..*pairs });
}

/// A world's relations outside systems.
pub trait Relations: World {
    /// Borrows a relation: `pairs::<Knows>()`.
    fn pairs<R: Relation>(&self) -> Pairs<'_, R>
    where
        Self: HasRelation<R>,
    {
        let state = Self::state(self);
        Pairs::new::<Self>(Self::related(&state.store), &state.tables, None)
    }

    /// Borrows a relation for writing.
    #[inline]
    fn pairs_mut<R: Relation>(&mut self) -> PairsMut<'_, R>
    where
        Self: HasRelation<R>,
    {
        let state = Self::state_mut(self);
        let stored = Self::related_mut(&mut state.store);
        stored.graph.tidy();
        Pairs::new::<Self>(stored, &state.tables, None)
    }
}

impl<W: World> Relations for W {}
