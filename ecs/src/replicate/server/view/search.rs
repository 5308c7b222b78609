//! Finding a view anew.

use super::finds::{CLOSEST, Contender, Scale, Scratch, mark, marked};
use super::{View, is_congested};
use crate::replicate::server::block::{Block, Interest, Reason};
use crate::replicate::server::client::{Client, Grant};
use crate::replicate::server::net_ids::NetIds;
use crate::replicate::server::settings::MAX_KNOWN;
use crate::replicate::server::store::Entity;
use crate::replicate::server::survey::{Hit, Survey};
use crate::runtime::simd::{prefetch, prefetch_whole};
use crate::storage::bits::{WORD, ones};

/// The share of the outer radius beyond which an entity is measured in every tick.
const FRINGE: f64 = 0.875;
/// The bits of a rank that give way to a contender's place.
const PLACE: u64 = (1 << 20) - 1;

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

/// The greatest `distance_sq`. The bits of distances have their order, and compare faster.
fn farthest(hits: &[Hit]) -> f64 {
    f64::from_bits(hits.iter().map(|hit| hit.distance_sq.to_bits()).max().unwrap_or(0))
}
