//! Which rows are written: all of a world, or those of a parcel.

use std::borrow::Cow;
use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::links::relocate;
use super::slots::Slots;
use crate::names::id::RawId;
use crate::table::{Binding, NONE, Table};
use crate::world::{Layout, State};

pub(super) struct Selection {
    /// By table, in the order in which they are written.
    pub(super) rows: Vec<Slots>,
    /// For a parcel: the position in `rows` of each table and slot.
    positions: Option<HashMap<(usize, u32), u32>>,
}

impl Selection {
    pub(super) fn everything(tables: &[Table]) -> Self {
        let rows = tables.iter().map(|table| Slots::Run(0..table.rows.len()));
        Self { rows: rows.collect(), positions: None }
    }

    /// The live entities `roots`, each once, and all entities that their despawn would cascade to.
    pub(super) fn with_cascades<W: Layout>(state: &State<W>, roots: &[(usize, RawId)]) -> Self {
        let (mut rows, mut positions) = (vec![Vec::new(); state.tables.len()], HashMap::default());
        let find =
            |&(table, id): &(usize, RawId)| Some((table, state.tables[table].rows.slot_of(id)?));
        let mut queue = VecDeque::from_iter(roots.iter().filter_map(find));
        while let Some((table, slot)) = queue.pop_front() {
            let Entry::Vacant(position) = positions.entry((table, slot as u32)) else { continue };
            position.insert(rows[table].len() as u32);
            rows[table].push(slot as u32);
            for (link, pack) in state.cascades(table) {
                queue.extend(state.children(link, pack(slot)).map(|child| (link.table, child)));
            }
        }
        Self { rows: rows.into_iter().map(Slots::List).collect(), positions: Some(positions) }
    }

    #[inline]
    pub(super) fn is_everything(&self) -> bool {
        self.positions.is_none()
    }

    /// Like `position`, for a packed slot.
    #[inline]
    pub(super) fn link(&self, link: u32, targets: &[usize]) -> u32 {
        if self.is_everything() {
            return link;
        }
        relocate(link, targets, |table, slot| self.position(table, slot))
    }

    /// A slot's row in the file, or `NONE`.
    pub(super) fn position(&self, table: usize, slot: u32) -> u32 {
        self.positions.as_ref().map_or(slot, |all| all.get(&(table, slot)).copied().unwrap_or(NONE))
    }
}

/// The slots among `rows` for which a file has a value in a column. In a file, a dead row is in no
/// subscription.
pub(super) fn with_values<'a>(
    rows: &'a Slots,
    column: &Binding,
    tables: &[Table],
) -> Cow<'a, Slots> {
    let table = &tables[column.table];
    let members = column.subscription.map(|at| &table.members[at].set);
    members.map_or(Cow::Borrowed(rows), |members| Cow::Owned(rows.within(members, &table.rows)))
}
