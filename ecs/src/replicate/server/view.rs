//! Which entities a client should know.
//!
//! A search is made every few ticks, and at once after a jump. In between, entities only go: those
//! that die, are hidden, or walk out of the radius.

use super::places::{Block, Finder, Interest, Places, Reason};
use super::settings::{MAX_KNOWN, Settings};
use super::store::{Entity, Fate, Key, Store};
use super::tracker::{Spot, Tracker};
use crate::AnyId;
use crate::bits::{WORD, bit, ones};
use crate::replicate::schema::Schema;
use crate::spatial::z_order;
use crate::table::Table;

/// The share of the radius beyond which an entity is measured in every tick.
const FRINGE: f64 = 0.875;
/// By how much a kind's priority is multiplied for what is closest, or is there wherever it is.
const CLOSEST: u8 = 4;

pub(super) struct Hit {
    pub(super) entity: Entity,
    pub(super) distance_sq: f64,
}

/// Lists so many of the nearest within the radius.
pub(super) type SearchFn<'a> = dyn Fn(Spot, usize, &mut Vec<Hit>) + Sync + 'a;
pub(super) type HideFn<'a> = dyn Fn(u64, AnyId) -> bool + Sync + 'a;

/// What all clients look at in one tick.
pub(super) struct Survey<'a> {
    pub(super) now: u32,
    pub(super) settings: &'a Settings,
    pub(super) schema: &'a Schema,
    pub(super) tables: &'a [Table],
    pub(super) store: &'a Store,
    pub(super) tracker: &'a Tracker,
    pub(super) always: &'a [Entity],
    /// Whether every client must search.
    pub(super) is_upheaval: bool,
    pub(super) search: Option<&'a SearchFn<'a>>,
    pub(super) hides: Option<&'a HideFn<'a>>,
}

#[derive(Default)]
pub(super) struct Scratch {
    hits: Vec<Hit>,
    /// Those of the hits.
    keys: Vec<Key>,
    pinned: Vec<(Entity, Interest)>,
    /// By block: the places that a search has found again.
    kept: Vec<u64>,
    /// By block: those that were owned before it.
    owned: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Focus {
    Entity(AnyId),
    Point(Spot),
}

#[derive(Default)]
pub(super) struct View {
    pub(super) client: u64,

    pub(super) focus: Option<Focus>,
    /// In order.
    pub(super) owned: Vec<AnyId>,
    /// Whether the last search still stands.
    pub(super) is_current: bool,
    searched_at: u32,
    centre: Option<Spot>,
    /// Whatever lands within this would have been found.
    reach: f64,
    /// How far things can move before one that is not on the fringe may be out of the radius.
    slack: f64,
    has_fringe: bool,
    /// What the last look found to be new.
    pub(super) arrivals: Vec<(Entity, Interest)>,
    /// Whether some have to wait for places.
    pub(super) is_waiting: bool,
    /// Whether it has more owned and always relevant entities than it can know.
    pub(super) is_overfull: bool,
    /// What has gone in this tick.
    pub(super) departures: Vec<Key>,
}

/// Whether arrivals must wait, which bounds the places of a client that acknowledges no departures.
fn is_congested(places: &Places, settings: &Settings) -> bool {
    places.count(|block| block.leaving) > settings.max_known.max(WORD)
}

impl View {
    /// Where its focus is, if that is anywhere.
    #[inline]
    pub(super) fn focus_now(&self, survey: &Survey) -> Option<Spot> {
        match self.focus? {
            Focus::Entity(id) => survey.tracker.spot(Entity::of(id, survey.schema)?),
            Focus::Point(spot) => Some(survey.tracker.space.wrap(spot)),
        }
    }

