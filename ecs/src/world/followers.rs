//! Followers: value indexes and other data that is derived from watched columns. Each follower is
//! told which entities may have changed.
//!
//! A follower is no part of a world's state, and it runs no user code until it is read.

use std::any::{Any, TypeId};
use std::panic::AssertUnwindSafe;

use crate::storage::OrderedSet;
use crate::table::{Binding, Packing};

#[derive(Default)]
pub struct Followers(Vec<Follower>);

pub(crate) struct Follower {
    name: TypeId,
    /// By member.
    pub(crate) columns: Vec<Binding>,
    /// The packed id indices of the entities that were written, spawned or despawned.
    pub(crate) changed: OrderedSet,
    /// Whether the follower must be rebuilt, whatever `changed` has: it is new, the world was
    /// replaced, or user code panicked.
    pub(crate) is_stale: bool,
    /// The bytes of `derived`.
    pub(crate) bytes: usize,
    pub(crate) derived: AssertUnwindSafe<Box<dyn Any + Send + Sync>>,
}

impl Followers {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn position(&self, name: TypeId) -> Option<usize> {
        self.0.iter().position(|follower| follower.name == name)
    }

    pub(crate) fn add(
        &mut self,
        name: TypeId,
        columns: Vec<Binding>,
        derived: Box<dyn Any + Send + Sync>,
    ) -> usize {
        let (changed, derived) = (OrderedSet::default(), AssertUnwindSafe(derived));
        self.0.push(Follower { name, columns, changed, is_stale: true, bytes: 0, derived });
        self.0.len() - 1
    }

    pub(crate) fn at(&self, position: usize) -> &Follower {
        &self.0[position]
    }

    pub(crate) fn at_mut(&mut self, position: usize) -> &mut Follower {
        &mut self.0[position]
    }

    /// Notes the id indices as changed, in each follower of a column for which `is_it` holds.
    #[inline]
    pub(crate) fn note<I: Iterator<Item = u32>>(
        &mut self,
        is_it: impl Fn(&Binding) -> bool,
        indices: impl Fn() -> I,
    ) {
        for Follower { columns, changed, .. } in self.0.iter_mut().filter(|it| !it.is_stale) {
            let (packing, Some(member)) =
                (Packing::of(columns.len()), columns.iter().position(&is_it))
            else {
                continue;
            };
            indices().for_each(|index| _ = changed.insert(packing.pack(member, index as usize)));
        }
    }

    /// The bytes of a column's followers. A follower of several columns counts for the first.
    pub(crate) fn bytes(&self, column: usize) -> usize {
        self.0.iter().filter(|it| it.columns[0].number == column).map(|it| it.bytes).sum()
    }

    pub(crate) fn forget(&mut self) {
        self.0.iter_mut().for_each(|follower| follower.is_stale = true);
    }
}
