//! Motion and one death a tick, in a million rows that each link to a random other, against the
//! same tick with `no_death`. Mending the links must not cost a pass over all of them in every tick.

use ecs::prelude::*;
use rivals::creature::{MILLION, advance, creatures};
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, hash, unordered};

use crate::PLAIN;
use crate::worlds::on_one_thread;

/// Long enough to hold the cleanups that a workload puts off.
const TICKS_PER_SAMPLE: usize = 128;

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

fn contender(ticks: usize, is_lethal: bool) -> Contender {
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
    let doomed = rng.sample(ticks, MILLION);
    sim.resource_mut::<Doomed>().0.extend(doomed.into_iter().map(|n| ids[n]));

    let mut tick = on_one_thread(workload![motion, reap.with(is_lethal)]);
    Contender::new(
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

pub fn race(race: Race) -> Race {
    let race = race.steps_per_sample(TICKS_PER_SAMPLE).turns(8, 1).by_mean();
    let ticks = race.total_steps();
    race.enter(PLAIN, || contender(ticks, true)).enter("no_death", || contender(ticks, false))
}