    /// Clients with the same `turn` search in the same ticks.
    pub(super) fn look(
        &mut self,
        turn: u32,
        places: &mut Places,
        survey: &Survey,
        finder: &mut Finder,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, store, tracker, .. } = *survey;
        let centre = self.focus_now(survey);
        let moved = match (self.centre, centre) {
            (Some(before), Some(now)) => tracker.space.distance_sq(before, now).sqrt(),
            (None, Some(_)) => f64::INFINITY,
            (_, None) => 0.0,
        };
        self.centre = centre.or(self.centre);
        let has_jumped = moved > settings.longest_walk() || moved.is_infinite();
        let is_due = survey.now.wrapping_add(turn).is_multiple_of(settings.search_every)
            || survey.now - self.searched_at >= settings.search_every;
        let must_search = !self.is_current
            || has_jumped
            || is_due
            || survey.is_upheaval
            || self.is_waiting && !is_congested(places, settings)
            || self.centre.is_some_and(|centre| tracker.has_landing_near(centre, self.reach))
            || store.is_disturbed && self.drop_the_dead(places, store);
        if must_search {
            self.search(places, survey, finder, scratch);
        } else {
            self.slack -= moved + tracker.stride();
            self.trim(places, survey);
        }
    }

    /// A key by which clients that see much the same come together.
    pub(super) fn district(&self, radius: f64) -> u64 {
        let [x, y, _] =
            self.centre.unwrap_or_default().map(|axis| (axis / radius * 16.0) as i64 as u32);
        z_order::of_square([x, y])
    }

    /// Returns whether an entity has jumped.
    fn drop_the_dead(&mut self, places: &mut Places, store: &Store) -> bool {
        let mut has_jumped = false;
        for nth in 0..places.blocks.len() {
            for at in 0..WORD {
                match store.fates[places.blocks[nth].keys[at] as usize] {
                    Fate::Stayed => {}
                    Fate::Jumped => has_jumped = true,
                    Fate::Died => self.departures.push(places.remove(nth * WORD + at)),
                }
            }
        }
        has_jumped
    }

    /// Drops what is hidden or out of the radius by now.
    fn trim(&mut self, places: &mut Places, survey: &Survey) {
        if self.slack >= 0.0 && !self.has_fringe && survey.hides.is_none() {
            return;
        }
        let Survey { store, tracker, .. } = *survey;
        // What a search has found at the very radius must stay.
        let limit_sq = (survey.settings.radius * (1.0 + 1e-6) + tracker.space.rounding).powi(2);
        for nth in 0..places.blocks.len() {
            let block = &places.blocks[nth];
            let measured =
                if self.slack < 0.0 { block.known & !block.pinned } else { block.fringe };
            let asked = if survey.hides.is_some() { block.known & !block.owned } else { 0 };
            for place in ones(nth, measured | asked) {
                let entity = store.entries[places.key(place) as usize].entity;
                let is_within = |(a, b)| tracker.space.distance_sq(a, b) <= limit_sq;
                if measured & bit(place) != 0
                    && !tracker.spot(entity).zip(self.centre).is_some_and(is_within)
                    || self.is_hidden(entity, survey)
                {
                    self.departures.push(places.remove(place));
                }
            }
        }
    }

    #[inline]
    fn is_hidden(&self, entity: Entity, survey: &Survey) -> bool {
        survey.hides.is_some_and(|hides| {
            entity
                .any_id(survey.schema)
                .is_some_and(|id| hides(self.client, id) && self.owned.binary_search(&id).is_err())
        })
    }

    fn search(
        &mut self,
        places: &mut Places,
        survey: &Survey,
        finder: &mut Finder,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, schema, store, .. } = *survey;
        let Scratch { hits, keys, pinned, kept, owned } = scratch;
        places.blocks.iter().for_each(Block::prefetch);
        let is_congested = is_congested(places, settings);
        self.list_pinned(survey, pinned);
        self.list_nearest(survey, hits);
        let farthest_sq = hits
            .iter()
            .fold(0.0, |most, hit| if hit.distance_sq > most { hit.distance_sq } else { most });
        let (farthest, fringe) = (farthest_sq.sqrt(), settings.radius * FRINGE);
        self.reach = if hits.len() < settings.max_known {
            settings.radius
        } else {
            farthest.min(settings.radius)
        };
        (self.slack, self.has_fringe) =
            (settings.radius - farthest.min(fringe), farthest_sq > fringe * fringe);

