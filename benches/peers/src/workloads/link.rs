//! Following a link to a random parent.

use ecs::prelude::*;
use rivals::creature::{advance, vector_fingerprint};
use rivals::race::{Contender, Race};
use rivals::rng::unordered;
use rivals::workloads::link::{self, Scene};

use crate::PLAIN;
use crate::worlds::on_one_thread;

#[derive(Archetype)]
struct Child {
    pos: [f32; 2],
    vel: [f32; 2],
    #[ecs(link)]
    parent: Option<Id<Child>>,
}

world! {
    struct Sim { archetypes: [Child] }
}

#[system]
fn follow(mut children: query!(Child { mut vel, parent }), all: query!(Child { pos })) {
    children.for_each(|(vel, parent)| {
        if let Some(pos) = all.get(parent) {
            advance(vel, pos);
        }
    });
}

fn plain(scene: &Scene) -> Contender {
    let mut sim = Sim::new();
    let orphans = scene.creatures.iter().map(|it| Child { pos: it.pos, vel: it.vel, parent: None });
    let ids = Vec::from_iter(orphans.map(|orphan| sim.spawn(orphan)));
    for (child, parent) in scene.pairs(&ids) {
        sim.get_mut(child).expect("none has died").parent.set(parent);
    }
    let mut tick = on_one_thread(workload![follow]);
    let checksum = |sim: &mut Sim| {
        unordered(sim.query::<query!(Child { vel })>().iter().map(vector_fingerprint))
    };
    Contender::new(sim, move |sim| tick.run(sim), checksum)
}

pub fn race(race: Race) -> Race {
    let (race, scene) = link::race(race);
    race.enter(PLAIN, || plain(&scene))
}
