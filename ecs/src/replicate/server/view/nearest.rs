//! The entities that a search finds: the nearest that the client may know, by their priorities.

use super::View;
use super::finds::Scratch;
use crate::replicate::server::client::Client;
use crate::replicate::server::priorities::rank;
use crate::replicate::server::store::Entity;
use crate::replicate::server::survey::{Hit, Survey};

impl View {
    /// Whether an entity is hidden. If so, it is watched for the end of that.
    #[inline]
    pub(super) fn lurks(&mut self, client: &Client, entity: Entity, survey: &Survey) -> bool {
        let is_hidden = survey.is_hidden(client, entity);
        if is_hidden {
            self.lurkers.push(entity);
        }
        is_hidden
    }

    pub(super) fn list_nearest(&mut self, client: &Client, survey: &Survey, scratch: &mut Scratch) {
        let (Scratch { hits, favoured, .. }, Survey { settings, priorities, .. }) =
            (scratch, *survey);
        self.gather(client, survey, None, settings.radius, hits);
        if hits.len() < settings.max_known {
            return;
        }
        // Whatever outranks one of the nearest is among the nearest of its own priority.
        for priority in (priorities.lowest + 1..=priorities.highest).rev() {
            let worst = worst_rank(hits, farthest(hits), survey).sqrt() * (1.0 + 1e-6);
            let radius = settings.radius.min(worst * f64::from(priority));
            self.gather(client, survey, Some(priority), radius, favoured);
            if !favoured.is_empty() {
                hits.append(favoured);
                keep_the_best(hits, survey);
            }
        }
    }

    /// Lists the nearest entities that the client may know, of any priority or of one. Hidden entities
    /// do not count towards the limit.
    fn gather(
        &mut self,
        client: &Client,
        survey: &Survey,
        priority: Option<u8>,
        radius: f64,
        hits: &mut Vec<Hit>,
    ) {
        hits.clear();
        let (Some(search), Some(centre)) = (survey.search, self.centre) else { return };
        let (schema, wanted) = (survey.schema, survey.settings.max_known);
        let (mut asked, lurkers) = (wanted, self.lurkers.len());
        loop {
            if priority.is_some() || survey.tracker.layers.are_used {
                survey.districts.search((self.layer, priority), (centre, radius), asked, hits);
            } else {
                search((centre, radius), asked, asked > wanted, hits);
            }
            let is_all = hits.len() < asked;
            self.lurkers.truncate(lurkers);
            if survey.hides.is_some() || !schema.types.iter().all(|it| it.is_public()) {
                hits.retain(|hit| {
                    schema.types[hit.net_type as usize].is_public()
                        && (survey.hides.is_none()
                            || !self.lurks(client, survey.entity(hit), survey))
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

/// Of an entity that is there twice, the first hit counts.
fn keep_the_best(hits: &mut Vec<Hit>, survey: &Survey) {
    hits.sort_by_key(|hit| (hit.net_type, hit.slot));
    hits.dedup_by_key(|hit| (hit.net_type, hit.slot));
    let order =
        |hit: &Hit| (rank(hit.distance_sq, survey.priority(hit)).to_bits(), survey.entity(hit));
    if hits.len() > survey.settings.max_known {
        hits.sort_by_cached_key(order);
        hits.truncate(survey.settings.max_known);
    }
}

/// The greatest `distance_sq`. The bits of distances have their order, and compare faster.
pub(super) fn farthest(hits: &[Hit]) -> f64 {
    f64::from_bits(hits.iter().map(|hit| hit.distance_sq.to_bits()).max().unwrap_or(0))
}

pub(super) fn worst_rank(hits: &[Hit], farthest_sq: f64, survey: &Survey) -> f64 {
    if survey.priorities.lowest == survey.priorities.highest {
        return rank(farthest_sq, survey.priorities.lowest);
    }
    hits.iter().map(|hit| rank(hit.distance_sq, survey.priority(hit))).fold(0.0, f64::max)
}
