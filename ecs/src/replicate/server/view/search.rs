//! Finding a view anew.

use super::finds::{CLOSEST, Contender, Scale, Scratch, mark, marked};
use super::nearest::{farthest, worst_rank};
use super::{View, is_congested};
use crate::replicate::server::block::{Block, Interest, Reason};
use crate::replicate::server::client::Client;
use crate::replicate::server::net_ids::NetIds;
use crate::replicate::server::priorities::rank;
use crate::replicate::server::settings::MAX_KNOWN;
use crate::replicate::server::store::Entity;
use crate::replicate::server::survey::{Survey, in_layer};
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
        self.lurkers.clear();
        self.list_nearest(client, survey, scratch);
        self.list_pinned(client, net_ids, survey, &mut scratch.pinned);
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
            net_ids.remove(nth, known & lost, survey.store, &mut self.departures);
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
        let Survey { settings, priorities, .. } = *survey;
        let room = settings.max_known - (scratch.hits.len() - scratch.contenders.len());
        self.add_stragglers(client, net_ids, survey, scratch);
        let Scratch { hits, contenders, ranks, marks, .. } = scratch;

        // An entity that has a net id counts as nearer, by the margin's share.
        let (radius, outer) = (settings.radius, settings.outer_radius());
        let advantage = if outer > radius { (radius / outer).powi(2) } else { 1.0 };
        let rank = |it: &Contender| {
            rank(it.distance_sq, priorities.of(it.entity)) * it.net_id.map_or(1.0, |_| advantage)
        };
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
            let weight = scale.weight(priorities.of(entity), distance_sq);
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
        self.worst_rank =
            if is_full { worst_rank(hits, scale.farthest_sq, survey) } else { f64::INFINITY };
        let outermost = outermost_sq.sqrt();
        (self.slack, self.fringe_slack) =
            (outer - outermost.min(outer * FRINGE), outer - outermost);
    }

    /// Lets the known entities contend that were not found again, if they are within the margin.
    fn add_stragglers(
        &mut self,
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
                || self.lurks(client, *entity, survey)
        };
        contenders.extract_if(first.., is_out).for_each(drop);
    }

    /// Lists the entities that are known at any distance, sorted.
    fn list_pinned(
        &mut self,
        client: &Client,
        net_ids: &NetIds,
        survey: &Survey,
        pinned: &mut Vec<(Entity, Interest)>,
    ) {
        let Survey { schema, tables, priorities, store, .. } = *survey;
        let mut living = |id| {
            let entity = Entity::of(id, schema).filter(|it| it.slot(tables).is_some());
            self.has_dead_grants |= entity.is_none();
            entity
        };
        pinned.clear();
        for id in client.all_owned() {
            let reason = if client.followed() == Some(id) { Reason::Avatar } else { Reason::Owned };
            let entity = living(id).filter(|it| schema.types[it.net_type].is_replicated);
            // Less than the greatest weight, or an army would leave no room for anything else.
            let weight = |it: Entity| (priorities.of(it) * CLOSEST).saturating_mul(4);
            pinned
                .extend(entity.map(|entity| (entity, Interest { weight: weight(entity), reason })));
        }
        let always = |entity| (entity, Interest::always(priorities.of(entity)));
        let revealed = client.all_revealed().filter(|&id| !client.owns(id)).filter_map(living);
        pinned.extend(revealed.filter(|it| schema.types[it.net_type].is_public()).map(always));
        let is_new = |id| !client.owns(id) && !client.is_shown(id);
        let relevant = in_layer(survey.always, self.layer)
            .filter(|&it| it.any_id(schema).is_none_or(is_new) && !self.lurks(client, it, survey));
        pinned.extend(relevant.take(MAX_KNOWN + 1).map(always));
        if schema.has_pairs {
            // They are looked at again once the view is known.
            let known = net_ids
                .each(|block| block.pinned)
                .map(|it| store.entries[net_ids.key(it) as usize].entity);
            pinned.extend(known.filter(|it| schema.types[it.net_type].is_pair).map(always));
        }
        self.is_overfull = pinned.len() > MAX_KNOWN;
        if self.is_overfull {
            pinned.sort_by_key(|it| it.1.reason);
            pinned.truncate(MAX_KNOWN);
        }
        pinned.sort_unstable_by_key(|it| it.0);
    }
}
