//! The whole tick, in systems for one entity and on queries. Tuned code differs in how it finds the hungry
//! and the dying.

use ecs::prelude::*;
use rivals::bits::places;
use rivals::creature::{advance, creature_and_key, fingerprint};
use rivals::race::{Contender, Race};
use rivals::rng::unordered;
use rivals::workloads::tick::{Dice, FED, with_hunger};

use crate::worlds::{Hungry, on_threads};
use crate::{ON_QUERIES, PLAIN, TUNED};

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
    birth_t: f64,
    key: u32,
}

fn creature(n: usize) -> Creature {
    let (rivals::creature::Creature { pos, vel, energy, birth_t }, key) = creature_and_key(n);
    Creature { pos, vel, energy, birth_t, key }
}

world! {
    struct Sim { archetypes: [Creature(Hungry)], resources: { dice: Dice } }
}

mod per_entity {
    use super::*;

    #[system]
    pub(super) fn motion(creature: each!(Creature { mut pos, vel })) {
        advance(creature.pos, creature.vel);
    }

    #[system]
    pub(super) fn burn(creature: each!(Creature { mut energy })) {
        *creature.energy -= 1.0;
    }

    #[system]
    pub(super) fn hunger(creature: each!(Creature { energy }, without Hungry, entry Hungry)) {
        creature.hungry.set(*creature.energy < 0.0);
    }

    #[system]
    pub(super) fn eat(
        creature: each!(Creature { mut energy, key }, with Hungry, entry Hungry),
        dice: Res<Dice>,
    ) {
        *creature.energy += dice.meal(*creature.key);
        creature.hungry.set(*creature.energy < FED);
    }

    #[system]
    pub(super) fn die(
        creature: each!(Creature { @slot, key }),
        dice: Res<Dice>,
        mut dead: Despawner<Creature>,
    ) {
        if dice.dies(*creature.key) {
            dead.despawn(creature.slot);
        }
    }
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
fn hunger(mut sated: query!(Creature { energy }, without Hungry, entry Hungry)) {
    sated.for_each(|(energy, mut hungry)| hungry.set(*energy < 0.0));
}

/// With no filter and no branch, the loop is vectorised.
#[system]
fn hunger_tuned(mut all: query!(Creature { energy }, entry Hungry)) {
    all.for_each(|(energy, mut hungry)| hungry.set(hungry.is_subscribed() | (*energy < 0.0)));
}

#[system]
fn eat(
    mut eaters: query!(Creature { mut energy, key }, with Hungry, entry Hungry),
    dice: Res<Dice>,
) {
    eaters.for_each(|(energy, key, mut hungry)| {
        *energy += dice.meal(*key);
        hungry.set(*energy < FED);
    });
}

#[system]
fn die(all: query!(Creature { @slot, key }), dice: Res<Dice>, mut dead: Despawner<Creature>) {
    all.for_each(|(slot, key)| {
        if dice.dies(*key) {
            dead.despawn(slot);
        }
    });
}

/// Searches each run of keys with the same vectorised scan as the rivals.
#[system]
fn die_tuned(all: query!(Creature { @slot, key }), dice: Res<Dice>, mut dead: Despawner<Creature>) {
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

fn checksum(sim: &mut Sim) -> u64 {
    let all = sim.query::<query!(Creature { pos, energy, birth_t }, maybe Hungry)>();
    unordered(all.iter().map(|(pos, energy, birth_t, hungry)| {
        with_hunger(fingerprint((pos, energy, birth_t)), hungry)
    }))
}

fn contender(dice: Dice, threads: usize, tick: Workload<Sim>) -> Contender {
    let mut sim = Sim::new(SimResources { dice });
    for n in dice.founders() {
        sim.spawn(creature(n));
    }
    Contender::new(sim, on_threads(threads, tick), checksum)
}

pub fn enter((race, dice): (Race, Dice), threads: usize) -> Race {
    let plain = {
        use per_entity::{burn, die, eat, hunger, motion};
        workload![motion, burn, hunger, eat, die, breed]
    };
    let on_queries = workload![motion, burn, hunger, eat, die, breed];
    let tuned = workload![motion, burn, hunger_tuned, eat, die_tuned, breed];
    race.enter(PLAIN, || contender(dice, threads, plain))
        .enter(ON_QUERIES, || contender(dice, threads, on_queries))
        .enter(TUNED, || contender(dice, threads, tuned))
}
