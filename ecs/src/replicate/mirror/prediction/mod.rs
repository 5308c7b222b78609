//! Predicting what the client owns.
//!
//! The server's systems run in a second world, the *sandbox*, which has all that the mirror has. Only the
//! results for the client's own entities are copied into the client's world. So a replay sends that world no
//! event twice, and touches nothing else there.

// Each uses only those before it.
mod image;

mod sandbox;

mod verdict;

mod forecast;

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, mem};

use hashbrown::HashMap;

use self::forecast::Forecast;
use self::image::Painter;
pub(super) use self::image::{Image, Value, Who, read};
use self::sandbox::Simulation;
pub(super) use self::sandbox::{Inputs, Sandbox};
use super::apply::resolve_all_links;
use super::known::{Known, Mirrored};
use super::post::Confirmation;
use super::writers::Writers;
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::Error;
use crate::replicate::schema::{EXACT, Mask, Schema, parts_in};
use crate::world::Layout;

/// Something that a client predicted, and the server did not agree with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Correction {
    /// The entity in the client's world. It is `None` if the prediction had despawned it.
    pub entity: Option<AnyId>,
    /// A field or a subscription, as in `Player.pos` and `Player(Dashing)`. It is the archetype's name
    /// if the entity should or should not have been there.
    pub part: String,
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` was predicted wrongly", self.part)
    }
}

/// A predicted entity in the client's world.
struct Shown {
    id: AnyId,
    image: Image,
    /// A tick earlier, for drawing between the two.
    earlier: Option<Image>,
}

pub(super) struct Prediction {
    forecast: Forecast,
    shown: BTreeMap<Who, Shown>,
    names: HashMap<AnyId, Who>,
    /// What the client has despawned, and so is not shown again.
    dismissed: BTreeSet<Who>,
    /// From the latest packet.
    pub(super) corrections: Vec<Correction>,
}

impl Prediction {
    pub(super) fn new(simulation: Box<dyn Simulation>, given: u64) -> Self {
        let (shown, names, dismissed, corrections) = Default::default();
        Self { forecast: Forecast::new(simulation, given), shown, names, dismissed, corrections }
    }

    /// Starts anew after `given` inputs, and returns the entities that only the prediction knew.
    pub(super) fn restart(&mut self, given: u64, schema: &Schema) -> Vec<(usize, RawId)> {
        self.forecast.restart(given);
        let born =
            self.born().filter_map(|id| Some((schema.table_with(id.archetype)?, id.raw))).collect();
        self.forget_the_world();
        born
    }

    /// After a restore or a load of the client's world.
    pub(super) fn forget_the_world(&mut self) {
        (self.shown, self.names, self.dismissed) = Default::default();
    }

    /// The entities that the server has not confirmed.
    pub(super) fn born(&self) -> impl Iterator<Item = AnyId> {
        self.shown.iter().filter(|it| matches!(it.0, Who::Born { .. })).map(|it| it.1.id)
    }

    pub(super) fn who(&self, id: AnyId) -> Option<Who> {
        self.names.get(&id).copied()
    }

    pub(super) fn forget(&mut self, id: AnyId) -> bool {
        let Some(who) = self.names.remove(&id) else { return false };
        self.shown.remove(&who);
        self.dismissed.insert(who)
    }

    /// A predicted entity's values a tick ago and now.
    pub(super) fn trail(&self, id: AnyId) -> Option<[&Image; 2]> {
        let Shown { image, earlier, .. } = self.shown.get(&self.who(id)?)?;
        Some([earlier.as_ref().unwrap_or(image), image])
    }

    /// Predicts one more tick. It also reports a failure of the replays since the last.
    pub(super) fn step<W: Layout>(
        &mut self,
        inputs: Inputs,
        known: &mut Known,
        writers: &Writers<W>,
        world: &mut W,
    ) -> Result<(), Error> {
        self.forecast.step(inputs);
        self.shown.values_mut().for_each(|shown| shown.earlier = Some(shown.image.clone()));
        self.show(known, writers, world);
        self.forecast.error.take().map_or(Ok(()), Err)
    }

    pub(super) fn reconcile<W: Layout>(
        &mut self,
        packet: Confirmation,
        known: &mut Known,
        writers: &Writers<W>,
        world: &mut W,
    ) {
        let schema = &writers.catalog.schema;
        let verdict = self.forecast.reconcile(packet, known, schema);
        for &(born, servers) in &verdict.matches {
            if self.dismissed.remove(&born) {
                self.dismissed.insert(servers);
            }
            let Some(shown) = self.shown.remove(&born) else { continue };
            self.names.insert(shown.id, servers);
            self.shown.insert(servers, shown);
        }
        self.corrections.clear();
        for &(who, number, parts) in
            verdict.mistakes.iter().filter(|it| !matches!(it.0, Who::Other(_)))
        {
            let (about, entity) = (
                &schema.types[schema.numbered[number as usize]],
                self.shown.get(&who).map(|it| it.id),
            );
            let name = |part: usize| about.parts[part].name.trim_end_matches(EXACT);
            let names =
                parts_in(parts).map(name).chain((parts == 0).then_some(about.name.as_str()));
            self.corrections.extend(names.map(|part| Correction { entity, part: part.to_owned() }));
        }
        self.show(known, writers, world);
    }

    /// Brings the client's world to the latest predicted tick, and hands back what is no longer the client's.
    fn show<W: Layout>(&mut self, known: &mut Known, writers: &Writers<W>, world: &mut W) {
        let Self { forecast, shown, names, dismissed, .. } = self;
        let schema = &writers.catalog.schema;
        let is_handed_back =
            |it: &&Mirrored| it.is_predicted && !it.is_owned && !dismissed.contains(&Who::of(it));
        let handed_back = Vec::from_iter(known.all().filter(is_handed_back));
        let mut images = Vec::from_iter(
            handed_back.iter().map(|it| (Who::of(it), Image::sent(it, known, schema, |_| true))),
        );
        let handed_back = images.len();
        dismissed.retain(|who| forecast.latest().contains_key(who));
        let is_shown = |who| !matches!(who, Who::Other(_)) && !dismissed.contains(&who);
        for (&who, image) in forecast.latest().iter().filter(|it| is_shown(*it.0)) {
            let mut image = image.clone();
            if let Who::Server(id) = who
                && let Some(entity) =
                    known.with_server_id(id).filter(|it| schema.types[it.net_type].links != 0)
            {
                image.name_the_absent(entity, known, schema);
            }
            images.push((who, image));
        }
        for (entity, _) in known.all_mut() {
            entity.is_predicted = entity.is_owned && schema.types[entity.net_type].is_predictable;
        }

        let (mut before, mut unseen, mut has_bound) = (mem::take(shown), known.next_unseen, false);
        let (mut painter, mut changes) =
            (Painter { writers, next_unseen: &mut unseen }, Vec::new());
        let local = |who, known: &Known, shown: &BTreeMap<Who, Shown>| match who {
            Who::Server(id) => known.with_server_id(id)?.local_id(),
            _ => Some(shown.get(&who)?.id),
        };
        for &(who, ref image) in &images {
            let rows = &W::state(world).tables[image.net_type(schema)].rows;
            let was = before.remove(&who).filter(|it| rows.slot_of(it.id.raw).is_some());
            changes.push(was.as_ref().map_or(Mask::MAX, |it| it.image.differences(image)));
            let id = was.as_ref().map(|it| it.id).or_else(|| local(who, known, shown));
            let id = id
                .or_else(|| painter.spawn(world, image, |who| local(who, known, shown)))
                .expect("it has a table");
            if let Who::Server(servers) = who
                && let Some(net_id) =
                    known.net_id_of(servers).filter(|_| local(who, known, shown).is_none())
            {
                known.bind(net_id, id.raw);
                has_bound = true;
            }
            shown.insert(
                who,
                Shown { id, image: image.clone(), earlier: was.and_then(|it| it.earlier) },
            );
        }
        let has_new = changes.contains(&Mask::MAX);
        for ((who, image), changed) in images.iter().zip(changes) {
            // An id may name a new entity.
            let links = if has_new { schema.types[image.net_type(schema)].links } else { 0 };
            painter.paint(world, shown[who].id.raw, (image, changed | links), |who| {
                local(who, known, shown)
            });
        }
        known.next_unseen = unseen;
        images[..handed_back].iter().for_each(|(who, _)| _ = shown.remove(who));
        names.clear();
        names.extend(shown.iter().map(|(&who, it)| (it.id, who)));

        let gone = Vec::from_iter(before.values().map(|it| (it.image.net_type(schema), it.id.raw)));
        gone.iter().for_each(|&(table, id)| known.note_death(table, id));
        if has_bound || !gone.is_empty() || handed_back > 0 {
            resolve_all_links(known, &[], writers, world);
        }
        known.despawn(&gone, W::state_mut(world));
    }
}
