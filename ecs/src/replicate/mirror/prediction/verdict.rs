//! Comparing what a packet says of the client's entities with what was predicted for its tick.

use std::collections::{BTreeSet, VecDeque};

use super::image::{Image, Value, Who};
use super::sandbox::Images;
use crate::replicate::mirror::known::{Known, Mirrored};
use crate::replicate::mirror::post::Confirmation;
use crate::replicate::schema::{Mask, Schema, parts_in};

#[derive(Default)]
pub struct Verdict {
    /// The entities that were born in the prediction, each with the server's.
    pub matches: Vec<(Who, Who)>,
    /// The parts that were predicted wrongly, after their net type's number. An entity that should or should
    /// not be there has none.
    pub mistakes: Vec<(Who, u32, Mask)>,
    /// Whether the later inputs must be run again, and from which values.
    pub goes_back: bool,
    pub truths: Vec<(Who, Image)>,
}

impl Verdict {
    pub fn rename(&self, value: &mut Value) {
        for who in value.ids.iter_mut().flatten() {
            *who = self.matches.iter().find(|it| it.0 == *who).map_or(*who, |it| it.1);
        }
    }
}

pub struct Evidence<'a> {
    pub packet: Confirmation,
    pub known: &'a Known,
    pub schema: &'a Schema,
    /// What was predicted until this packet.
    pub before: BTreeSet<Who>,
    /// What is from now on, as the server last sent it.
    pub sent: Vec<(&'a Mirrored, Image)>,
    pub owned: &'a [Who],
    /// As in a `Forecast`.
    pub waiting: &'a VecDeque<(u32, Images)>,
}

impl Evidence<'_> {
    /// Gives the `expected` spawns that have arrived the server's names.
    pub fn judge(self, expected: &mut Images) -> Verdict {
        let mut verdict = Verdict::default();
        for (entity, image) in self.sent.iter().filter(|it| !self.before.contains(&Who::of(it.0))) {
            verdict.goes_back = true;
            if let Some(born) = self.counterpart(entity, image, expected, &verdict) {
                verdict.matches.push((born, Who::of(entity)));
                expected.remove(&born).map(|image| expected.insert(Who::of(entity), image));
            }
        }
        expected
            .values_mut()
            .flat_map(|image| &mut image.values)
            .for_each(|value| verdict.rename(value));

        let still = BTreeSet::from_iter(self.sent.iter().map(|it| Who::of(it.0)));
        for (&who, image) in expected.iter().filter(|it| !still.contains(it.0)) {
            if !(who.is_born() && self.packet.owes_arrivals) {
                verdict.goes_back = true;
                verdict.mistakes.extend(self.is_held(image).then_some((who, image.number, 0)));
            }
        }
        for (entity, image) in self.sent {
            let who = Who::of(entity);
            let was_predicted =
                self.before.contains(&who) || verdict.matches.iter().any(|it| it.1 == who);
            // One that has had to wait for room keeps what was predicted.
            if was_predicted && self.known.current_at(entity.net_id.into()) != self.packet.tick {
                continue;
            }
            let wrong = match expected.get(&who) {
                Some(expected) => Some(expected.differences(&image)).filter(|&parts| parts != 0),
                None => was_predicted.then_some(0),
            };
            verdict.mistakes.extend(wrong.map(|parts| (who, image.number, parts)));
            verdict.goes_back |= wrong.is_some();
            verdict.truths.push((who, image));
        }
        verdict
    }

    /// The predicted spawn that is most like an arrival, and of those the oldest.
    fn counterpart(
        &self,
        entity: &Mirrored,
        image: &Image,
        expected: &Images,
        verdict: &Verdict,
    ) -> Option<Who> {
        // A record that came in fragments is of an earlier tick.
        let then =
            self.waiting.iter().find(|it| it.0 >= entity.updated_at).map_or(expected, |it| &it.1);
        let is_free = |who: Who| who.is_born() && verdict.matches.iter().all(|it| it.0 != who);
        let born = then
            .iter()
            .filter(|it| is_free(*it.0) && it.1.number == image.number && !entity.was_spawned);
        Some(*born.min_by_key(|it| it.1.differences(image).count_ones())?.0)
    }

    /// Whether an entity was predicted to stay the client's. One that was dropped or handed over was not.
    fn is_held(&self, image: &Image) -> bool {
        let about = &self.schema.types[image.net_type(self.schema)];
        let mut holders = parts_in(about.mask(|part| part.is_holder))
            .flat_map(|part| &image.values[part].ids)
            .flatten();
        about.holders.is_empty() || holders.any(|who| who.is_born() || self.owned.contains(who))
    }
}
