//! Bringing a view up to date in each tick, by a search or by dropping what has gone.

use super::finds::Scratch;
use super::{View, is_congested};
use crate::replicate::server::client::Client;
use crate::replicate::server::net_ids::NetIds;
use crate::replicate::server::priorities::rank;
use crate::replicate::server::store::{Entity, Fate};
use crate::replicate::server::survey::{Survey, in_layer};
use crate::storage::bits::{WORD, bit, ones};

impl View {
    pub fn look(
        &mut self,
        client: &Client,
        net_ids: &mut NetIds,
        survey: &Survey,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, store, tracker, .. } = *survey;
        let centre = survey.focus_of(client);
        if tracker.layers.are_used {
            self.follow_layer(client, survey);
        }
        let moved = match (self.centre, centre) {
            (Some(before), Some(now)) => tracker.space.distance_sq(before, now).sqrt(),
            (None, Some(_)) => f64::INFINITY,
            (_, None) => 0.0,
        };
        self.centre = centre.or(self.centre);
        let has_jumped = moved > settings.longest_walk() || moved.is_infinite();
        let is_due = survey.now.wrapping_add(self.turn).is_multiple_of(settings.search_every)
            || survey.now - self.searched_at >= settings.search_every;
        let must_search = !self.is_current
            || has_jumped
            || is_due
            || self.is_waiting && !is_congested(net_ids, settings)
            || self.has_newcomer(client, survey)
            || store.is_disturbed && self.follow_fates(client, net_ids, survey);
        if must_search {
            self.search(client, net_ids, survey, scratch);
            self.choose_turn(client);
        } else {
            self.slack -= moved + tracker.stride();
            self.fringe_slack -= moved + tracker.stride();
            self.trim(client, net_ids, survey);
        }
    }

    fn follow_layer(&mut self, client: &Client, survey: &Survey) {
        let followed = client.followed().and_then(|id| Entity::of(id, survey.schema));
        let followed = followed.filter(|it| it.slot(survey.tables).is_some());
        let layer = followed.and_then(|it| survey.tracker.layers.of(it)).or(client.layer);
        if let Some(layer) = layer.filter(|&it| it != self.layer) {
            (self.layer, self.is_current) = (layer, false);
        }
    }

    /// Whether an entity that belongs in the view has stopped being hidden, has landed, or has become
    /// always relevant.
    #[inline]
    fn has_newcomer(&mut self, client: &Client, survey: &Survey) -> bool {
        let Survey { settings, tracker, priorities, .. } = *survey;
        let worst_rank = self.worst_rank;
        let is_good_enough =
            |entity, distance_sq| rank(distance_sq, priorities.of(entity)) <= worst_rank;
        let has_surfaced = |&entity: &Entity| {
            let layer = tracker.layers.of(entity);
            let is_near = || self.measure(entity, tracker, settings.radius.powi(2));
            let is_always = || {
                layer.is_none_or(|it| it == self.layer)
                    && survey.always.binary_search(&(layer, entity)).is_ok()
            };
            entity.slot(survey.tables).is_some()
                && !survey.is_hidden(client, entity)
                && (is_near().is_some_and(|it| is_good_enough(entity, it)) || is_always())
        };
        let reach =
            settings.radius.min(worst_rank.sqrt() * f64::from(priorities.highest) * (1.0 + 1e-6));
        self.lurkers.iter().any(has_surfaced)
            || in_layer(survey.newly_always, self.layer).any(|it| !self.lurks(client, it, survey))
            || self.centre.is_some_and(|centre| {
                tracker.has_landing_near((self.layer, centre), reach, |entity, distance_sq| {
                    is_good_enough(entity, distance_sq) && !self.lurks(client, entity, survey)
                })
            })
    }

    /// Spreads the searches over the ticks. Clients whose views overlap search in the same tick,
    /// which is good for the cache.
    fn choose_turn(&mut self, client: &Client) {
        let power_of_two = f64::from_bits(self.reach.to_bits() >> 52 << 52);
        let has_neighbours = self.centre.is_some() && self.reach > 0.0;
        let group = if has_neighbours { self.district(2.0 * power_of_two) } else { client.id };
        let group = group ^ group >> 32;
        self.turn = (group.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    }

    /// Drops the entities that have died or jumped away, and returns whether one has jumped within
    /// the view.
    fn follow_fates(&mut self, client: &Client, net_ids: &mut NetIds, survey: &Survey) -> bool {
        let (Survey { store, tracker, .. }, mut must_search) = (survey, false);
        for net_id in 0..net_ids.blocks.len() * WORD {
            let block = &net_ids.blocks[net_id / WORD];
            let key = block.keys[net_id % WORD] as usize;
            let stays = match store.fates[key] {
                Fate::Stayed => continue,
                Fate::Jumped if block.pinned & bit(net_id) != 0 => continue,
                Fate::Unpinned if block.owned & bit(net_id) != 0 => continue,
                Fate::Unpinned if store.id(key as u32).is_some_and(|id| client.is_shown(id)) => {
                    continue;
                }
                Fate::Died => {
                    self.has_dead_grants |= block.pinned & bit(net_id) != 0;
                    false
                }
                Fate::Jumped | Fate::Unpinned => {
                    let entity = store.entries[key].entity;
                    self.measure(entity, tracker, survey.limit_sq()).is_some()
                        && !self.lurks(client, entity, survey)
                }
            };
            must_search |= stays;
            if !stays {
                net_ids.remove(net_id / WORD, bit(net_id), store, &mut self.departures);
            }
        }
        must_search
    }

    /// Drops the entities that are hidden or out of the margin by now.
    fn trim(&mut self, client: &Client, net_ids: &mut NetIds, survey: &Survey) {
        if self.fringe_slack >= 0.0 && survey.hides.is_none() {
            return;
        }
        let (Survey { store, tracker, .. }, limit_sq) = (survey, survey.limit_sq());
        for nth in 0..net_ids.blocks.len() {
            let block = &net_ids.blocks[nth];
            let measured =
                if self.slack < 0.0 { block.known & !block.pinned } else { block.fringe };
            let asked = if survey.hides.is_some() { block.known & !block.owned } else { 0 };
            for net_id in ones(nth, measured | asked) {
                let entity = store.entries[net_ids.key(net_id) as usize].entity;
                if measured & bit(net_id) != 0 && self.measure(entity, tracker, limit_sq).is_none()
                    || self.lurks(client, entity, survey)
                {
                    net_ids.remove(nth, bit(net_id), store, &mut self.departures);
                }
            }
        }
    }
}
