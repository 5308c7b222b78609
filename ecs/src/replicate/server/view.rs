//! Which entities a client should know.
//!
//! A search is made every few ticks, and at once after a jump. In between, entities only go: those
//! that die, are hidden, or walk out of the radius.

use super::places::{Finder, Interest, Places};
use super::settings::{MAX_KNOWN, Settings};
use super::store::{Entity, Fate, Key, Store};
use super::tracker::{Spot, Tracker};
use crate::AnyId;
use crate::bits::{WORD, bit, ones};
use crate::replicate::schema::Schema;
use crate::table::Table;

/// The share of the radius beyond which an entity is measured in every tick.
const FRINGE: f64 = 0.875;
/// By how much a kind's priority is multiplied for what is closest, or is there wherever it is.
const CLOSEST: u8 = 4;

/// Lists so many of the nearest within the radius, each with its squared distance.
pub(super) type SearchFn<'a> = dyn Fn(Spot, usize, &mut Vec<(AnyId, f64)>) + Sync + 'a;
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
    hits: Vec<(AnyId, f64)>,
    pinned: Vec<(Entity, Interest)>,
    /// By block: the places that a search has found again.
    kept: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Focus {
    Entity(AnyId),
    Point(Spot),
}

#[derive(Default)]
pub(super) struct View {
    pub(super) client: u64,
    /// Sets its searches apart from those of other clients.
    pub(super) turn: u32,
    pub(super) focus: Option<Focus>,
    /// In order.
    pub(super) owned: Vec<AnyId>,
    /// Whether the last search still stands.
    pub(super) is_current: bool,
    centre: Option<Spot>,
    /// Whatever lands within this would have been found.
    reach: f64,
    /// How far things can move before one that is not on the fringe may be out of the radius.
    slack: f64,
    /// What the last look found to be new.
    pub(super) arrivals: Vec<(Entity, Interest)>,
    /// Whether some have to wait for places.
    pub(super) is_waiting: bool,
    /// Whether it has more owned and always relevant entities than it can know.
    pub(super) is_overfull: bool,
    /// What has gone in this tick.
    pub(super) departures: Vec<Key>,
}

impl View {
    pub(super) fn look(
        &mut self,
        places: &mut Places,
        survey: &Survey,
        finder: &mut Finder,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, store, tracker, .. } = *survey;
        let centre = match self.focus {
            Some(Focus::Entity(id)) => {
                Entity::of(id, survey.schema).and_then(|it| tracker.spot(it))
            }
            Some(Focus::Point(spot)) => Some(tracker.space.wrap(spot)),
            None => None,
        };
        let moved = match (self.centre, centre) {
            (Some(before), Some(now)) => tracker.space.distance_sq(before, now).sqrt(),
            (None, Some(_)) => f64::INFINITY,
            (_, None) => 0.0,
        };
        self.centre = centre.or(self.centre);
        let has_jumped = moved > settings.longest_walk() || moved.is_infinite();
        let is_due = survey.now.wrapping_add(self.turn).is_multiple_of(settings.search_every);
        let must_search = !self.is_current
            || has_jumped
            || is_due
            || survey.is_upheaval
            || self.centre.is_some_and(|centre| tracker.has_landing_near(centre, self.reach))
            || store.is_disturbed && self.drop_the_dead(places, store);
        if must_search {
            self.search(places, survey, finder, scratch);
        } else {
            self.slack -= moved + tracker.stride();
            self.trim(places, survey);
        }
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
        let Scratch { hits, pinned, kept } = scratch;
        self.list_pinned(survey, pinned);
        self.list_nearest(survey, hits);
        let farthest_sq =
            hits.iter().fold(0.0, |farthest, hit| if hit.1 > farthest { hit.1 } else { farthest });
        let (farthest, fringe) = (farthest_sq.sqrt(), settings.radius * FRINGE);
        self.reach = if hits.len() < settings.max_known {
            settings.radius
        } else {
            farthest.min(settings.radius)
        };
        self.slack = settings.radius - farthest.min(fringe);

