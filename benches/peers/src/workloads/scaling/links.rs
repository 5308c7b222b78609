//! Motion and one death a tick, in a million rows that each link to a random other, against the
//! same tick with `no_death`. Mending the links must not cost a pass over all of them in every tick.

use ecs::Parallelism;
use ecs::prelude::*;

use crate::creature::{MILLION, advance, creatures};
use crate::race::Race;
use crate::rng::{Rng, hash, unordered};

/// Long enough to hold the cleanups that a workload puts off.
const TICKS_PER_SAMPLE: usize = 128;
const TURNS: usize = 8;

#[derive(Archetype)]
struct Hunter {
    number: u64,
    pos: [f32; 2],
    vel: [f32; 2],
    #[ecs(link)]
    prey: Option<Id<Hunter>>,
}

/// One for each tick, the warm-up's included.
struct Doomed(Vec<Id<Hunter>>);

world! {
    struct Sim { archetypes: [Hunter], resources: { doomed: Doomed } }
}

#[system]
fn motion(mut all: query!(Hunter { mut pos, vel })) {
    all.for_each(|(pos, vel)| advance(pos, vel));
}

#[system]
fn reap(is_lethal: Config<bool>, mut doomed: ResMut<Doomed>, mut dead: Despawner<Hunter>) {
    if *is_lethal {
        dead.despawn(doomed.0.pop().expect("there is one for each tick"));
    }
}

fn checksum(sim: &Sim) -> u64 {
    let number = |id| *sim.get(id).expect("a link's target is alive").number;
    unordered(sim.query::<query!(Hunter { @id })>().iter().map(|id| {
        let hunter = sim.get(id).expect("a query yields the living");
        let [x, y] = hunter.pos.map(|x| x.to_bits().into());
        hash([*hunter.number, x, y, hunter.prey.map_or(u64::MAX, number)])
    }))
}

fn enter(race: Race, name: &'static str, is_lethal: bool) -> Race {
    let (mut sim, mut rng) = (Sim::new(SimResources { doomed: Doomed(Vec::new()) }), Rng(13));
    let hunters = creatures(MILLION).zip(0..);
    let ids = sim.spawn_batch(hunters.map(|(it, number)| Hunter {
        number,
        pos: it.pos,
        vel: it.vel,
        prey: None,
    }));
    for &id in &ids {
        sim.get_mut(id).expect("none has died").prey.set(Some(ids[rng.below(MILLION)]));
    }
    let doomed = rng.sample(TICKS_PER_SAMPLE * (1 + TURNS), MILLION);
    sim.resource_mut::<Doomed>().0.extend(doomed.into_iter().map(|n| ids[n]));

    let mut tick = workload![motion, reap.with(is_lethal)];
    tick.set_parallelism(Parallelism::Never);
    race.enter_probed(
        name,
        sim,
        move |sim| tick.run(sim),
        move |sim| {
            // The spared die now, so that both worlds end alike.
            while !is_lethal && let Some(id) = sim.resource_mut::<Doomed>().0.pop() {
                sim.despawn(id);
            }
            checksum(sim)
        },
    )
}

pub fn race() -> Race {
    let race = Race::new(TICKS_PER_SAMPLE).turns(TURNS, 1).by_mean();
    enter(enter(race, "slotwise", true), "no_death", false)
}