        // A pass of its own, so that its cache misses overlap.
        keys.clear();
        keys.extend(hits.iter().map(|hit| store.key_of(hit.entity)));
        finder.turn_to(places, store.entries.len());
        kept.clear();
        kept.resize(places.blocks.len(), 0);
        owned.clear();
        owned.extend(places.blocks.iter().map(|block| block.owned));
        places.blocks.iter_mut().for_each(|block| block.undescribe(u64::MAX));
        for &(entity, interest) in &*pinned {
            match finder.place(places, store.key_of(entity)) {
                Some(place) => {
                    kept[place / WORD] |= bit(place);
                    places.blocks[place / WORD].describe(place, interest);
                }
                None => self.arrivals.push((entity, interest)),
            }
        }
        for (&Hit { entity, distance_sq }, &key) in hits.iter().zip(&*keys) {
            let halvings = u8::from(distance_sq * 8.0 > farthest_sq)
                + u8::from(distance_sq * 2.0 > farthest_sq);
            let weight = schema.kinds[entity.kind].priority * (CLOSEST >> halvings);
            let interest = Interest {
                weight,
                reason: if distance_sq > fringe * fringe { Reason::Fringe } else { Reason::Near },
            };
            match finder.place(places, key) {
                Some(place) if kept[place / WORD] & bit(place) != 0 => {}
                Some(place) => {
                    kept[place / WORD] |= bit(place);
                    places.blocks[place / WORD].describe(place, interest);
                }
                None if pinned.binary_search_by_key(&entity, |it| it.0).is_ok() => {}
                None => self.arrivals.push((entity, interest)),
            }
        }
        for (nth, (kept, was_owned)) in kept.iter().zip(&*owned).enumerate() {
            let Block { known, owned, .. } = places.blocks[nth];
            ones(nth, kept & (was_owned ^ owned)).for_each(|place| places.start_over(place));
            self.departures.extend(ones(nth, known & !kept).map(|place| places.remove(place)));
        }
        let found = self.arrivals.len();
        self.arrivals.retain(|it| !is_congested || it.1.reason == Reason::Owned);
        self.arrivals.truncate(places.room());
        self.is_waiting = self.arrivals.len() < found;
        (self.is_current, self.searched_at) = (true, survey.now);
    }

    /// What is owned or always relevant, in order.
    fn list_pinned(&mut self, survey: &Survey, pinned: &mut Vec<(Entity, Interest)>) {
        let Survey { schema, tables, .. } = *survey;
        let interest = |weight, reason| Interest { weight, reason };
        // After a restore, a dead id can come to name another entity.
        self.owned.retain(|&id| Entity::of(id, schema).is_some_and(|it| it.slot(tables).is_some()));
        let owned = self
            .owned
            .iter()
            .filter_map(|&id| Entity::of(id, schema))
            .filter(|it| schema.kinds[it.kind].is_replicated);
        let always = survey.always.iter().filter(|&&entity| !self.is_hidden(entity, survey));
        pinned.clear();
        pinned.extend(owned.map(|entity| (entity, interest(u8::MAX, Reason::Owned))));
        pinned.extend(always.map(|&entity| {
            (entity, interest(schema.kinds[entity.kind].priority * CLOSEST, Reason::Always))
        }));
        self.is_overfull = pinned.len() > MAX_KNOWN;
        pinned.truncate(MAX_KNOWN);
        pinned.sort_unstable_by_key(|(entity, interest)| (*entity, interest.reason));
        pinned.dedup_by_key(|it| it.0);
    }

    /// The nearest that the client may know. What it may not takes none of their room.
    fn list_nearest(&self, survey: &Survey, hits: &mut Vec<Hit>) {
        hits.clear();
        let (Some(search), Some(centre)) = (survey.search, self.centre) else { return };
        let (schema, wanted) = (survey.schema, survey.settings.max_known);
        let mut asked = wanted;
        loop {
            search(centre, asked, hits);
            let is_all = hits.len() < asked;
            if survey.hides.is_some()
                || !hits.iter().all(|hit| schema.kinds[hit.entity.kind].is_public())
            {
                hits.retain(|hit| {
                    schema.kinds[hit.entity.kind].is_public() && !self.is_hidden(hit.entity, survey)
                });
            }
            if is_all || hits.len() >= wanted {
                break;
            }
            asked *= 2;
        }
        if hits.len() > wanted {
            hits.select_nth_unstable_by(wanted, |a, b| {
                a.distance_sq.total_cmp(&b.distance_sq).then(a.entity.cmp(&b.entity))
            });
            hits.truncate(wanted);
        }
    }
}
