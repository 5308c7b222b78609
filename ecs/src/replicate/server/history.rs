//! Where the entities in the store were in the last ticks, and from that, where one client drew them.

use std::collections::VecDeque;

use super::net_ids::NetIds;
use super::space::Spot;
use super::store::Store;
use super::timeline::{Stay, Timeline};
use super::tracker::Tracker;
use crate::AnyId;
use crate::replicate::letter::Glance;
use crate::replicate::schema::{Part, Schema};
use crate::replicate::values::on_step;
use crate::storage::bits::WORD;

/// How many ticks are kept before the earliest moment, for the entities that had to wait for an update.
const MARGIN: u32 = 96;

/// How a client has the positions of one net type.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawing {
    step: Option<f64>,
    is_interpolated: bool,
    /// Whether an entity stays until its departure is drawn.
    lingers: bool,
    /// Whether its owner draws it in the present.
    is_predictable: bool,
}

impl Drawing {
    /// `column` is the first of the position.
    pub(super) fn of(schema: &Schema, net_type: usize, column: &str) -> Option<Self> {
        let about = &schema.types[net_type];
        let Part { step, numbers, .. } =
            about.parts.iter().find(|it| it.under.is_none() && it.field == column)?;
        let (lingers, is_predictable) = (about.interpolated != 0, about.is_predictable);
        Some(Self { step: *step, is_interpolated: numbers.is_some(), lingers, is_predictable })
    }
}

#[derive(Clone, Copy)]
struct Place {
    /// NaN for an entity outside the grid.
    spot: Spot,
    /// The tick of its latest teleport.
    jumped_at: u32,
}

#[derive(Default)]
pub(super) struct History {
    limit: u32,
    /// By net type.
    drawings: Vec<Option<Drawing>>,
    /// By tick, up to `newest`, and by key.
    frames: VecDeque<Vec<Place>>,
    newest: u32,
}

impl History {
    pub(super) fn ticks_kept(&self) -> u32 {
        if self.newest == 0 { 0 } else { self.limit + MARGIN }
    }

    pub(super) fn record(
        &mut self,
        (store, tracker, schema): (&Store, &Tracker, &Schema),
        drawings: &[Option<Drawing>],
        limit: u32,
    ) {
        if self.newest + 1 != store.now {
            self.frames.clear();
        }
        (self.newest, self.limit) = (store.now, limit);
        drawings.clone_into(&mut self.drawings);
        let surplus = (self.frames.len() + 1).saturating_sub(self.ticks_kept() as usize);
        let mut frame = self.frames.drain(..surplus).next_back().unwrap_or_default();
        frame.clear();
        frame.extend(store.watched().map(|entry| {
            let place = entry.and_then(|entry| {
                let (net_type, spot) = (entry.entity.net_type, tracker.spot(entry.entity)?);
                let (step, jump) = (drawings[net_type]?.step, schema.types[net_type].jump);
                let spot = spot.map(|axis| step.map_or(axis, |step| on_step(axis, step)));
                let jumped_at = if jump == 0 {
                    0
                } else {
                    store.values(entry)[jump.trailing_zeros() as usize].changed
                };
                Some(Place { spot, jumped_at })
            });
            place.unwrap_or(Place { spot: [f64::NAN; 3], jumped_at: 0 })
        }));
        self.frames.push_back(frame);
    }

    fn oldest(&self) -> u32 {
        self.newest + 1 - self.frames.len() as u32
    }

    #[inline(always)]
    fn place(&self, stay: &Stay, tick: u32) -> Option<Place> {
        let nth = self.frames.len().checked_sub((self.newest.checked_sub(tick)? + 1) as usize)?;
        self.frames[nth].get(stay.key as usize).copied().filter(|it| !it.spot[0].is_nan())
    }

    /// The entities that a client drew in places that are `wanted`, sorted, and where. It follows the
    /// mirror's rules, from the packets that the mirror had.
    pub(super) fn as_seen(
        &self,
        glance: Glance,
        (net_ids, store): (&NetIds, &Store),
        wanted: impl Fn(Spot) -> bool,
    ) -> Vec<(AnyId, Spot)> {
        let Some(timeline) = &net_ids.timeline else { return Vec::new() };
        let earliest = self.newest.saturating_sub(self.limit);
        let (newest, moment) = (glance.tick.max(earliest), glance.moment().max(earliest.into()));
        let had = timeline.packets.iter().rev().filter(|it| it.was_delivered && it.tick <= newest);
        let had = Vec::from_iter(had);
        // The ticks of the packets that were up to date about a stay's net id, the latest first.
        let told = |stay: Stay| {
            let since = had.iter().take_while(move |sent| sent.tick >= stay.entered);
            since.filter(move |sent| !sent.stale.contains(stay.net_id)).map(|sent| sent.tick)
        };
        let has_arrived = |stay: &Stay| {
            stay.had_arrived_before(timeline.first_tick())
                || told(*stay).any(|tick| tick < stay.left)
        };
        let present = || {
            let stay = |net_id: usize| timeline.stay(net_id, &net_ids.blocks[net_id / WORD], store);
            net_ids.each(|block| block.known).map(stay)
        };
        let sighting = |stay: Stay| {
            let spot = self.drawn(&stay, told(stay), moment, timeline).filter(|&it| wanted(it))?;
            Some((store.id_of(stay.entity).filter(|_| has_arrived(&stay))?, spot))
        };
        let mut seen = Vec::new();
        present().for_each(|stay| seen.extend(sighting(stay).filter(|_| !stay.is_undone(store))));
        for (nth, &stay) in timeline.ended.iter().enumerate() {
            // An entity that comes back takes the place of its former self.
            let is_back = |later: Stay| later.entity == stay.entity && has_arrived(&later);
            let mut later = present().chain(timeline.ended.range(nth + 1..).copied());
            seen.extend(sighting(stay).filter(|_| !later.any(is_back)));
        }
        seen.sort_unstable_by_key(|it| it.0);
        seen
    }

    #[inline(always)]
    fn drawn(
        &self,
        stay: &Stay,
        told: impl Iterator<Item = u32>,
        moment: f64,
        timeline: &Timeline,
    ) -> Option<Spot> {
        let drawing = self.drawings.get(stay.entity.net_type).copied()??;
        if stay.is_owned && drawing.is_predictable {
            return self
                .place(stay, self.newest)
                .filter(|_| stay.left == u32::MAX)
                .map(|it| it.spot);
        }
        let (mut before, mut after) = (None, None);
        for tick in told {
            let is_past = f64::from(tick) <= moment;
            if tick >= stay.left && (is_past || !drawing.lingers) {
                return None;
            } else if tick < stay.left && (is_past || !drawing.is_interpolated) {
                before = Some(tick);
                break;
            } else if tick < stay.left {
                after = Some(tick);
            }
        }
        let (Some(before), Some(after)) = (before, after) else {
            // It waits at its one value. A client that withholds its receipts gains nothing by that.
            let limit = self.newest.saturating_sub(self.limit).min(stay.left - 1);
            let tick = before.or(after).unwrap_or(0);
            let tick = if tick < limit { tick.max(timeline.last_told(stay, limit)) } else { tick };
            return Some(self.place(stay, tick.max(self.oldest()))?.spot);
        };
        let (from, to) = (self.place(stay, before)?, self.place(stay, after));
        let to = to.filter(|it| it.jumped_at <= before).unwrap_or(from);
        let share = (moment - f64::from(before)) / f64::from(after - before);
        Some(std::array::from_fn(|axis| {
            from.spot[axis] + (to.spot[axis] - from.spot[axis]) * share
        }))
    }
}
