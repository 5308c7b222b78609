//! Two million rows that link to 200 targets, of which one is replaced in every tick, against the
//! same with `targets_100k`. How often the links are rewritten must follow from what that costs.

use std::collections::VecDeque;

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};

use crate::PLAIN;
use crate::worlds::on_one_thread;

/// Long enough to hold the cleanups that a workload puts off.
const TICKS_PER_SAMPLE: usize = 128;
/// The targets that never die.
const LASTING: usize = 100;

#[derive(Archetype)]
struct Camp {
    number: usize,
}

#[derive(Archetype)]
struct Soldier {
    #[ecs(link)]
    camp: Option<Id<Camp>>,
}

/// The camps that will die, oldest first.
struct Mortal(VecDeque<Id<Camp>>);

world! {
    struct Sim { archetypes: [Camp, Soldier], resources: { mortal: Mortal } }
}

#[system]
fn decamp(mut mortal: ResMut<Mortal>, mut dead: Despawner<Camp>, mut born: Spawner<Camp>) {
    dead.despawn(mortal.0.pop_front());
    mortal.0.push_back(born.spawn(Camp { number: 0 }));
}

/// The sum is right if the soldiers of the lasting camps, which move, still find them.
fn checksum(sim: &mut Sim) -> u64 {
    let (camps, soldiers) =
        (sim.query::<query!(Camp { number })>(), sim.query::<query!(Soldier { camp })>());
    soldiers.iter().filter_map(|camp| camps.get(camp)).sum::<usize>() as u64
}

fn contender(targets: usize) -> Contender {
    let mut sim = Sim::new(SimResources { mortal: Mortal(VecDeque::new()) });
    let mortal = sim.spawn_batch((LASTING..targets).map(|_| Camp { number: 0 }));
    let lasting = sim.spawn_batch((0..LASTING).map(|number| Camp { number }));
    for camps in [&mortal, &lasting] {
        let camps = camps.iter().cycle().take(MILLION);
        sim.spawn_batch(camps.map(|&camp| Soldier { camp: Some(camp) }));
    }
    sim.resource_mut::<Mortal>().0.extend(mortal);
    let mut tick = on_one_thread(workload![decamp]);
    Contender::new(sim, move |sim| tick.run(sim), checksum)
}

pub fn race(race: Race) -> Race {
    race.steps_per_sample(TICKS_PER_SAMPLE)
        .turns(8, 1)
        .by_mean()
        .enter(PLAIN, || contender(200))
        .enter("targets_100k", || contender(MILLION / 10))
}
