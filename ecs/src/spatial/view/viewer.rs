//! Interest management: what one client knows, and what to tell it next.

use std::hash::Hash;
use std::{fmt, mem};

use fearless_simd::dispatch;

use super::id_table::IdTable;
use crate::runtime::simd;
use crate::spatial::geometry::number::Distance;
use crate::spatial::search::api::{CoordOf, HitOf, hit};
use crate::spatial::search::select::{greatest, keep_nearest};
use crate::spatial::{Cell, CellSubscription, Coord, Hits, Position, Search};

/// The priority that a viewer's nearest entity gains in a tick. Its farthest gains one.
const NEAREST_WEIGHT: f32 = 4.0;

/// How much a [`Viewer`] knows and is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ViewLimits {
    /// The most updates in a tick. The default, 58, is about what fits one packet.
    pub budget: u16,
    /// The most entities that a viewer knows. Where more are in range, it knows the nearest. The
    /// default is 100.
    pub max_known: u16,
}

impl ViewLimits {
    /// The limits with these values.
    #[must_use]
    pub const fn new(budget: u16, max_known: u16) -> Self {
        Self { budget, max_known }
    }
}

impl Default for ViewLimits {
    fn default() -> Self {
        Self { budget: 58, max_known: 100 }
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Known<Id> {
    pub(crate) id: Id,
    pub(crate) priority: f32,
}

/// What one client knows: its cells, and the entities in its view with their priorities.
///
/// `Id` is the id type of what it searches. Keep it in a column, and serve all viewers in a `par_`
/// loop with a [`ViewScratch`] for each worker: the result does not depend on the threads.
///
/// Each tick a known entity gains priority: four if it is at the viewer, down to one if it is the
/// farthest known. The entities with the most priority are updated and start again from zero. So
/// nearer ones are updated more often, and none waits longer than `5 · ⌈max_known / budget⌉` ticks.
///
/// ```
/// use ecs::spatial::{CellSnapshot, GridLayout, ViewScratch, Viewer};
///
/// let mut places = CellSnapshot::new(GridLayout::bounded([0.0_f32; 2], [1000.0; 2], 50.0)?);
/// places.rebuild([(1, [10.0, 0.0]), (2, [500.0, 0.0])]);
///
/// let (mut viewer, mut scratch) = (Viewer::default(), ViewScratch::default());
/// viewer.update(&places, [0.0, 0.0], 100.0, &mut scratch);
/// let moved = viewer.update(&places, [450.0, 0.0], 100.0, &mut scratch);
/// assert!(moved.entered().map(|hit| hit.id).eq([2]));
/// assert_eq!(moved.left(), [1]);
/// # Ok::<(), ecs::spatial::LayoutError>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "persist", derive(serde::Serialize))]
pub struct Viewer<Id> {
    pub(crate) limits: ViewLimits,
    pub(crate) cells: CellSubscription,
    pub(crate) known: Vec<Known<Id>>,
}

impl<Id> Default for Viewer<Id> {
    fn default() -> Self {
        Self::new(ViewLimits::default())
    }
}

impl<Id> Viewer<Id> {
    /// Makes a viewer that knows nothing yet.
    #[must_use]
    pub fn new(limits: ViewLimits) -> Self {
        Self { limits, cells: CellSubscription::default(), known: Vec::new() }
    }

    /// The cells that the viewer subscribed to in its last update.
    #[must_use]
    pub fn cells(&self) -> CellSubscription {
        self.cells
    }

    /// The entities that have entered its view and not left.
    pub fn known(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.known.iter().map(|known| &known.id)
    }
}

impl<Id: Copy + Ord + Hash> Viewer<Id> {
    /// Moves the view to `center` and works out what to tell the client. Call it once a tick.
    ///
    /// A viewer that is itself in `search` sees itself.
    ///
    /// # Panics
    /// If two of the entities that it would know have the same id or [key](Search::keyed_by).
    pub fn update<'a, S: Search<Id = Id>>(
        &mut self,
        search: &'a S,
        center: impl Position<Point = S::Point>,
        radius: CoordOf<S>,
        scratch: &'a mut ViewScratch<Id, CoordOf<S>>,
    ) -> ViewUpdate<'a, S> {
        let cells = search.layout().subscription(center.point(), radius);
        let cells_before = mem::replace(&mut self.cells, cells);
        let _ = search.nearest_k(center, radius, self.limits.max_known.into(), &mut scratch.hits);
        self.carry_over(search, scratch);
        self.pick_updates(&mut scratch.due);
        ViewUpdate { search, scratch, cells, cells_before }
    }

