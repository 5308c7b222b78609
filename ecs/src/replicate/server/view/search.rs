//! Finding a view anew.

use std::mem;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::{View, is_congested};
use crate::replicate::server::block::{Block, Interest, Reason};
use crate::replicate::server::client::{Client, Grant};
use crate::replicate::server::net_ids::NetIds;
use crate::replicate::server::settings::MAX_KNOWN;
use crate::replicate::server::store::{Entity, Key, NO_KEY};
use crate::replicate::server::survey::{Hit, Survey};
use crate::runtime::simd::{prefetch, prefetch_whole, vectorized};
use crate::storage::bits::{WORD, ones};

/// The share of the outer radius beyond which an entity is measured in every tick.
const FRINGE: f64 = 0.875;
/// The factor on a net type's priority for the closest entities, and for the always relevant ones.
const CLOSEST: u8 = 4;
/// The bits of a rank that give way to a contender's place.
const PLACE: u64 = (1 << 20) - 1;

/// Why a search keeps an entity.
mod mark {
    pub const NONE: u8 = 0;
    pub const NEAR: u8 = 1;
    pub const FRINGE: u8 = 2;
    pub const PINNED: u8 = 3;
}

/// An entity that may not get or keep a net id, if the view is full.
struct Contender {
    entity: Entity,
    distance_sq: f64,
    net_id: Option<u16>,
}

/// How much an entity matters at a distance.
#[derive(Clone, Copy)]
struct Scale {
    /// Of the farthest hit.
    farthest_sq: f64,
    fringe_sq: f64,
}

impl Scale {
    #[inline(always)]
    fn weight(self, priority: u8, distance_sq: f64) -> u8 {
        let halves = |share: f64| u8::from(distance_sq > self.farthest_sq * share);
        priority * (CLOSEST >> (halves(0.125) + halves(0.5)))
    }

    #[inline(always)]
    fn mark(self, distance_sq: f64) -> u8 {
        if distance_sq > self.fringe_sq { mark::FRINGE } else { mark::NEAR }
    }
}

#[derive(Default)]
pub struct Scratch {
    hits: Vec<Hit>,
    /// The key of each hit.
    keys: Vec<Key>,
    /// By key: a mark and a weight. All are zero between searches.
    found: Vec<[u8; 2]>,
    pinned: Vec<(Entity, Interest)>,
    contenders: Vec<Contender>,
    /// For each contender: the high bits of its rank, and its place among the contenders.
    ranks: Vec<u64>,
    /// By block and net id.
    marks: Vec<[u8; WORD]>,
    /// By block: the net ids that were owned before the search.
    owned: Vec<u64>,
}

/// The net ids of a block that have a mark.
fn marked(marks: &[u8; WORD], mark: u8) -> u64 {
    vectorized!(simd => u8x64::from_slice(simd, marks).simd_eq(u8x64::splat(simd, mark)).to_bitmask())
}

impl View {
    pub(super) fn search(
        &mut self,
        client: &Client,
        net_ids: &mut NetIds,
        survey: &Survey,
        scratch: &mut Scratch,
    ) {
        let settings = survey.settings;
        client.owned.first().inspect(|it| prefetch(*it));
        net_ids.blocks.iter().for_each(prefetch_whole);
        net_ids.flights.prefetch();
        self.list_nearest(client, survey, &mut scratch.hits);
        self.list_pinned(client, survey, &mut scratch.pinned);
        let is_congested = is_congested(net_ids, settings);

        scratch.owned.clear();
        scratch.owned.extend(net_ids.blocks.iter().map(|block| block.owned));
        let fringe_sq = (settings.outer_radius() * FRINGE).powi(2);
        let scale = Scale { farthest_sq: farthest(&scratch.hits), fringe_sq };
        scratch.note_finds(survey, scale);
        scratch.claim_finds(net_ids, survey);
        scratch.list_unclaimed(survey, &mut self.arrivals);
        self.seat_contenders(client, net_ids, survey, scale, scratch);

        for (nth, (marks, was_owned)) in scratch.marks.iter().zip(&scratch.owned).enumerate() {
            let (block, lost) = (&mut net_ids.blocks[nth], marked(marks, mark::NONE));
            block.fringe = marked(marks, mark::FRINGE);
            let Block { known, owned, .. } = *block;
            net_ids.start_over(nth, !lost & (was_owned ^ owned));
            net_ids.remove(nth, known & lost, &mut self.departures);
        }
        let found = self.arrivals.len();
        self.arrivals.retain(|it| !is_congested || it.1.reason <= Reason::Owned);
        self.arrivals.truncate(net_ids.room());
        self.is_waiting = self.arrivals.len() < found;
        (self.is_current, self.searched_at) = (true, survey.now);
    }

