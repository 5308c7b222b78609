//! A tick of 1,000 rows in a world that once had a million, against one that was always `small`.

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};

use crate::PLAIN;
use crate::worlds::on_one_thread;

const SURVIVORS: usize = 1000;

#[derive(Archetype)]
struct Ant {
    #[ecs(tracked)]
    load: u64,
}

subscription! {
    struct Tired { ticks: u64 }
}

world! {
    struct Sim {
        archetypes: [Ant(Tired)],
        groups: [Ant: Tired],
        events: [Subscribed<Ant, Tired>],
    }
}

#[system]
fn toil(mut all: query!(Ant { mut load }, entry Tired)) {
    all.for_each(|(mut load, mut tired)| {
        *load += 1;
        if !tired.discard() && *load % 8 == 0 {
            tired.insert(Tired { ticks: *load });
        }
    });
}

#[system]
fn rest(mut tired: query!(Ant {}, Tired { mut ticks }, changed load)) {
    tired.for_each(|ticks| *ticks += 1);
}

#[system]
fn renew(all: query!(Ant { @slot, load }), mut dead: Despawner<Ant>, mut born: Spawner<Ant>) {
    if let Some((slot, &load)) = all.iter().next() {
        dead.despawn(slot);
        born.spawn(Ant { load });
    }
}

fn contender(peak: usize) -> Contender {
    let mut sim = Sim::new();
    let ants = |count| (0..count as u64).map(|load| (Ant { load }, Tired { ticks: 0 }));
    let crowd = sim.spawn_batch_with(ants(peak));
    sim.despawn_batch(crowd);
    sim.cleanup();
    sim.spawn_batch_with(ants(SURVIVORS));
    let mut tick = on_one_thread(workload![toil, rest, renew]);
    let checksum = |sim: &mut Sim| sim.query::<query!(Ant { load })>().iter().sum();
    Contender::new(sim, move |sim| tick.run(sim), checksum)
}

pub fn race(race: Race) -> Race {
    race.steps_per_sample(20).enter(PLAIN, || contender(MILLION)).enter("small", || contender(0))
}
