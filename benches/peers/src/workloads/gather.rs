//! Spatial searches, on a snapshot of the entities' cells.

use ecs::spatial::{CellSnapshot, GridLayout, Hits, Search};
use rivals::race::Race;
use rivals::workloads::gather::{CELL, Index, NEAREST, Point, RADIUS, Scene, ZONE};

use crate::PLAIN;

struct Slotwise {
    snapshot: CellSnapshot<Point>,
    hits: Hits<f32>,
    /// The last search. `Found` borrows the buffer, so `found` repeats it.
    last: (Point, bool),
}

impl Default for Slotwise {
    fn default() -> Self {
        let layout = GridLayout::bounded([0.0; 2], [ZONE; 2], CELL).expect("a sound layout");
        Self { snapshot: CellSnapshot::new(layout), hits: Hits::new(), last: Default::default() }
    }
}

impl Index for Slotwise {
    fn build(&mut self, entities: &[Point], _: bool) {
        self.snapshot.rebuild((0..).zip(entities));
    }

    fn gather(&mut self, viewer: Point) {
        self.last = (viewer, false);
        let _ = self.snapshot.gather(viewer, RADIUS, &mut self.hits);
    }

    fn nearest(&mut self, viewer: Point) {
        self.last = (viewer, true);
        let _ = self.snapshot.nearest_k(viewer, RADIUS, NEAREST, &mut self.hits);
    }

    fn found(&self) -> impl Iterator<Item = (u32, f32)> {
        let mut hits = Hits::new();
        let found = match self.last {
            (viewer, true) => self.snapshot.nearest_k(viewer, RADIUS, NEAREST, &mut hits),
            (viewer, false) => self.snapshot.gather(viewer, RADIUS, &mut hits),
        };
        found.map(|hit| (hit.id, hit.dist_sq)).collect::<Vec<_>>().into_iter()
    }
}

pub fn enter((race, scene): (Race, Scene)) -> Race {
    race.enter(PLAIN, || scene.contender::<Slotwise>())
}
