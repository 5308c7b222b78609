//! Finding a view anew.

use super::{View, is_congested};
use crate::replicate::server::block::{Block, Interest, Reason};
use crate::replicate::server::client::{Client, Grant};
use crate::replicate::server::net_ids::{Finder, NetIds};
use crate::replicate::server::settings::MAX_KNOWN;
use crate::replicate::server::store::{Entity, Key};
use crate::replicate::server::survey::{Hit, Survey};
use crate::storage::bits::{WORD, bit, ones};

/// The share of the outer radius beyond which an entity is measured in every tick.
const FRINGE: f64 = 0.875;
/// The factor on a net type's priority for the closest entities, and for the always relevant ones.
const CLOSEST: u8 = 4;

/// An entity that may not get or keep a net id, if the view is full.
struct Contender {
    hit: Hit,
    net_id: Option<usize>,
    /// The square of the distance. An entity that has a net id counts as nearer, by the margin's
    /// share.
    rank: f64,
}

#[derive(Default)]
pub struct Scratch {
    hits: Vec<Hit>,
    /// The key of each hit.
    keys: Vec<Key>,
    pinned: Vec<(Entity, Interest)>,
    contenders: Vec<Contender>,
    /// By block: the net ids that the search has found again.
    kept: Vec<u64>,
    /// By block: the net ids that were owned before the search.
    owned: Vec<u64>,
}

impl View {
    pub(super) fn search(
        &mut self,
        client: &Client,
        net_ids: &mut NetIds,
        survey: &Survey,
        finder: &mut Finder,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, store, .. } = *survey;
        net_ids.blocks.iter().for_each(Block::prefetch);
        let is_congested = is_congested(net_ids, settings);
        self.list_pinned(client, survey, &mut scratch.pinned);
        self.list_nearest(client, survey, &mut scratch.hits);

        finder.turn_to(net_ids, store.entries.len());
        scratch.kept.clear();
        scratch.kept.resize(net_ids.blocks.len(), 0);
        scratch.owned.clear();
        scratch.owned.extend(net_ids.blocks.iter().map(|block| block.owned));
        net_ids.blocks.iter_mut().for_each(|block| block.undescribe(u64::MAX));
        for &(entity, interest) in &scratch.pinned {
            match finder.net_id(net_ids, store.key_of(entity)) {
                Some(net_id) => {
                    scratch.kept[net_id / WORD] |= bit(net_id);
                    net_ids.blocks[net_id / WORD].describe(net_id, interest);
                }
                None => self.arrivals.push((entity, interest)),
            }
        }
        self.seat_nearest(client, net_ids, survey, finder, scratch);