    /// New hits contend for the rest of the view with the known entities that were not found again
    /// but are within the margin.
    fn seat_contenders(
        &mut self,
        client: &Client,
        net_ids: &mut NetIds,
        survey: &Survey,
        scale: Scale,
        scratch: &mut Scratch,
    ) {
        let Survey { settings, schema, .. } = *survey;
        let room = settings.max_known - (scratch.hits.len() - scratch.contenders.len());
        self.add_stragglers(client, net_ids, survey, scratch);
        let Scratch { hits, contenders, ranks, marks, .. } = scratch;

        // An entity that has a net id counts as nearer, by the margin's share.
        let (radius, outer) = (settings.radius, settings.outer_radius());
        let advantage = if outer > radius { (radius / outer).powi(2) } else { 1.0 };
        let rank = |it: &Contender| it.distance_sq * it.net_id.map_or(1.0, |_| advantage);
        // Plain numbers sort fastest.
        ranks.clear();
        ranks.extend(contenders.iter().zip(0..).map(|(it, nth)| rank(it).to_bits() & !PLACE | nth));
        ranks.sort_unstable();
        // The order of the hits depends on entities that the client may not see.
        for tied in ranks.chunk_by_mut(|a, b| a ^ b <= PLACE).filter(|tied| tied.len() > 1) {
            tied.sort_unstable_by_key(|it| {
                let contender = &contenders[(it & PLACE) as usize];
                (rank(contender).to_bits(), contender.entity)
            });
        }

        let mut outermost_sq = scale.farthest_sq;
        for nth in ranks.iter().take(room).map(|it| (it & PLACE) as usize) {
            let Contender { entity, distance_sq, net_id } = contenders[nth];
            let weight = scale.weight(schema.types[entity.net_type].priority, distance_sq);
            outermost_sq = outermost_sq.max(distance_sq);
            if let Some(net_id) = net_id.map(usize::from) {
                marks[net_id / WORD][net_id % WORD] = scale.mark(distance_sq);
                net_ids.blocks[net_id / WORD].weights[net_id % WORD] = weight;
            } else {
                let is_fringe = scale.mark(distance_sq) == mark::FRINGE;
                let reason = if is_fringe { Reason::Fringe } else { Reason::Near };
                self.arrivals.push((entity, Interest { weight, reason }));
            }
        }

        let is_full = hits.len() == settings.max_known;
        self.reach = if is_full { scale.farthest_sq.sqrt().min(radius) } else { radius };
        let outermost = outermost_sq.sqrt();
        (self.slack, self.fringe_slack) =
            (outer - outermost.min(outer * FRINGE), outer - outermost);
    }

