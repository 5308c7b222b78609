//! Where each entity of the grid was in the last tick, to find teleports and births between
//! searches.
//!
//! The grid's own copy of the positions cannot serve. It is by slot and has no ids, so a row that
//! moves into a dead entity's slot looks like a teleport, and a hidden death would start a search
//! that a client can see. The grid also overwrites its copy for each reader, many times in a tick.

use super::store::Entity;
use crate::runtime::simd::prefetch;

/// Any position, as three axes.
pub(super) type Spot = [f64; 3];

/// How a grid's radius is measured.
#[derive(Clone, Copy, Default)]
pub(super) struct Space {
    /// The bounds of each axis that wraps.
    pub(super) loops: [Option<[f64; 2]>; 3],
    pub(super) is_cubic: bool,
    /// How far the grid's distances can differ from these, besides a relative error.
    pub(super) rounding: f64,
}

impl Space {
    pub(super) fn wrap(&self, spot: Spot) -> Spot {
        std::array::from_fn(|axis| match self.loops[axis] {
            Some([min, max]) => min + (spot[axis] - min).rem_euclid(max - min),
            None => spot[axis],
        })
    }

    /// Both spots must be wrapped.
    #[inline]
    pub(super) fn distance_sq(&self, a: Spot, b: Spot) -> f64 {
        let square = |axis: usize| {
            let gap = (a[axis] - b[axis]).abs();
            self.loops[axis].map_or(gap, |[min, max]| gap.min(max - min - gap)).powi(2)
        };
        square(0) + square(1) + if self.is_cubic { square(2) } else { 0.0 }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Seen {
    spot: Spot,
    generation: u32,
    /// Twice the tick in which the entity was last seen, plus one if it jumped then. It wraps
    /// around.
    stamp: u32,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub(super) space: Space,
    /// By table and id index.
    seen: Vec<Vec<Seen>>,
    /// The stamp of this tick.
    now: u32,
    longest_walk_sq: f64,
    /// The square of the longest move in this tick that was no jump.
    stride_sq: f64,
    /// The entities that were born or have teleported in this tick, sorted by their new first
    /// coordinate.
    landings: Vec<(Spot, Entity)>,
}

impl Tracker {
    pub(super) fn begin(&mut self, tables: usize, longest_walk: f64) {
        self.seen.resize(tables, Vec::new());
        self.landings.clear();
        (self.now, self.longest_walk_sq, self.stride_sq) =
            (self.now.wrapping_add(2), longest_walk.powi(2), 0.0);
    }

    /// Notes where an entity is. Only a public entity can come into a view, so only its moves
    /// count.
    #[inline(always)]
    pub(super) fn note(&mut self, Entity { net_type, id }: Entity, spot: Spot, is_public: bool) {
        let (all, index, generation) =
            (&mut self.seen[net_type], id.index as usize, id.generation.get());
        if index >= all.len() {
            all.resize(index + 1, Seen::default());
        }
        let before = all[index];
        let step_sq =
            if before.spot == spot { 0.0 } else { self.space.distance_sq(before.spot, spot) };
        let was_here =
            before.generation == generation && before.stamp & !1 == self.now.wrapping_sub(2);
        let has_jumped = !was_here || step_sq > self.longest_walk_sq;
        all[index] = Seen { spot, generation, stamp: self.now + u32::from(has_jumped) };
        if is_public && has_jumped {
            self.landings.push((spot, Entity { net_type, id }));
        } else if is_public && step_sq > self.stride_sq {
            self.stride_sq = step_sq;
        }
    }

    pub(super) fn finish(&mut self) {
        self.landings.sort_unstable_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    }

    #[inline]
    fn seen(&self, Entity { net_type, id }: Entity) -> Option<&Seen> {
        self.seen
            .get(net_type)?
            .get(id.index as usize)
            .filter(|it| it.generation == id.generation.get())
    }

    #[inline]
    pub(super) fn prefetch(&self, Entity { net_type, id }: Entity) {
        self.seen
            .get(net_type)
            .and_then(|all| all.get(id.index as usize))
            .inspect(|it| prefetch(*it));
    }

    /// Where an entity is, if it is in the grid.
    #[inline]
    pub(super) fn spot(&self, entity: Entity) -> Option<Spot> {
        self.seen(entity).filter(|it| it.stamp & !1 == self.now).map(|it| it.spot)
    }

    /// Whether an entity has teleported or left the grid in this tick.
    #[inline]
    pub(super) fn has_jumped(&self, entity: Entity) -> bool {
        self.seen(entity)
            .is_some_and(|it| it.stamp == self.now + 1 || it.stamp & !1 == self.now.wrapping_sub(2))
    }

    /// The longest move in this tick that was no jump.
    pub(super) fn stride(&self) -> f64 {
        self.stride_sq.sqrt()
    }

    pub(super) fn has_landing_near(
        &self,
        centre: Spot,
        reach: f64,
        counts: impl Fn(Entity) -> bool,
    ) -> bool {
        let is_near_at = |x: f64| {
            let first = self.landings.partition_point(|it| it.0[0] < x - reach);
            let mut band = self.landings[first..].iter().take_while(|it| it.0[0] <= x + reach);
            band.any(|&(spot, entity)| {
                self.space.distance_sq(spot, centre) <= reach * reach && counts(entity)
            })
        };
        let is_near_an_image = |[min, max]: [f64; 2]| {
            is_near_at(centre[0] - (max - min)) || is_near_at(centre[0] + (max - min))
        };
        is_near_at(centre[0]) || self.space.loops[0].is_some_and(is_near_an_image)
    }
}
