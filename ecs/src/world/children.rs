//! Reading a link's reverse index through a shared borrow of the world.

use std::sync::OnceLock;

use super::settle::Unsettled;
use super::{ColumnIn, IndexedLink, Layout, State, Target};
use crate::Id;
use crate::bits::{ALL_WORDS, ones};
use crate::id::RawId;

/// By index: the `(parent, child)` id indices of the links written since the last settle, sorted by
/// parent. A shared borrow cannot settle them, so the first reader lists them for all that follow.
pub(super) type PendingChildren = Box<[OnceLock<Vec<(u32, u32)>>]>;

impl<W: Layout> State<W> {
    pub(super) fn children<F: IndexedLink + ColumnIn<W>>(
        &self,
        parent: Id<Target<F>>,
    ) -> impl Iterator<Item = Id<F::Table>> {
        self.raw_children::<F>(parent.raw).map(Id::new)
    }

    pub(crate) fn raw_children<F: ColumnIn<W>>(
        &self,
        parent: RawId,
    ) -> impl Iterator<Item = RawId> {
        let (column, rows) = (F::column(&self.store), &self.tables[F::TABLE]);
        let index = column.notes().index.expect("the link is indexed");
        let alive = self.tables[column.notes().target].slot_of(parent).is_some();
        let parent = alive.then_some(parent.index);

        let settled =
            parent.into_iter().flat_map(move |parent| self.indexes[index].children(parent));
        let is_written = |child| column.unsettled().contains(rows.slot_with_index(child));
        let unwritten = settled.filter(move |&child| !is_written(child));

        let pending = self.pending_children::<F>(index);
        let pending = &pending[pending.partition_point(|link| Some(link.0) < parent)..];
        let written = pending.iter().take_while(move |link| Some(link.0) == parent);
        unwritten.chain(written.map(|link| link.1)).map(|child| rows.id_with_index(child))
    }

    fn pending_children<F: ColumnIn<W>>(&self, index: usize) -> &[(u32, u32)] {
        let words = match self.unsettled {
            Unsettled::Nothing => return &[],
            Unsettled::Word { word, .. } => word..word + 1,
            Unsettled::Anything => ALL_WORDS,
        };
        self.pending_children[index].get_or_init(|| {
            let column = F::column(&self.store);
            let slots =
                column.unsettled().words_in(words).flat_map(|(word, mask)| ones(word, mask));
            let mut links: Vec<_> = slots
                .filter_map(|slot| {
                    let parent = column.link_at(slot, &self.tables)?;
                    Some((parent.index, self.tables[F::TABLE].id_at(slot).index))
                })
                .collect();
            links.sort_by_key(|link| link.0);
            links
        })
    }
}
