//! The reverse indexes of one link field, over all members of a family.

use crate::table::{ArchetypeOrFamily, Binding, Identifier, LinkIndex, SlotIn, Table};

/// A link's column in each member of its holder.
#[derive(Clone, Copy)]
pub struct Links<'w> {
    pub(super) columns: &'w [Binding],
    pub(super) tables: &'w [Table],
}

impl<'w> Links<'w> {
    pub(super) fn index(self, member: usize) -> &'w LinkIndex {
        self.columns[member].watch(self.tables).index.as_ref().expect("the link is indexed")
    }

    /// The member and the id index of each child of a packed id index.
    pub(super) fn children(self, parent: u32) -> impl Iterator<Item = (usize, u32)> {
        (0..self.columns.len()).flat_map(move |member| {
            self.index(member).children(parent).map(move |child| (member, child))
        })
    }

    pub(super) fn slot<X: ArchetypeOrFamily>(self, (member, index): (usize, u32)) -> SlotIn<'w, X> {
        X::Id::slot(member, self.tables[self.columns[member].table].rows.slot_with_index(index))
    }
}