        finder.turn_to(places, store.entries.len());
        kept.clear();
        kept.resize(places.blocks.len(), 0);
        let near = hits.iter().filter_map(|&(id, distance_sq)| {
            let entity = Entity::of(id, schema)?;
            let closeness = CLOSEST
                >> (u8::from(distance_sq * 8.0 > farthest_sq)
                    + u8::from(distance_sq * 2.0 > farthest_sq));
            let (weight, is_fringe) =
                (schema.kinds[entity.kind].priority * closeness, distance_sq > fringe * fringe);
            Some((entity, Interest { weight, is_owned: false, is_pinned: false, is_fringe }))
        });
        pinned.iter().copied().chain(near).for_each(|(entity, interest)| {
            match finder.place(places, store.key_of(entity)) {
                Some(place) if kept[place / WORD] & bit(place) != 0 => {}
                Some(place) => {
                    kept[place / WORD] |= bit(place);
                    places.keep(place, interest);
                }
                None if !interest.is_pinned
                    && pinned.binary_search_by_key(&entity, |it| it.0).is_ok() => {}
                None => self.arrivals.push((entity, interest)),
            }
        });
        for (nth, kept) in kept.iter().enumerate() {
            let gone = ones(nth, places.blocks[nth].known & !kept);
            self.departures.extend(gone.map(|place| places.remove(place)));
        }
        // This is what bounds the places of a client that acknowledges no departures.
        self.is_waiting =
            !self.arrivals.is_empty() && places.count_leaving() > settings.max_known.max(WORD);
        if self.is_waiting {
            self.arrivals.clear();
        }
        self.is_current = true;
    }

    /// What is owned or always relevant, in order.
    fn list_pinned(&mut self, survey: &Survey, pinned: &mut Vec<(Entity, Interest)>) {
        let Survey { schema, tables, .. } = *survey;
        let interest =
            |weight, is_owned| Interest { weight, is_owned, is_pinned: true, is_fringe: false };
        // After a restore, a dead id can come to name another entity.
        self.owned.retain(|&id| Entity::of(id, schema).is_some_and(|it| it.slot(tables).is_some()));
        let owned = self
            .owned
            .iter()
            .filter_map(|&id| Entity::of(id, schema))
            .filter(|it| schema.kinds[it.kind].is_replicated);
        let always = survey.always.iter().filter(|&&entity| !self.is_hidden(entity, survey));
        pinned.clear();
        pinned.extend(owned.map(|entity| (entity, interest(u8::MAX, true))));
        pinned.extend(always.map(|&entity| {
            (entity, interest(schema.kinds[entity.kind].priority * CLOSEST, false))
        }));
        self.is_overfull = pinned.len() > MAX_KNOWN;
        pinned.truncate(MAX_KNOWN);
        pinned.sort_unstable_by_key(|(entity, interest)| (*entity, !interest.is_owned));
        pinned.dedup_by_key(|it| it.0);
    }

    /// The nearest that the client may know. What it may not takes none of their room.
    fn list_nearest(&self, survey: &Survey, hits: &mut Vec<(AnyId, f64)>) {
        hits.clear();
        let (Some(search), Some(centre)) = (survey.search, self.centre) else { return };
        let (schema, wanted) = (survey.schema, survey.settings.max_known);
        let mut asked = wanted;
        loop {
            search(centre, asked, hits);
            let is_all = hits.len() < asked;
            hits.retain(|&(id, _)| {
                Entity::of(id, schema).is_some_and(|it| {
                    schema.kinds[it.kind].is_public() && !self.is_hidden(it, survey)
                })
            });
            if is_all || hits.len() >= wanted {
                break;
            }
            asked *= 2;
        }
        if hits.len() > wanted {
            hits.select_nth_unstable_by(wanted, |a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
            hits.truncate(wanted);
        }
    }
}