    /// Replaces the known entities with the hits. Lists who entered, who left, and who can be updated.
    fn carry_over<S: Search<Id = Id>>(
        &mut self,
        search: &S,
        scratch: &mut ViewScratch<Id, CoordOf<S>>,
    ) {
        let ViewScratch { hits, due, before, table, entered, left } = scratch;
        let (keys, dists) = (&hits.ids[..hits.len], &hits.dists[..hits.len]);
        mem::swap(before, &mut self.known);
        self.known.clear();
        // A pass of its own, so that the cache misses of finding the ids overlap.
        self.known.extend(keys.iter().map(|&key| Known { id: search.id(key), priority: 0.0 }));
        table.fill(before, |known| known.id);
        entered.clear();
        due.make_room(hits.len);

        let slope = f64::from(NEAREST_WEIGHT - 1.0) / greatest(dists).approximate();
        let (before, positions, priorities) =
            (&mut before[..], &mut due.ids[..], &mut due.dists[..]);
        let mut stayed = 0;
        for ((at, known), dist) in (0..).zip(&mut self.known).zip(dists) {
            let Some(old) = table.find(before, |known| known.id, known.id) else {
                entered.push(at);
                continue;
            };
            assert!(old.priority != STAYED, "{SHARED_ID}");
            // If all hits are at the viewer, or infinitely far, the product is NaN and each gains one.
            let weight = NEAREST_WEIGHT - (dist.approximate() * slope) as f32;
            known.priority =
                mem::replace(&mut old.priority, STAYED) + if weight > 1.0 { weight } else { 1.0 };
            (positions[stayed], priorities[stayed]) = (at, known.priority);
            stayed += 1;
        }
        assert!(table.fill(entered, |&at| self.known[at as usize].id), "{SHARED_ID}");
        due.len = stayed;
        left.clear();
        let gone = before.iter().filter(|old| old.priority != STAYED).take(before.len() - stayed);
        left.extend(gone.map(|old| old.id));
    }

    /// Picks the highest priorities. Subtracted from the highest they are distances, so
    /// `keep_nearest` serves.
    fn pick_updates(&mut self, due: &mut Hits<f32>) {
        let highest = greatest(&due.dists[..due.len]);
        due.dists[..due.len].iter_mut().for_each(|priority| *priority = highest - *priority);
        let (budget, id) = (self.limits.budget.into(), |at: u32| self.known[at as usize].id);
        dispatch!(simd::level(), simd => keep_nearest(simd, due, budget, highest, &id));
        due.ids[..due.len].iter().for_each(|&at| self.known[at as usize].priority = 0.0);
    }
}

/// In place of the priority of an old entry that is still known.
const STAYED: f32 = -1.0;

const SHARED_ID: &str =
    "two entities in a viewer's range have the same id or key: give each its own";

/// The reusable memory of [`Viewer::update`]. Keep one for each worker.
pub struct ViewScratch<Id, C: Coord> {
    hits: Hits<C>,
    /// The entities to update and the entities that entered, as positions in `hits`.
    due: Hits<f32>,
    entered: Vec<u32>,
    left: Vec<Id>,
    before: Vec<Known<Id>>,
    table: IdTable,
}

impl<Id, C: Coord> crate::Clear for ViewScratch<Id, C> {
    // Each update overwrites it.
    #[inline]
    fn clear(&mut self) {}
}

impl<Id, C: Coord> Default for ViewScratch<Id, C> {
    fn default() -> Self {
        let (hits, due, entered, left, before, table) = Default::default();
        Self { hits, due, entered, left, before, table }
    }
}

impl<Id, C: Coord> fmt::Debug for ViewScratch<Id, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewScratch").finish_non_exhaustive()
    }
}

/// What to tell one client in this tick, from [`Viewer::update`].
#[must_use = "the viewer now takes the client to know all this"]
pub struct ViewUpdate<'a, S: Search> {
    search: &'a S,
    scratch: &'a ViewScratch<S::Id, CoordOf<S>>,
    cells: CellSubscription,
    cells_before: CellSubscription,
}

impl<'a, S: Search> ViewUpdate<'a, S> {
    /// The entities that have come into view. They do not count against the budget.
    pub fn entered(&self) -> impl ExactSizeIterator<Item = HitOf<S>> + use<'a, S> {
        self.hits_at(&self.scratch.entered)
    }

    /// The entities that have gone out of view, died, or are no longer among the nearest.
    #[must_use]
    pub fn left(&self) -> &'a [S::Id] {
        &self.scratch.left
    }

    /// The entities known from before whose state is due to be sent: at most the budget.
    pub fn updated(&self) -> impl ExactSizeIterator<Item = HitOf<S>> + use<'a, S> {
        self.hits_at(&self.scratch.due.ids[..self.scratch.due.len])
    }

    /// The cells that the viewer has begun to subscribe to.
    pub fn cells_entered(&self) -> impl Iterator<Item = Cell> + use<S> {
        self.cells.difference(self.cells_before)
    }

    /// The cells that the viewer no longer subscribes to.
    pub fn cells_left(&self) -> impl Iterator<Item = Cell> + use<S> {
        self.cells_before.difference(self.cells)
    }

    fn hits_at(
        &self,
        positions: &'a [u32],
    ) -> impl ExactSizeIterator<Item = HitOf<S>> + use<'a, S> {
        let (search, hits) = (self.search, &self.scratch.hits);
        positions.iter().map(|&at| hit(search, hits.ids[at as usize], hits.dists[at as usize]))
    }
}

impl<S: Search> fmt::Debug for ViewUpdate<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entered, left, updated) =
            (self.entered().len(), self.left().len(), self.updated().len());
        let mut fields = f.debug_struct("ViewUpdate");
        fields.field("entered", &entered).field("left", &left).field("updated", &updated).finish()
    }
}
