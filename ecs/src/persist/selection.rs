//! Which rows are written: all of a world, or those of a parcel.

use std::collections::HashMap;
use std::ops::Range;

use super::catalog::Catalog;
use crate::bits::SlotSet;
use crate::id::RawId;
use crate::table::NONE;
use crate::world::{Layout, State};

#[derive(Clone)]
pub enum Slots {
    Run(Range<usize>),
    List(Vec<u32>),
}

impl Slots {
    pub(super) fn list(slots: impl Iterator<Item = usize>) -> Self {
        Self::List(slots.map(|slot| slot as u32).collect())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::List(list) => list.len(),
        }
    }

    #[inline]
    pub(super) fn nth(&self, nth: usize) -> usize {
        match self {
            Self::Run(run) => run.start + nth,
            Self::List(list) => list[nth] as usize,
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).map(|nth| self.nth(nth))
    }

    pub(super) fn within(&self, set: &SlotSet) -> Self {
        match self {
            Self::Run(run) => Self::list(set.iter().filter(|slot| run.contains(slot))),
            Self::List(_) => Self::list(self.iter().filter(|&slot| set.contains(slot))),
        }
    }
}

pub(super) struct Selection {
    /// By table, in the order in which they are written.
    pub(super) rows: Vec<Slots>,
    /// For a parcel: where among those each table and slot is.
    positions: Option<HashMap<(usize, u32), u32>>,
}

impl Selection {
    pub(super) fn everything<W: Layout>(state: &State<W>) -> Self {
        Self {
            rows: state.tables.iter().map(|rows| Slots::Run(0..rows.len())).collect(),
            positions: None,
        }
    }

    /// The live entities `roots`, each once, and all that their despawn would take along.
    pub(super) fn with_cascades<W: Layout>(
        state: &State<W>,
        catalog: &Catalog<W>,
        mut roots: Vec<(usize, RawId)>,
    ) -> Self {
        let (mut rows, mut positions) = (vec![Vec::new(); state.tables.len()], HashMap::new());
        let cascades: Vec<_> =
            catalog.columns.iter().filter(|it| it.column.info().cascade).collect();
        let (mut next, mut children) = (0, Vec::new());
        while let Some(&(table, id)) = roots.get(next) {
            next += 1;
            let slot = state.tables[table].slot_with_index(id.index) as u32;
            let position = rows[table].len() as u32;
            if *positions.entry((table, slot)).or_insert(position) != position {
                continue;
            }
            rows[table].push(slot);
            for entry in cascades.iter().filter(|entry| entry.target == Some(table)) {
                entry.column.children(state, id, &mut children);
                roots.extend(children.drain(..).map(|child| (entry.table, child)));
            }
        }
        Self { rows: rows.into_iter().map(Slots::List).collect(), positions: Some(positions) }
    }

    /// The row that a slot is in what is written, or `NONE`.
    pub(super) fn position(&self, table: usize, slot: u32) -> u32 {
        self.positions.as_ref().map_or(slot, |all| all.get(&(table, slot)).copied().unwrap_or(NONE))
    }
}
