//! Searches among some of a grid's entities: those of one layer, or those of one priority in it.
//!
//! Rooms lie on top of each other, and a crowd hides the few who matter. In the whole grid a search for
//! either would cost by all entities that are near. Each district gets its cells when it is first searched in a tick.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::priorities::Priorities;
use super::space::Spot;
use super::survey::Hit;
use super::tracker::Tracker;
use crate::spatial::{CellSnapshot, Search};
use crate::table::Table;

/// A layer, and a priority unless it is the whole layer.
pub(super) type District = (u64, Option<u8>);

#[derive(Default)]
struct Members {
    /// Each with its net type and slot, in the order of the ids.
    list: Vec<(Spot, u32, u32)>,
    cells: OnceLock<CellSnapshot<Spot>>,
}

pub(super) struct Districts<'a> {
    /// The net types that a search finds.
    searched: &'a [usize],
    tables: &'a [Table],
    tracker: &'a Tracker,
    priorities: &'a Priorities,
    members: OnceLock<HashMap<District, Members>>,
}

impl<'a> Districts<'a> {
    pub(super) fn new(
        searched: &'a [usize],
        tables: &'a [Table],
        tracker: &'a Tracker,
        priorities: &'a Priorities,
    ) -> Self {
        Self { searched, tables, tracker, priorities, members: OnceLock::new() }
    }

    fn list_members(&self) -> HashMap<District, Members> {
        let Self { searched, tables, tracker, priorities, .. } = *self;
        let mut all = HashMap::<_, Members>::new();
        for (entity, spot) in searched.iter().flat_map(|&net_type| tracker.all(net_type)) {
            let (layer, priority) = (tracker.layers.of(entity).unwrap_or(0), priorities.of(entity));
            let whole = tracker.layers.are_used.then_some(None);
            let its_own = (priority > priorities.lowest).then_some(Some(priority));
            for class in whole.into_iter().chain(its_own) {
                let slot = entity.slot(tables).expect("it is in the grid");
                let member = (spot, entity.net_type as u32, slot as u32);
                all.entry((layer, class)).or_default().list.push(member);
            }
        }
        all
    }

    /// As a [`SearchFn`](super::survey::SearchFn), and always sorted.
    pub(super) fn search(
        &self,
        district: District,
        (centre, radius): (Spot, f64),
        count: usize,
        found: &mut Vec<Hit>,
    ) {
        found.clear();
        let all = self.members.get_or_init(|| self.list_members());
        let Some(Members { list, cells }) = all.get(&district) else { return };
        let cells = cells.get_or_init(|| self.tracker.space.snapshot(list.iter().map(|it| it.0)));
        found.extend(cells.nearest_within(centre, radius, count).sorted().iter().map(|hit| {
            let (_, net_type, slot) = list[hit.id as usize];
            Hit { net_type, slot, distance_sq: hit.dist_sq }
        }));
    }
}
