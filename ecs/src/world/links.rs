//! Following links backwards, through their reverse indexes.

use super::{EntitySet, Layout, State};
use crate::names::id::RawId;
use crate::storage::bits::ones;
use crate::table::{Binding, Handle, LinkCells};

impl<W: Layout> State<W> {
    pub(crate) fn links(&self, column: usize) -> LinkCells<'_> {
        LinkCells::of((self.registry.columns[column].get)(&self.store))
    }

    /// The `(parent, child)` id indices of the link in a slot, if its holder and its target are
    /// alive.
    pub(super) fn link_at(&self, link: &Binding, slot: usize) -> Option<(u32, u32)> {
        let holders = &self.tables[link.table].rows;
        let target = self.links(link.number).get(slot).filter(|_| holders.is_live(slot))?;
        let targets = link.target(&self.tables);
        let (member, parent) = targets.parts_at(targets.packing(), target)?;
        Some((targets.packing().pack(member, parent.index as usize), holders.id_at(slot).index))
    }

    /// The holders of the links to `parent`, as they are once the world is settled.
    pub(crate) fn children(
        &self,
        link: &Binding,
        parent: Option<Handle>,
    ) -> impl Iterator<Item = RawId> + use<'_, W> {
        let (watch, holders) = (link.watch(&self.tables), &self.tables[link.table].rows);
        let index = watch.index.as_ref().expect("the link is indexed");
        let parent = link.target(&self.tables).index_of(parent);

        let settled = parent.into_iter().flat_map(|parent| index.children(parent));
        let unwritten =
            settled.filter(|&child| !watch.written.contains(holders.slot_with_index(child)));
        let pending: &[_] = if watch.lent.is_empty() {
            &[]
        } else {
            index.pending.get_or_init(|| self.pending_links(link))
        };
        let pending = &pending[pending.partition_point(|link| Some(link.0) < parent)..];
        let written = pending.iter().take_while(move |link| Some(link.0) == parent);
        unwritten.chain(written.map(|link| link.1)).map(|child| holders.id_with_index(child))
    }

    fn pending_links(&self, link: &Binding) -> Vec<(u32, u32)> {
        let watch = link.watch(&self.tables);
        let slots =
            watch.written.words_in(watch.lent.clone()).flat_map(|(word, mask)| ones(word, mask));
        let mut links: Vec<_> = slots.filter_map(|slot| self.link_at(link, slot)).collect();
        links.sort_by_key(|link| link.0);
        links
    }

    /// Adds the entities that would die with these in a cascade, parents before their children.
    pub(crate) fn add_cascades(&self, entities: &mut EntitySet) {
        let mut next = 0;
        while let Some(&(table, parent)) = entities.list.get(next) {
            for &column in &self.registry.tables[table].linked_from {
                let link = &self.registry.columns[column];
                if link.info.cascade {
                    let children = self.children(
                        &link.at,
                        link.at.member(table).map(|member| Handle::id(member, parent)),
                    );
                    children.for_each(|child| entities.insert(link.at.table, child));
                }
            }
            next += 1;
        }
    }
}
