//! The reverse indexes of one link field, over all members of a family.

use std::marker::PhantomData;

use crate::table::{
    ArchetypeOrFamily, Binding, Identifier, LinkIndex, Packing, Scope, Siblings, SlotIn, Table,
};

/// A link's column in each member of its holder.
#[derive(Clone, Copy)]
pub struct Links<'w> {
    /// The first member's index, so that a single archetype needs no look-up.
    first: &'w LinkIndex,
    columns: &'w [Binding],
    tables: &'w [Table],
    pub(super) targets: Scope<'w>,
}

impl<'w> Links<'w> {
    #[inline]
    pub(super) fn new(columns: &'w [Binding], tables: &'w [Table]) -> Self {
        let (first, targets) = (columns[0].watch(tables).index(), columns[0].target(tables));
        Self { first, columns, tables, targets }
    }

    #[inline(always)]
    fn index(self, member: usize) -> Option<&'w LinkIndex> {
        match member {
            0 => Some(self.first),
            _ => Some(self.columns.get(member)?.watch(self.tables).index()),
        }
    }

    /// The parent of a packed slot of the holder, whose packing this is.
    #[inline(always)]
    pub(super) fn parent(self, packing: Packing, child: u32) -> Option<u32> {
        let (member, slot) = packing.unpack(child);
        self.index(member)?.parent(slot)
    }

    /// The children of a packed slot, in the holder `X`.
    #[inline(always)]
    pub(super) fn children<X>(self, parent: u32) -> ChildSlots<'w, X> {
        let siblings = self.first.children(parent);
        ChildSlots { links: self, parent, member: 0, siblings, holder: PhantomData }
    }

    /// Pushes the children's packed slots, last first.
    #[inline(always)]
    pub(super) fn push_children(self, packing: Packing, parent: u32, stack: &mut Vec<(u32, u32)>) {
        let members = if packing.is_single() { 1 } else { self.columns.len() };
        for (member, index) in (0..members).rev().filter_map(|it| Some((it, self.index(it)?))) {
            for child in index.children(parent).rev() {
                stack.push((packing.pack(member, child), parent));
            }
        }
    }
}

pub(super) struct ChildSlots<'w, X> {
    links: Links<'w>,
    parent: u32,
    member: usize,
    siblings: Siblings<'w>,
    holder: PhantomData<fn() -> X>,
}

impl<'w, X: ArchetypeOrFamily> Iterator for ChildSlots<'w, X> {
    type Item = SlotIn<'w, X>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let slot = self.siblings.next();
            if slot.is_some() || X::Id::PACKING.is_single() {
                return slot.map(|slot| X::Id::slot(self.member, slot));
            }
            self.siblings = self.links.index(self.member + 1)?.children(self.parent);
            self.member += 1;
        }
    }
}
