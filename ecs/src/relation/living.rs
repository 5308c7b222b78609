//! Hiding the pairs of the entities that the running system has despawned, until its commit removes them.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::graph::{Graph, pair_of};
use crate::table::Packing;
use crate::world::{Dying, lock};

/// The part of a [`Mortality`] that the system stores, so that a `Mortality` stays small.
#[derive(Default)]
pub struct Broken {
    /// The tables of each end.
    ends: [&'static [usize]; 2],
    /// How many deaths have been read, and the pairs that those deaths hide.
    counted: Mutex<(usize, BTreeSet<[u32; 2]>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Mortality<'w> {
    dying: &'w Dying,
    broken: &'w Broken,
}

impl<'w> Mortality<'w> {
    pub(super) fn new(
        dying: &'w Dying,
        ends: [&'static [usize]; 2],
        broken: &'w mut Broken,
    ) -> Self {
        *broken = Broken { ends, ..Broken::default() };
        Self { dying, broken }
    }

    /// Out of line, so that a walk in a system without a despawner stays small enough to be inlined.
    #[inline(never)]
    fn fold<I: Iterator, B>(
        self,
        items: I,
        ends: impl Fn(&I::Item) -> [Option<u32>; 2],
        init: B,
        f: impl FnMut(B, I::Item) -> B,
    ) -> B {
        items.filter(|item| !self.breaks(ends(item))).fold(init, f)
    }

    /// Whether one of a pair's packed slots has been despawned.
    #[inline(always)]
    pub(super) fn breaks(self, entities: [Option<u32>; 2]) -> bool {
        self.dying.count() > 0 && self.has_dying(entities)
    }

    #[inline(never)]
    fn has_dying(self, entities: [Option<u32>; 2]) -> bool {
        let is_dying = |(entity, tables): (Option<u32>, &[usize])| {
            entity.is_some_and(|entity| {
                let (member, slot) = Packing::of(tables.len()).unpack(entity);
                self.dying.slots(tables[member]).contains(slot)
            })
        };
        entities.into_iter().zip(self.broken.ends).any(is_dying)
    }

    /// How many pairs are hidden. No call can add or remove a hidden pair, so each death is counted once.
    pub(super) fn broken(self, graph: &Graph) -> usize {
        let (read, pairs) = &mut *lock(&self.broken.counted);
        while let Some(death) = self.dying.next_death(read) {
            for (end, tables) in self.broken.ends.into_iter().enumerate() {
                let Some(member) = tables.iter().position(|&it| it == death.table) else {
                    continue;
                };
                let halves = graph.of(end, Packing::of(tables.len()).pack(member, death.slot)).1;
                pairs.extend(halves.iter().map(|&half| graph.pairs[pair_of(half)].ends));
            }
        }
        pairs.len()
    }
}

/// The items of `I` whose `ends` both live.
#[derive(Clone)]
pub(super) struct Living<'w, I, F> {
    items: I,
    mortality: Option<Mortality<'w>>,
    ends: F,
}

impl<'w, I: Iterator, F: Fn(&I::Item) -> [Option<u32>; 2]> Living<'w, I, F> {
    #[inline(always)]
    pub(super) fn new(items: I, mortality: Option<Mortality<'w>>, ends: F) -> Self {
        Self { items, mortality, ends }
    }
}

impl<I: ExactSizeIterator + Clone, F: Fn(&I::Item) -> [Option<u32>; 2]> Iterator
    for Living<'_, I, F>
{
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        match self.mortality {
            None => self.items.next(),
            Some(mortality) => self.items.find(|item| !mortality.breaks((self.ends)(item))),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = match self.mortality.filter(|it| it.dying.count() > 0) {
            None => self.items.len(),
            Some(mortality) => {
                self.items.clone().filter(|item| !mortality.breaks((self.ends)(item))).count()
            }
        };
        (len, Some(len))
    }

    #[inline(always)]
    fn fold<B, G: FnMut(B, I::Item) -> B>(self, init: B, f: G) -> B {
        match self.mortality {
            None => self.items.fold(init, f),
            Some(mortality) => mortality.fold(self.items, self.ends, init, f),
        }
    }
}

impl<I: ExactSizeIterator + Clone, F: Fn(&I::Item) -> [Option<u32>; 2]> ExactSizeIterator
    for Living<'_, I, F>
{
}
