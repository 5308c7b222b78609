//! The answers that change nothing.

use std::time::Instant;

use serde_json::{Value as Json, json};

use super::call::{Answer, Read, Refusal, answer};
use super::entity::{self, Field};
use super::map::{self, Scene};
use super::{Explorable, Explorer, systems, table};
use crate::Workload;
use crate::reflect::{ArchetypeRef, Reflection};

fn archetype(it: ArchetypeRef) -> Json {
    let fields = it.all_columns().map(|column| {
        json!({ "name": column.path(), "type": column.type_name(), "is_link": column.link_targets().len() > 0 })
    });
    let subscriptions =
        it.subscriptions().map(|it| json!({ "name": it.name(), "is_state": it.is_state() }));
    json!({ "name": it.name(), "fields": Json::from_iter(fields), "subscriptions": Json::from_iter(subscriptions) })
}

impl<W: Explorable> Explorer<W> {
    pub(super) fn status(&self, world: &W) -> Answer {
        let Self { pace, restart, snapshots, .. } = self;
        let counts = Reflection::of(world).archetypes().map(|it| (it.name(), it.len()));
        answer(json!({
            "tick": self.tick_of(world),
            "revision": self.revision(),
            "paused": pace.is_paused,
            "notice": pace.notice,
            "speed": pace.speed,
            "ticks_per_second": if pace.is_paused { 0.0 } else { pace.rate },
            "counts": Json::from_iter(counts),
            "snapshots": Json::from_iter(snapshots.iter().map(|it| json!({ "snapshot": it.number, "tick": it.tick }))),
            "restarts": restart.as_ref().map(|it| it.count),
            "parameters": restart.as_ref().map_or(&[][..], |it| &it.parameters),
        }))
    }

    pub(super) fn read(&mut self, read: &Read, world: &W, tick: &mut Workload<W>) -> Answer {
        let reflection = Reflection::of(world);
        match read {
            Read::World => answer(self.overview(world)),
            Read::Map(asked) if asked.after == Some(self.revision()) => answer(Json::Null),
            Read::Map(asked) => {
                let (scene, when) = (self.scene(world), (self.tick_of(world), self.revision()));
                answer(self.map.frame(&scene, asked, when, self.pace.time_for_a_frame())?)
            }
            Read::Pick(asked) => map::pick(&self.scene(world), asked),
            Read::Entities(asked) => table::page(reflection, asked),
            Read::Entity(asked) => {
                entity::describe(reflection, asked.id.0, self.scene(world).seats_of(asked.id.0))
            }
            Read::Resource(asked) => {
                let unknown = || {
                    Refusal::unknown("resource", &asked.name, reflection.resources().map(|it| it.0))
                };
                let (name, value) =
                    reflection.resources().find(|it| it.0 == asked.name).ok_or_else(unknown)?;
                let is_on_the_map = self.parts.layers.iter().any(|it| it.0 == name);
                answer(if is_on_the_map {
                    Field::opaque(name, value)
                } else {
                    Field::new(name, value)
                })
            }
            Read::Series => {
                self.series.read(self.measures.iter().map(|it| it.0.clone()), reflection)
            }
            Read::Systems => {
                self.stopwatch.read_at = Some(Instant::now());
                answer(json!({
                    "plan": systems::plan(&tick.plan(), &tick.timings()),
                    "memory": systems::memory(&world.schema()),
                    "clients": self.parts.host.as_ref().map(|host| (host.clients)(world)),
                }))
            }
        }
    }

    fn scene<'w>(&self, world: &'w W) -> Scene<'w> {
        Scene::new(
            Reflection::of(world),
            self.parts.layers.iter().map(|&(name, layer)| (name, layer(world))).collect(),
        )
    }

    fn overview(&self, world: &W) -> Json {
        let (reflection, scene) = (Reflection::of(world), self.scene(world));
        let resources = reflection
            .resources()
            .map(|(name, value)| json!({ "name": name, "type": value.type_name() }));
        json!({
            "name": std::any::type_name::<W>().rsplit("::").next(),
            "archetypes": Json::from_iter(reflection.archetypes().map(archetype)),
            "resources": Json::from_iter(resources),
            "layers": scene.layers(),
            "colours": scene.colours(),
            "allows_changes": self.allows_changes,
            "has_snapshots": self.parts.snapshot.is_some(),
        })
    }
}
