//! Which entities a client should know.
//!
//! A search is made every few ticks, and at once after a jump. In between, entities only go: those
//! that die, are hidden, or walk out of the margin.
//!
//! A client can tell when it was searched for, so nothing that it may not see decides that.

mod search;

pub(super) use self::search::Scratch;
use super::block::Interest;
use super::client::Client;
use super::places::{Finder, Places};
use super::settings::Settings;
use super::store::{Entity, Fate, Key};
use super::survey::Survey;
use super::tracker::{Spot, Tracker};
use crate::spatial::z_order;
use crate::storage::bits::{WORD, bit, ones};

#[derive(Default)]
pub(super) struct View {
    /// Whether the last search still stands.
    pub(super) is_current: bool,
    searched_at: u32,
    /// Which of the ticks it searches in.
    turn: u32,
    pub(super) centre: Option<Spot>,
    /// Whatever lands within this would have been found.
    reach: f64,
    /// How far things can move before one that is not on the fringe may be out of the margin.
    slack: f64,
    has_fringe: bool,
    /// What the last look found to be new.
    pub(super) arrivals: Vec<(Entity, Interest)>,
    /// Whether some have to wait for places.
    is_waiting: bool,
    /// Whether it has more owned and always relevant entities than it can know.
    pub(super) is_overfull: bool,
    /// Whether something that it owned has died.
    pub(super) has_dead_grants: bool,
    /// What has gone in this tick.
    pub(super) departures: Vec<Key>,
}

/// Whether arrivals must wait, which bounds the places of a client that acknowledges no departures.
fn is_congested(places: &Places, settings: &Settings) -> bool {
    places.count(|block| block.leaving) > settings.max_known.max(WORD)
}

impl View {
    /// Whether all that it should have has a place.
    pub(super) fn is_whole(&self) -> bool {
        self.is_current && !self.is_waiting && !self.is_overfull
    }

    pub(super) fn look(
        &mut self,
        client: &Client,
        places: &mut Places,
        survey: &Survey,
        finder: &mut Finder,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, store, tracker, .. } = *survey;
        let centre = survey.focus_of(client);
        let moved = match (self.centre, centre) {
            (Some(before), Some(now)) => tracker.space.distance_sq(before, now).sqrt(),
            (None, Some(_)) => f64::INFINITY,
            (_, None) => 0.0,
        };
        self.centre = centre.or(self.centre);
        let has_jumped = moved > settings.longest_walk() || moved.is_infinite();
        let is_due = survey.now.wrapping_add(self.turn).is_multiple_of(settings.search_every)
            || survey.now - self.searched_at >= settings.search_every;
        let is_shown = |entity| !survey.is_hidden(client, entity);
        let must_search = !self.is_current
            || has_jumped
            || is_due
            || self.is_waiting && !is_congested(places, settings)
            || survey.newly_always.iter().any(|&entity| is_shown(entity))
            || self.centre.is_some_and(|at| tracker.has_landing_near(at, self.reach, is_shown))
            || store.is_disturbed && self.follow_fates(client, places, survey);
        if must_search {
            self.search(client, places, survey, finder, scratch);
            self.choose_turn(client);
        } else {
            self.slack -= moved + tracker.stride();
            self.trim(client, places, survey);
        }
    }

    /// A key by which clients that see much the same come together, for squares of this side.
    pub(super) fn district(&self, side: f64) -> u64 {
        let [x, y, _] = self.centre.unwrap_or_default().map(|axis| (axis / side) as i64 as u32);
        z_order::of_square([x, y])
    }

    /// Spreads the searches over the ticks. Those whose views overlap search together, which is good
    /// for the cache.
    fn choose_turn(&mut self, client: &Client) {
        let power_of_two = f64::from_bits(self.reach.to_bits() >> 52 << 52);
        let has_neighbours = self.centre.is_some() && self.reach > 0.0;
        let group = if has_neighbours { self.district(2.0 * power_of_two) } else { client.id };
        self.turn = (group.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    }

    /// The square of an entity's distance, if that is within the margin.
    #[inline]
    fn measure(&self, entity: Entity, tracker: &Tracker, limit_sq: f64) -> Option<f64> {
        Some(tracker.space.distance_sq(tracker.spot(entity)?, self.centre?))
            .filter(|&distance_sq| distance_sq <= limit_sq)
    }

    /// Drops what has died or jumped away, and returns whether anything has jumped within the view.
    fn follow_fates(&mut self, client: &Client, places: &mut Places, survey: &Survey) -> bool {
        let (Survey { store, tracker, .. }, mut must_search) = (survey, false);
        for place in 0..places.blocks.len() * WORD {
            let block = &places.blocks[place / WORD];
            let key = block.keys[place % WORD] as usize;
            let stays = match store.fates[key] {
                Fate::Stayed => continue,
                Fate::Jumped if block.pinned & bit(place) != 0 => continue,
                Fate::Unpinned if block.owned & bit(place) != 0 => continue,
                Fate::Died => {
                    self.has_dead_grants |= block.owned & bit(place) != 0;
                    false
                }
                Fate::Jumped | Fate::Unpinned => {
                    let entity = store.entries[key].entity;
                    self.measure(entity, tracker, survey.limit_sq()).is_some()
                        && !survey.is_hidden(client, entity)
                }
            };
            must_search |= stays;
            if !stays {
                self.departures.push(places.remove(place));
            }
        }
        must_search
    }

    /// Drops what is hidden or out of the margin by now.
    fn trim(&mut self, client: &Client, places: &mut Places, survey: &Survey) {
        if self.slack >= 0.0 && !self.has_fringe && survey.hides.is_none() {
            return;
        }
        let (Survey { store, tracker, .. }, limit_sq) = (survey, survey.limit_sq());
        for nth in 0..places.blocks.len() {
            let block = &places.blocks[nth];
            let measured =
                if self.slack < 0.0 { block.known & !block.pinned } else { block.fringe };
            let asked = if survey.hides.is_some() { block.known & !block.owned } else { 0 };
            for place in ones(nth, measured | asked) {
                let entity = store.entries[places.key(place) as usize].entity;
                if measured & bit(place) != 0 && self.measure(entity, tracker, limit_sq).is_none()
                    || survey.is_hidden(client, entity)
                {
                    self.departures.push(places.remove(place));
                }
            }
        }
    }
}