        for (nth, (kept, was_owned)) in scratch.kept.iter().zip(&scratch.owned).enumerate() {
            let Block { known, owned, .. } = net_ids.blocks[nth];
            ones(nth, kept & (was_owned ^ owned)).for_each(|net_id| net_ids.start_over(net_id));
            self.departures.extend(ones(nth, known & !kept).map(|net_id| net_ids.remove(net_id)));
        }
        let found = self.arrivals.len();
        self.arrivals.retain(|it| !is_congested || it.1.reason <= Reason::Owned);
        self.arrivals.truncate(net_ids.room());
        self.is_waiting = self.arrivals.len() < found;
        (self.is_current, self.searched_at) = (true, survey.now);
    }

    /// Keeps the hits that have a net id. New hits contend for the rest of the view with the known
    /// entities that were not found again but are within the margin.
    fn seat_nearest(
        &mut self,
        client: &Client,
        net_ids: &mut NetIds,
        survey: &Survey,
        finder: &Finder,
        Scratch { hits, keys, pinned, contenders, kept, .. }: &mut Scratch,
    ) {
        let Survey { settings, schema, store, tracker, .. } = *survey;
        let (outer, limit_sq) = (settings.outer_radius(), survey.limit_sq());
        let (fringe, farthest_sq) = (outer * FRINGE, farthest(hits.iter()));
        let interest = |&Hit { entity, distance_sq }: &Hit| {
            let halvings = u8::from(distance_sq * 8.0 > farthest_sq)
                + u8::from(distance_sq * 2.0 > farthest_sq);
            Interest {
                weight: schema.types[entity.net_type].priority * (CLOSEST >> halvings),
                reason: if distance_sq > fringe * fringe { Reason::Fringe } else { Reason::Near },
            }
        };

        // A pass of its own, so that its cache misses overlap.
        keys.clear();
        keys.extend(hits.iter().map(|hit| store.key_of(hit.entity)));
        contenders.clear();
        for (&hit, &key) in hits.iter().zip(&*keys) {
            match finder.net_id(net_ids, key) {
                Some(net_id) if kept[net_id / WORD] & bit(net_id) != 0 => {}
                Some(net_id) => {
                    kept[net_id / WORD] |= bit(net_id);
                    net_ids.blocks[net_id / WORD].describe(net_id, interest(&hit));
                }
                None if pinned.binary_search_by_key(&hit.entity, |it| it.0).is_ok() => {}
                None => contenders.push(Contender { hit, net_id: None, rank: hit.distance_sq }),
            }
        }
        let room = settings.max_known - (hits.len() - contenders.len());
        let advantage =
            if outer > settings.radius { (settings.radius / outer).powi(2) } else { 1.0 };
        for (nth, kept) in kept.iter().enumerate() {
            for net_id in ones(nth, net_ids.blocks[nth].known & !kept) {
                let (key, net_id) = (net_ids.key(net_id), Some(net_id));
                let entity = store.entries[key as usize].entity;
                if let Some(distance_sq) = self.measure(entity, tracker, limit_sq)
                    && store.key_of(entity) == key
                    && schema.types[entity.net_type].is_public()
                    && !survey.is_hidden(client, entity)
                {
                    let hit = Hit { entity, distance_sq };
                    contenders.push(Contender { hit, net_id, rank: distance_sq * advantage });
                }
            }
        }
        // The order of the hits depends on entities that the client may not see.
        contenders.sort_unstable_by(|a, b| {
            a.rank.total_cmp(&b.rank).then(a.hit.entity.cmp(&b.hit.entity))
        });
        contenders.truncate(room);
        for Contender { hit, net_id, .. } in &*contenders {
            match *net_id {
                Some(net_id) => {
                    kept[net_id / WORD] |= bit(net_id);
                    net_ids.blocks[net_id / WORD].describe(net_id, interest(hit));
                }
                None => self.arrivals.push((hit.entity, interest(hit))),
            }
        }

        let is_full = hits.len() == settings.max_known;
        self.reach =
            if is_full { farthest_sq.sqrt().min(settings.radius) } else { settings.radius };
        let outermost = farthest(contenders.iter().map(|it| &it.hit)).max(farthest_sq).sqrt();
        (self.slack, self.fringe_slack) = (outer - outermost.min(fringe), outer - outermost);
    }

    /// Lists the owned and the always relevant entities, sorted.
    fn list_pinned(
        &mut self,
        client: &Client,
        survey: &Survey,
        pinned: &mut Vec<(Entity, Interest)>,
    ) {
        let Survey { schema, tables, .. } = *survey;
        pinned.clear();
        for &Grant { id, .. } in &client.owned {
            let entity = Entity::of(id, schema).filter(|it| it.slot(tables).is_some());
            let reason = if client.followed() == Some(id) { Reason::Avatar } else { Reason::Owned };
            self.has_dead_grants |= entity.is_none();
            let entity = entity.filter(|it| schema.types[it.net_type].is_replicated);
            // Less than the greatest weight, or an army would leave no room for anything else.
            let weight =
                |it: Entity| (schema.types[it.net_type].priority * CLOSEST).saturating_mul(4);
            pinned
                .extend(entity.map(|entity| (entity, Interest { weight: weight(entity), reason })));
        }
        let always = survey.always.iter().filter(|&&entity| {
            !entity.any_id(schema).is_some_and(|id| client.owns(id))
                && !survey.is_hidden(client, entity)
        });
        pinned.extend(always.take(MAX_KNOWN + 1).map(|&entity| {
            let weight = schema.types[entity.net_type].priority * CLOSEST;
            (entity, Interest { weight, reason: Reason::Always })
        }));
        self.is_overfull = pinned.len() > MAX_KNOWN;
        if self.is_overfull {
            pinned.sort_by_key(|it| it.1.reason);
            pinned.truncate(MAX_KNOWN);
        }
        pinned.sort_unstable_by_key(|it| it.0);
    }

    /// Lists the nearest entities that the client may know. Hidden entities do not count towards
    /// the limit.
    fn list_nearest(&self, client: &Client, survey: &Survey, hits: &mut Vec<Hit>) {
        hits.clear();
        let (Some(search), Some(centre)) = (survey.search, self.centre) else { return };
        let (schema, wanted) = (survey.schema, survey.settings.max_known);
        let mut asked = wanted;
        loop {
            search(centre, asked, asked > wanted, hits);
            let is_all = hits.len() < asked;
            if survey.hides.is_some()
                || !hits.iter().all(|hit| schema.types[hit.entity.net_type].is_public())
            {
                hits.retain(|hit| {
                    schema.types[hit.entity.net_type].is_public()
                        && !survey.is_hidden(client, hit.entity)
                });
            }
            if is_all || hits.len() >= wanted {
                break;
            }
            asked *= 2;
        }
        hits.truncate(wanted);
    }
}

/// The greatest `distance_sq`. `f64::max` would be slower.
fn farthest<'a>(hits: impl Iterator<Item = &'a Hit>) -> f64 {
    hits.fold(0.0, |most, hit| if hit.distance_sq > most { hit.distance_sq } else { most })
}
