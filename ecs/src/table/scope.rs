//! Finding a row in the tables of a family's members.

use super::{Handle, Identifier, Packing, Rows, Table};
use crate::names::id::RawId;

/// The rows of each member of a family.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Scope<'w> {
    /// The first member's rows, so that a single archetype needs no look-up.
    first: &'w Rows,
    tables: &'w [Table],
    members: &'static [usize],
}

impl<'w> Scope<'w> {
    /// `members` are positions in `tables`.
    #[inline(always)]
    pub(crate) fn new(tables: &'w [Table], members: &'static [usize]) -> Self {
        Self { first: &tables[members[0]].rows, tables, members }
    }

    #[inline(always)]
    pub(crate) fn packing(self) -> Packing {
        Packing::of(self.members.len())
    }

    /// A member's rows. Typed code passes `packing` as a constant, here and in the methods below.
    #[inline(always)]
    pub(crate) fn rows(self, packing: Packing, member: usize) -> Option<&'w Rows> {
        if packing.is_single() {
            return Some(self.first);
        }
        Some(&self.tables.get(*self.members.get(member)?)?.rows)
    }

    /// The member and the id of a packed slot, which may be a newborn's.
    #[inline(always)]
    pub(crate) fn parts_at(self, packing: Packing, link: u32) -> Option<(usize, RawId)> {
        let (member, slot) = packing.unpack(link);
        Some((member, self.rows(packing, member)?.link_id_at(slot)?))
    }

    #[inline(always)]
    pub(crate) fn id_at<I: Identifier>(self, link: u32) -> Option<I> {
        self.parts_at(I::PACKING, link).map(|(member, id)| I::from_parts(member, id))
    }

    #[inline(always)]
    pub(crate) fn live_slot_at<I: Identifier>(self, link: u32) -> Option<I::Slot<'w>> {
        let (member, slot) = I::PACKING.unpack(link);
        self.rows(I::PACKING, member)?.is_live(slot).then_some(I::slot(member, slot))
    }

    /// The packed slot of a live entity.
    #[inline(always)]
    pub(crate) fn find(self, packing: Packing, entity: Option<Handle>) -> Option<u32> {
        let entity = entity?;
        Some(packing.pack(entity.member, entity.live_slot(self.rows(packing, entity.member)?)?))
    }

    /// Whether a link's target is alive or newborn.
    #[inline(always)]
    pub(crate) fn has(self, link: u32) -> bool {
        if self.members.len() == 1 {
            return self.first.is_live_or_promised(link as usize);
        }
        let (member, slot) = self.packing().unpack(link);
        self.rows(self.packing(), member).is_some_and(|rows| rows.is_live_or_promised(slot))
    }

    /// The packed slot to store in a link. A newborn has such a slot before its system returns.
    #[inline(always)]
    pub(crate) fn link_to(self, packing: Packing, entity: Option<Handle>) -> Option<u32> {
        let entity = entity?;
        Some(packing.pack(entity.member, entity.link_slot(self.rows(packing, entity.member)?)?))
    }
}
