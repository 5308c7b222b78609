use ecs::Parallelism;
use ecs::prelude::*;

use super::{Dice, FED, with_hunger};
use crate::bits::places;
use crate::creature::{Hungry, advance, creature_and_key, fingerprint};
use crate::race::Race;
use crate::rng::unordered;

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
    birth_t: f64,
    key: u32,
}

fn creature(n: usize) -> Creature {
    let (crate::creature::Creature { pos, vel, energy, birth_t }, key) = creature_and_key(n);
    Creature { pos, vel, energy, birth_t, key }
}

world! {
    struct Sim { archetypes: [Creature(Hungry)], resources: { dice: Dice } }
}

#[system]
fn motion(mut all: query!(Creature { mut pos, vel })) {
    all.for_each(|(pos, vel)| advance(pos, vel));
}

#[system]
fn burn(mut all: query!(Creature { mut energy })) {
    all.for_each(|energy| *energy -= 1.0);
}

#[system]
fn hunger(mut all: query!(Creature { energy }, entry Hungry)) {
    all.for_each(|(energy, mut hungry)| hungry.set(hungry.is_subscribed() | (*energy < 0.0)));
}

#[system]
fn eat(
    mut eaters: query!(Creature { mut energy, key }, with Hungry, entry Hungry),
    dice: Res<Dice>,
) {
    let dice = *dice;
    eaters.for_each(|(energy, key, mut hungry)| {
        *energy += dice.meal(*key);
        hungry.set(*energy < FED);
    });
}

#[system]
fn die(all: query!(Creature { @slot, key }), dice: Res<Dice>, mut dead: Despawner<Creature>) {
    let dice = *dice;
    for (mut slots, keys) in all.runs() {
        let mut next = 0;
        places(keys, |&key| dice.dies(key)).for_each(|at| {
            dead.despawn(slots.nth(at - next));
            next = at + 1;
        });
    }
}

#[system]
fn breed(mut dice: ResMut<Dice>, mut born: Spawner<Creature>) {
    for n in dice.births() {
        born.spawn(creature(n));
    }
    *dice = dice.next();
}

fn checksum(sim: &Sim) -> u64 {
    let all = sim.query::<query!(Creature { pos, energy, birth_t }, maybe Hungry)>();
    unordered(all.iter().map(|(pos, energy, birth_t, hungry)| {
        with_hunger(fingerprint((pos, energy, birth_t)), hungry)
    }))
}

pub fn enter(race: Race, dice: Dice) -> Race {
    let mut sim = Sim::new(SimResources { dice });
    sim.spawn_batch(dice.founders().map(creature));
    let mut tick = workload![motion, burn, hunger, eat, die, breed];
    tick.set_parallelism(Parallelism::Never);
    race.enter("slotwise", sim, move |sim| tick.run(sim), checksum)
}
