//! The rules of life. A system that differs by species is generic over its subscription.

use ecs::prelude::*;
use ecs::sim::{Clock, Dice};
use ecs::spatial::{Near, Search};
use glam::Vec2;

use super::{Bite, Creature, Food, Grass, Habits, Hungry, Land};
use crate::support::offset;

/// The energy that an animal burns in a tick while its species has its share of the land.
const BURN: f32 = 0.5;
const HUNGRY_BELOW: f32 = 12.0;
const MEAL: f32 = 40.0;
/// Only an animal that found a meal soon after it turned hungry gets this far.
pub const SPLIT_FROM: f32 = 50.8;

const HERD_RADIUS: f32 = 4.0;
/// The chance that a newborn leaves its herd.
const STRAYS: f64 = 0.05;

/// The tufts that a unit of area can hold, and the share of the missing ones that grow in a tick.
const GRASS_CAPACITY: f32 = 0.85;
const GRASS_GROWTH: f32 = 0.03;

/// The steps of a species `S` that eats `F`. The bounds say what the world must list.
pub fn animal<W, S: Subscription, F: Subscription>(habits: Habits) -> Workload<W>
where
    W: HasSubscription<Creature, S>
        + HasSubscription<Creature, F>
        + HasSubscription<Creature, Hungry>,
    W: HasResource<Clock> + HasResource<Land> + HasResource<Food<F>> + HasEvent<Bite>,
{
    workload![
        (rally::<S>),
        (burn::<S>).with(habits),
        (steer::<S>).with(habits),
        (forage::<S, F>).with(habits),
    ]
}

/// Those without a leader follow the last one to have stepped forward, or step forward themselves.
#[system]
fn rally<S: Subscription>(
    mut animals: query!(Creature { @slot, pos, mut leader }, with S),
    land: Res<Land>,
) {
    let mut volunteer = None;
    animals.for_each(|(slot, &pos, mut leader)| {
        if leader.get().is_none() {
            volunteer.take_if(|(_, there)| land.way(pos, *there).length() > 2.0 * HERD_RADIUS);
            leader.set(volunteer.get_or_insert((slot, pos)).0);
        }
    });
}

/// Everyone wanders, and whoever has fallen behind turns towards the leader.
#[system]
fn steer<S: Subscription>(
    animal: each!(Creature { @slot, pos, mut vel, leader }, with S),
    mut dice: Dice,
    places: query!(Creature { pos }),
    land: Res<Land>,
    habits: Config<Habits>,
) {
    let to_leader =
        places.get(animal.leader).map_or(Vec2::ZERO, |&there| land.way(*animal.pos, there));
    let pull = to_leader * to_leader.abs() / HERD_RADIUS.powi(2);
    let pace = if animal.leader == Some(animal.slot) { 0.7 } else { 1.0 };
    let heading = *animal.vel + 0.2 * habits.speed * (offset(&mut dice) + pull);
    *animal.vel = heading.normalize_or(Vec2::X) * habits.speed * pace;
}

/// A crowded species burns faster and a rare one slower, which holds each near its share.
#[system]
fn burn<S: Subscription>(
    mut animals: query!(Creature { mut energy }, with S, entry Hungry),
    land: Res<Land>,
    habits: Config<Habits>,
) {
    let crowding = animals.len() as f32 / (habits.share * land.area());
    animals.for_each(|(energy, mut hungry)| {
        *energy -= BURN * crowding;
        hungry.set(*energy < HUNGRY_BELOW);
    });
}

#[system]
fn forage<S: Subscription, F: Subscription>(
    animal: each!(Creature { @id, pos }, with S, with Hungry),
    food: Near<Food<F>>,
    habits: Config<Habits>,
    mut bites: EventWriter<Bite>,
) {
    if let Some(found) = food.nearest(animal.pos, habits.reach) {
        bites.send(Bite { eater: animal.id, food: found.id });
    }
}

/// Of two who found the same food, the first gets it. Only this part of a meal must go in turns.
#[system]
pub fn eat(
    mut bites: EventReader<Bite>,
    mut animals: query!(Creature { mut energy }),
    mut eaten: Despawner<Creature>,
) {
    for &Bite { eater, food } in bites.read() {
        if eaten.is_alive(eater)
            && eaten.despawn(food)
            && let Some(energy) = animals.get_mut(eater)
        {
            *energy += MEAL;
        }
    }
}

/// The fed split in two. The newborn inherits its parent's subscriptions, and so its species.
#[system]
pub fn split(
    animal: each!(Creature { @id, pos, vel, mut energy, leader }, without Grass),
    everyone: query!(Creature),
    mut dice: Dice,
    mut born: Spawner<Creature, Inherit<Creature>>,
) {
    if *animal.energy >= SPLIT_FROM {
        *animal.energy /= 2.0;
        let leader = everyone.id_of(animal.leader).filter(|_| !dice.chance(STRAYS));
        let newborn =
            Creature { pos: *animal.pos, vel: -animal.vel, energy: *animal.energy, leader };
        born.spawn_with(newborn, Inherit(animal.id));
    }
}

#[system]
pub fn starve(
    animal: each!(Creature { @slot, energy }, with Hungry),
    mut dead: Despawner<Creature>,
) {
    if *animal.energy <= 0.0 {
        dead.despawn(animal.slot);
    }
}

#[system]
pub fn regrow(
    grass: query!(Creature, with Grass),
    (land, mut dice): (Res<Land>, Dice),
    mut sprouts: Spawner<Creature, Grass>,
) {
    let missing = GRASS_CAPACITY * land.area() - grass.len() as f32;
    // The random part rounds it fairly, so that a small land regrows too.
    for _ in 0..(GRASS_GROWTH * missing + dice.range(0.0..1.0)) as usize {
        sprouts.spawn_with(Creature::tuft(land.anywhere(&mut dice)), Grass);
    }
}

#[system]
pub fn walk(animal: each!(Creature { mut pos, vel }, without Grass), land: Res<Land>) {
    *animal.pos = land.wrap(*animal.pos + *animal.vel);
}