    /// Lets the known entities contend that were not found again, if they are within the margin.
    fn add_stragglers(
        &self,
        client: &Client,
        net_ids: &NetIds,
        survey: &Survey,
        Scratch { contenders, marks, .. }: &mut Scratch,
    ) {
        let (Survey { schema, store, tracker, .. }, limit_sq) = (survey, survey.limit_sq());
        let first = contenders.len();
        // A pass of its own, so that its cache misses overlap.
        for (nth, (block, marks)) in net_ids.blocks.iter().zip(&*marks).enumerate() {
            for net_id in ones(nth, block.known & marked(marks, mark::NONE)) {
                let entity = store.entries[block.keys[net_id % WORD] as usize].entity;
                tracker.prefetch(entity);
                contenders.push(Contender {
                    entity,
                    distance_sq: 0.0,
                    net_id: Some(net_id as u16),
                });
            }
        }
        let is_out = |Contender { entity, distance_sq, net_id }: &mut Contender| {
            let Some(measured) = self.measure(*entity, tracker, limit_sq) else { return true };
            *distance_sq = measured;
            net_id.is_some_and(|it| store.key_of(*entity) != net_ids.key(it.into()))
                || !schema.types[entity.net_type].is_public()
                || survey.is_hidden(client, *entity)
        };
        contenders.extract_if(first.., is_out).for_each(drop);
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
            if survey.hides.is_some() || !schema.types.iter().all(|it| it.is_public()) {
                hits.retain(|hit| {
                    schema.types[hit.net_type as usize].is_public()
                        && (survey.hides.is_none() || !survey.is_hidden(client, survey.entity(hit)))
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

/// Matching what a search found with what the client knows, in passes that do not branch on the data.
impl Scratch {
    fn note_finds(&mut self, Survey { schema, store, .. }: &Survey, scale: Scale) {
        let Self { hits, keys, found, pinned, .. } = self;
        found.resize(found.len().max(store.entries.len()), [mark::NONE; 2]);
        let found = found.as_mut_slice();
        keys.clear();
        for hits in hits.chunk_by(|a, b| a.net_type == b.net_type) {
            let net_type = hits[0].net_type as usize;
            let (by_slot, priority) =
                (store.keys_by_slot(net_type), schema.types[net_type].priority);
            keys.extend(hits.iter().map(|&Hit { slot, distance_sq, .. }| {
                let key = by_slot.get(slot as usize).copied().unwrap_or(NO_KEY);
                found[key as usize] =
                    [scale.mark(distance_sq), scale.weight(priority, distance_sq)];
                key
            }));
        }
        pinned.iter().for_each(|it| found[store.key_of(it.0) as usize][0] = mark::PINNED);
        found[NO_KEY as usize] = [mark::NONE; 2];
    }

    /// Moves the marks and weights of the known entities to their net ids.
    fn claim_finds(&mut self, net_ids: &mut NetIds, Survey { store, .. }: &Survey) {
        let Self { found, pinned, marks, .. } = self;
        let found = found.as_mut_slice();
        marks.resize(net_ids.blocks.len(), [mark::NONE; WORD]);
        for (block, marks) in net_ids.blocks.iter_mut().zip(marks) {
            let mut finds = [[mark::NONE; 2]; WORD];
            for (find, &key) in finds.iter_mut().zip(&block.keys) {
                *find = mem::take(&mut found[key as usize]);
            }
            for (at, &[mark, weight]) in finds.iter().enumerate() {
                (marks[at], block.weights[at]) = (mark, weight);
            }
            block.undescribe(u64::MAX);
            for at in ones(0, marked(marks, mark::PINNED)) {
                let entity = store.entries[block.keys[at] as usize].entity;
                let nth = pinned.binary_search_by_key(&entity, |it| it.0).expect("it was marked");
                block.describe(at, pinned[nth].1);
            }
        }
    }

    /// What has no net id arrives if it is pinned, and else becomes a contender.
    fn list_unclaimed(&mut self, survey: &Survey, arrivals: &mut Vec<(Entity, Interest)>) {
        let Self { hits, keys, found, pinned, contenders, .. } = self;
        let found = found.as_mut_slice();
        let mut take =
            |key: Key| (key == NO_KEY) | (mem::take(&mut found[key as usize]) != [mark::NONE; 2]);
        arrivals.extend(pinned.iter().filter(|it| take(survey.store.key_of(it.0))));
        contenders.clear();
        for (word, keys) in keys.chunks(WORD).enumerate() {
            let new = keys.iter().rfold(0, |new, &key| new << 1 | u64::from(take(key)));
            for nth in ones(word, new) {
                let (entity, distance_sq) = (survey.entity(&hits[nth]), hits[nth].distance_sq);
                contenders.push(Contender { entity, distance_sq, net_id: None });
            }
        }
        contenders.retain(|it| pinned.binary_search_by_key(&it.entity, |pinned| pinned.0).is_err());
    }
}

/// The greatest `distance_sq`. The bits of distances have their order, and compare faster.
fn farthest(hits: &[Hit]) -> f64 {
    f64::from_bits(hits.iter().map(|hit| hit.distance_sq.to_bits()).max().unwrap_or(0))
}
