//! Following links backwards, through their reverse indexes.

use super::{Deaths, EntitySet, Layout, State};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::ones;
use crate::table::{Binding, LinkCells, Packing, Table};

/// The packed slot that a live row links to, if that entity is alive or newborn.
#[inline(always)]
fn parent_at(tables: &[Table], link: &Binding, cells: LinkCells, slot: usize) -> Option<u32> {
    cells.get(slot).filter(|&target| link.target(tables).has(target))
}

impl<W: Layout> State<W> {
    #[inline]
    pub(crate) fn links(&self, column: usize) -> LinkCells<'_> {
        LinkCells::of((self.registry.columns[column].get)(&self.store))
    }

    /// Brings a watch's index into line with the links in some live rows, if it has an index.
    #[inline]
    pub(super) fn relink(
        &mut self,
        table: usize,
        watch: usize,
        slots: impl Iterator<Item = usize>,
    ) {
        let Some(mut index) = self.tables[table].watches[watch].index.take() else { return };
        let link = &self.registry.columns[self.registry.tables[table].watched[watch]].at;
        let cells = self.links(link.number);
        slots.for_each(|slot| index.link(slot, parent_at(&self.tables, link, cells, slot)));
        self.tables[table].watches[watch].index = Some(index);
    }

    pub(super) fn tidy_link_indexes(&mut self) {
        for &column in &self.registry.indexed {
            let index = self.registry.columns[column].at.index_mut(&mut self.tables);
            index.expect("the link is indexed").tidy();
        }
    }

    /// The slots that link to a live entity's packed slot, as they are once the world is settled.
    #[inline]
    pub(crate) fn children(
        &self,
        link: &Binding,
        parent: u32,
    ) -> impl Iterator<Item = usize> + use<'_, W> {
        let watch = link.watch(&self.tables);
        let (index, is_settled) = (watch.index(), watch.lent.is_empty());
        let unwritten = index
            .children(parent)
            .filter(move |&child| is_settled || !watch.written.contains(child));
        let pending: &[_] =
            if is_settled { &[] } else { index.pending.get_or_init(|| self.pending_links(link)) };
        let pending = &pending[pending.partition_point(|link| link.0 < parent)..];
        unwritten.chain(
            pending.iter().take_while(move |link| link.0 == parent).map(|link| link.1 as usize),
        )
    }

    fn pending_links(&self, link: &Binding) -> Vec<(u32, u32)> {
        let (watch, cells) = (link.watch(&self.tables), self.links(link.number));
        let live = |(word, mask)| ones(word, mask & self.tables[link.table].rows.live_word(word));
        let slots = watch.written.words_in(watch.lent.clone()).flat_map(live);
        let links = slots
            .filter_map(|slot| Some((parent_at(&self.tables, link, cells, slot)?, slot as u32)));
        let mut links = Vec::from_iter(links);
        links.sort_by_key(|link| link.0);
        links
    }

    /// The links along which a death in a table cascades, each with the packed slot of a row there.
    #[inline]
    pub(crate) fn cascades(
        &self,
        table: usize,
    ) -> impl Iterator<Item = (&Binding, impl Fn(usize) -> u32)> {
        let links =
            self.registry.tables[table].linked_from.iter().map(|&at| &self.registry.columns[at]);
        links.filter(|link| link.info.cascade).map(move |link| {
            let member = link.at.member(table).expect("it links into this table");
            let packing = Packing::of(link.at.targets.len());
            (&link.at, move |slot| packing.pack(member, slot))
        })
    }

    /// Adds the entities that die with these in a cascade, parents before their children. The world
    /// must be settled.
    pub(super) fn add_cascades(&self, doomed: &mut EntitySet) {
        if self.registry.indexed.is_empty() {
            return;
        }
        let mut next = 0;
        while let Some((table, slot)) = doomed.get(next) {
            let mut links = self.cascades(table);
            let (Some((link, pack)), None) = (links.next(), links.next()) else {
                for (link, pack) in self.cascades(table) {
                    doomed
                        .extend(link.table, link.watch(&self.tables).index().children(pack(slot)));
                }
                next += 1;
                continue;
            };
            // The usual case of one link, which is looked up once for a run of parents.
            let index = link.watch(&self.tables).index();
            while let Some((_, slot)) = doomed.get(next).filter(|it| it.0 == table) {
                let children = index.children(pack(slot));
                if !children.is_empty() {
                    doomed.extend(link.table, children);
                }
                next += 1;
            }
        }
    }

    /// Takes the doomed out of the indexes, and tells of each link that a survivor loses.
    pub(super) fn break_links(
        &mut self,
        Deaths { entities: doomed, .. }: Deaths,
        _: &mut HeldPanic,
    ) {
        for link in self.registry.indexed.iter().map(|&column| &self.registry.columns[column]) {
            let (holders, packing) = (link.at.table, Packing::of(link.at.targets.len()));
            let watch = link.at.watch.expect("an indexed link is watched");
            let mut index =
                self.tables[holders].watches[watch].index.take().expect("it is indexed");
            for (table, slots) in doomed.runs() {
                let Some(member) = link.at.member(table) else { continue };
                for slot in slots {
                    let parent = packing.pack(member, slot);
                    for send in &link.on_break {
                        let target = (member, self.tables[table].rows.id_at(slot));
                        for child in
                            index.children(parent).filter(|&it| !doomed.contains(holders, it))
                        {
                            send(
                                &mut self.store,
                                (holders, self.tables[holders].rows.id_at(child)),
                                target,
                            );
                        }
                    }
                    index.disown(parent);
                }
            }
            for (_, slots) in doomed.runs().filter(|run| run.0 == holders) {
                slots.for_each(|slot| index.unlink(slot));
            }
            self.tables[holders].watches[watch].index = Some(index);
        }
    }
}
