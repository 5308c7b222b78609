//! A relation's pairs, with the relation's type erased.

use std::any::Any;

use crate::table::Remap;

/// Each end of a pair is numbered too, as twice the pair's number plus 0 or 1, and must fit a `u32`.
pub(crate) const MAX_PAIRS: usize = (u32::MAX / 2) as usize;

/// Two entities that are related.
#[derive(Clone, Copy)]
pub struct Pair {
    /// The packed slots of the two entities.
    pub(crate) ends: [u32; 2],
    /// The pair's position in each entity's list of pairs.
    pub(crate) positions: [u32; 2],
}

/// A relation with its type erased. An `end` is 0 for where pairs start, and 1 for where they lead.
pub trait AnyRelation {
    fn pairs(&self) -> &[Pair];
    /// The positions in `pairs` of the pairs that have the packed slot `entity` at an end, or at
    /// either end if the relation is symmetric.
    fn pairs_at(&self, end: usize, entity: u32) -> Vec<usize>;
    fn payload(&self, pair: usize) -> &dyn Any;
    /// Removes one of the pairs that `pairs_at` finds, and keeps its payload for `drop_removed`.
    fn remove_one_at(&mut self, end: usize, entity: u32) -> Option<Pair>;
    /// Like `remove_one_at`, for every pair.
    fn remove_all(&mut self);
    /// If a destructor panics, another call carries on.
    fn drop_removed(&mut self);
    /// Follows a remap. `members` says which member the remap's table is at each end.
    fn follow(&mut self, remap: &Remap, members: [Option<usize>; 2]);
    fn shrink_to_fit(&mut self);
    fn bytes(&self) -> usize;
}
