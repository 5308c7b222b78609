//! The rules of life. A system that differs by species is generic over its subscription.

use ecs::prelude::*;
use ecs::sim::{Clock, Dice};
use ecs::spatial::{Near, Search};
use glam::Vec2;

use super::{Creature, Food, Grass, Habits, Hungry, Land};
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
    W: HasResource<Clock> + HasResource<Land> + HasResource<Food<F>>,
{
    workload![
        (steer::<S>).with(habits),
        (rally::<S>),
        (burn::<S>).with(habits),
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
    mut animals: query!(Creature { @slot, pos, mut vel, leader }, with S),
    dice: Dice,
    places: query!(Creature { pos }),
    land: Res<Land>,
    habits: Config<Habits>,
) {
    animals.par_for_each(|(slot, &pos, vel, leader)| {
        let to_leader = places.get(leader).map_or(Vec2::ZERO, |&there| land.way(pos, there));
        // The rows are in Z-order, so each id would be a cache miss.
        let whim = offset(&mut dice.of(slot.index()));
        let pull = to_leader * to_leader.abs() / HERD_RADIUS.powi(2);
        let pace = if leader == Some(slot) { 0.7 } else { 1.0 };
        let heading = *vel + 0.2 * habits.speed * (whim + pull);
        *vel = heading.normalize_or(Vec2::X) * habits.speed * pace;
    });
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

/// The hungry look for food in parallel, and then take it in turn: of two who found the same bite,
/// the first gets it.
#[system]
fn forage<S: Subscription, F: Subscription>(
    mut hungry: query!(Creature { @slot, pos, mut energy }, with S, with Hungry),
    everyone: query!(Creature),
    food: Near<Food<F>>,
    habits: Config<Habits>,
    mut eaten: Despawner<Creature>,
    mut workers: Scratch<Workers<[Id<Creature>; 2]>>,
) {
    let finds = hungry.par_collect(&mut workers, |(slot, pos, _), (), finds| {
        if let Some(bite) = food.nearest(pos, habits.reach) {
            finds.extend(everyone.id_of(slot).map(|eater| [eater, bite.id]));
        }
    });
    for [eater, bite] in finds {
        if eaten.despawn(bite)
            && let Some((_, _, energy)) = hungry.get_mut(eater)
        {
            *energy += MEAL;
        }
    }
}

/// The fed split in two. The newborn inherits its parent's subscriptions, and so its species.
#[system]
pub fn split(
    mut animals: query!(Creature { @slot, pos, vel, mut energy, leader }, without Grass),
    everyone: query!(Creature),
    mut dice: Dice,
    mut born: Spawner<Creature, Inherit<Creature>>,
) {
    animals.for_each(|(slot, &pos, &vel, energy, leader)| {
        if *energy >= SPLIT_FROM
            && let Some(id) = everyone.id_of(slot)
        {
            *energy /= 2.0;
            let stays = !dice.chance(STRAYS);
            let leader = everyone.id_of(leader).filter(|_| stays);
            born.spawn_with(Creature { pos, vel: -vel, energy: *energy, leader }, Inherit(id));
        }
    });
}

#[system]
pub fn starve(
    hungry: query!(Creature { @slot, energy }, with Hungry),
    mut dead: Despawner<Creature>,
) {
    hungry.for_each(|(slot, &energy)| {
        if energy <= 0.0 {
            dead.despawn(slot);
        }
    });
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
pub fn walk(mut animals: query!(Creature { mut pos, vel }, without Grass), land: Res<Land>) {
    let land = *land;
    animals.for_each(|(pos, vel)| *pos = land.wrap(*pos + *vel));
}

/// Puts neighbours on the land next to each other in memory, for the grids and the herds.
#[system]
pub fn tidy<W: HasArchetype<Creature> + HasResource<Land>>(world: &mut W) {
    let cells = world.resource::<Land>().cells;
    world.compact_by_key::<Creature, _>(|creature| cells.z_order(creature.pos));
}
