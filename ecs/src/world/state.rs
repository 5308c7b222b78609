//! Everything that a world value holds, and access to single rows.

use std::sync::atomic::{AtomicU64, Ordering};

use super::children::PendingChildren;
use super::cursors::Cursors;
use super::despawn::Doomed;
use super::reorder::Order;
use super::settle::Unsettled;
use super::{HasArchetype, HasSubscription, Layout, PlaceIn, Registry};
use crate::bits::{SlotSet, WORD};
use crate::table::{FieldEntry, Fields, LinkIndex, LinkMap, Record, Remap, Rows};
use crate::{Archetype, Id, Subscription};

/// The one field of a world struct.
#[doc(hidden)]
pub struct State<W: Layout> {
    /// Different for every world value, since their edit counts cannot be compared.
    pub(crate) serial: u64,
    pub(crate) store: W::Store,
    /// Apart from the columns, since any query may read any of them to follow a link.
    pub(crate) tables: Box<[Rows]>,
    pub(crate) indexes: Box<[LinkIndex]>,
    pub(crate) cursors: Cursors,
    pub(crate) registry: Registry<W>,
    pub(crate) orders: Box<[Order]>,
    pub(crate) unsettled: Unsettled,
    pub(super) pending_children: PendingChildren,
    // Scratch space, kept so that a steady tick allocates nothing.
    pub(super) remap: Remap,
    pub(super) link_map: LinkMap,
    pub(super) doomed: Doomed,
}

/// What every borrower shares.
#[derive(Clone, Copy)]
pub struct Lending<'w> {
    #[cfg_attr(not(feature = "spatial"), expect(dead_code, reason = "only grids compare edits"))]
    pub(crate) serial: u64,
    pub(crate) tables: &'w [Rows],
    pub(crate) indexes: &'w [LinkIndex],
    /// The system's cursors that have not been handed out yet.
    pub(crate) cursors: &'w [u64],
}

impl Lending<'_> {
    pub(crate) fn next_cursor(&mut self) -> u64 {
        *self.cursors.split_off_first().expect("a cursor for each access that has one")
    }
}

fn new_serial() -> u64 {
    static MADE: AtomicU64 = AtomicU64::new(0);
    MADE.fetch_add(1, Ordering::Relaxed)
}

pub(crate) fn defaults<T: Default>(count: usize) -> Box<[T]> {
    (0..count).map(|_| T::default()).collect()
}

impl<W: Layout> State<W> {
    pub fn new(mut store: W::Store) -> Self {
        let registry = Registry::<W>::new();
        for (position, table) in registry.tables.iter().enumerate() {
            for record in table.records() {
                let mut fields = record.fields.iter();
                (record.visit_mut)(&mut store, &mut |column| {
                    let FieldEntry { info, target, .. } =
                        fields.next().expect("a field for each column");
                    let target = target.map_or(0, |target| registry.table(target));
                    column.bind(info, target, registry.index(position, record.label, info.name));
                });
            }
            for entry in &table.subscriptions {
                if entry.on_join.or(entry.on_leave).is_some() {
                    (entry.members_mut)(&mut store).reported = Some(SlotSet::new());
                }
            }
        }
        let (tables, indexes) = (registry.tables.len(), registry.indexes.len());
        Self {
            serial: new_serial(),
            store,
            tables: defaults(tables),
            indexes: defaults(indexes),
            cursors: Cursors::default(),
            registry,
            orders: defaults(tables),
            unsettled: Unsettled::Nothing,
            pending_children: defaults(indexes),
            remap: Remap::default(),
            link_map: LinkMap::default(),
            doomed: Doomed::new(tables),
        }
    }

    /// Invalidates what was worked out from the contents, which are about to be replaced.
    pub(crate) fn forget_derived(&mut self) {
        self.serial = new_serial();
        self.pending_children.iter_mut().for_each(|pending| drop(pending.take()));
    }

    /// Borrows the world once, for lending out in parts. `visitor` says whose cursors go along.
    #[inline(always)]
    pub(crate) fn lend(&mut self, visitor: Option<usize>) -> (W::Loans<'_>, Lending<'_>) {
        let cursors = visitor.map_or(&[][..], |visitor| self.cursors.of(visitor));
        let lending =
            Lending { serial: self.serial, tables: &self.tables, indexes: &self.indexes, cursors };
        (W::lend(&mut self.store), lending)
    }

    #[inline(always)]
    pub(crate) fn rows<A: Archetype>(&self) -> &Rows
    where
        W: HasArchetype<A>,
    {
        &self.tables[W::TABLE]
    }

    #[inline(always)]
    pub(super) fn member_slot<A: Archetype, S: Subscription>(&self, id: Id<A>) -> Option<usize>
    where
        W: HasSubscription<A, S>,
    {
        let members = &W::subscription(&self.store).members.set;
        self.rows::<A>().slot_of(id.raw).filter(|&slot| members.contains(slot))
    }

    #[inline(always)]
    pub(super) fn row<'a, R: Record>(&'a self, columns: &'a R::Columns, slot: usize) -> R::Ref<'a> {
        R::from_refs(R::Fields::get(columns, slot, &self.tables))
    }

    #[inline(always)]
    pub(super) fn row_mut<P: PlaceIn<W>>(&mut self, slot: usize) -> <P::Record as Record>::Mut<'_> {
        if <P::Record as Record>::Fields::WATCHED {
            self.settle();
            self.unsettled = Unsettled::Word { table: P::TABLE, word: slot / WORD };
        }
        self.tables[P::TABLE].edits += 1;
        let mut loans = P::Record::lend(P::columns_mut(&mut self.store));
        P::Record::from_muts(<P::Record as Record>::Fields::get_mut(&mut loans, slot, &self.tables))
    }
}
