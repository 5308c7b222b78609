//! Where each entity of the grid was in the last tick, to find teleports and births between
//! searches.
//!
//! The grid's own copy of the positions cannot serve. It is by slot and has no ids, so a row that
//! moves into a dead entity's slot looks like a teleport, and a hidden death would start a search
//! that a client can see. The grid also overwrites its copy for each reader, many times in a tick.

use super::layers::Layers;
use super::space::{Space, Spot};
use super::store::Entity;
use crate::names::id::RawId;
use crate::replicate::schema::NetType;
use crate::runtime::simd::prefetch;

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
    /// The entities that were born or have teleported in this tick, sorted by their layer and their
    /// new first coordinate.
    landings: Vec<(u64, Spot, Entity)>,
    pub(super) layers: Layers,
    /// The entities that have not jumped, and whose moves a client must not interpolate all the same:
    /// those that have crossed a wrapping edge, and those that the program named. It ends up sorted.
    pub(super) snaps: Vec<Entity>,
}

impl Tracker {
    pub(super) fn begin(&mut self, tables: usize, longest_walk: f64) {
        self.seen.resize(tables, Vec::new());
        self.landings.clear();
        self.snaps.clear();
        (self.now, self.longest_walk_sq, self.stride_sq) =
            (self.now.wrapping_add(2), longest_walk.powi(2), 0.0);
    }

    /// Notes where an entity is. Only a public entity can come into a view, so only its moves
    /// count.
    #[inline(always)]
    pub(super) fn note(&mut self, Entity { net_type, id }: Entity, spot: Spot, about: &NetType) {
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
        let (entity, is_public) = (Entity { net_type, id }, about.is_public());
        let has_jumped = !was_here
            || step_sq > self.longest_walk_sq
            || about.is_layered && self.layers.has_changed(entity);
        all[index] = Seen { spot, generation, stamp: self.now + u32::from(has_jumped) };
        if is_public && has_jumped {
            self.landings.push((self.layers.of(entity).unwrap_or(0), spot, entity));
        } else if is_public && step_sq > self.stride_sq {
            self.stride_sq = step_sq;
        }
        if about.jump != 0 && self.space.has_edge_between(before.spot, spot) {
            self.snaps.push(entity);
        }
    }

    pub(super) fn finish(&mut self) {
        self.landings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));
        self.snaps.sort_unstable();
    }

    /// Every entity of the grid in a table, with its spot.
    pub(super) fn all(&self, net_type: usize) -> impl Iterator<Item = (Entity, Spot)> {
        let seen = (0..).zip(&self.seen[net_type]).filter(|it| it.1.stamp & !1 == self.now);
        seen.filter_map(move |(index, it)| {
            let id = RawId { index, generation: it.generation.try_into().ok()? };
            Some((Entity { net_type, id }, it.spot))
        })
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

    /// `counts` is given an entity and the square of its distance.
    #[inline]
    pub(super) fn has_landing_near(
        &self,
        (layer, centre): (u64, Spot),
        reach: f64,
        mut counts: impl FnMut(Entity, f64) -> bool,
    ) -> bool {
        let mut is_near_at = |x: f64| {
            let first = self.landings.partition_point(|it| (it.0, it.1[0]) < (layer, x - reach));
            let band = self.landings[first..].iter();
            band.take_while(|it| it.0 == layer && it.1[0] <= x + reach).any(|&(_, spot, entity)| {
                let distance_sq = self.space.distance_sq(spot, centre);
                distance_sq <= reach * reach && counts(entity, distance_sq)
            })
        };
        let period = self.space.loops[0].map(|[min, max]| max - min);
        is_near_at(centre[0])
            || period.is_some_and(|it| is_near_at(centre[0] - it) || is_near_at(centre[0] + it))
    }
}
