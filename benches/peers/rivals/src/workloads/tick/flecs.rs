//! Cached queries, with changes waiting in a list of ids, so that no command queue is involved.

use std::ops::Range;

use flecs_ecs::prelude::*;

use super::{Dice, components, with_hunger};
use crate::bits::places;
use crate::contenders::Attach;
use crate::contenders::flecs::{Flecs, motion};
use crate::creature::{BirthT, Energy, Hungry, Key, Pos, component_fingerprint};
use crate::race::Contender;
use crate::rng::unordered;

fn breed<const TOGGLE: bool>(flecs: &Flecs<TOGGLE>, numbers: Range<usize>) {
    let (pos, vel, energy, birth_t, key): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        numbers.map(components).collect();
    flecs.spawn((&pos, &vel, &energy, &birth_t), Some(&key));
}

fn find<C>(all: &Query<impl QueryTuple>, found: &mut Vec<Entity>, test: impl Fn(&C) -> bool)
where
    C: ComponentId<UnderlyingType = C>,
{
    found.clear();
    all.run(|mut table| {
        while table.next() {
            let (values, ids) = (table.field::<C>(0), table.entities());
            places(values.as_slice(), &test).for_each(|at| found.push(ids[at]));
        }
    });
}

fn checksum<const TOGGLE: bool>(flecs: &mut Flecs<TOGGLE>) -> u64 {
    let mut hashes = Vec::new();
    flecs.world.new_query::<(&Pos, &Energy, &BirthT)>().each_entity(|entity, it| {
        let is_hungry = Flecs::<TOGGLE>::holds::<Hungry>(entity);
        hashes.push(with_hunger(component_fingerprint(it), is_hungry));
    });
    unordered(hashes)
}

pub fn contender<const TOGGLE: bool>(dice: Dice) -> Contender {
    let flecs = Flecs::<TOGGLE>::bare().allowing::<Hungry>();
    breed(&flecs, dice.founders());

    let world = &flecs.world;
    let motion = motion(world);
    let burners = world.query::<&mut Energy>().set_cached().build();
    // Leaving out the toggled would break up the slices, and none of them is below zero.
    let candidates = if TOGGLE {
        world.query::<&Energy>().set_cached().build()
    } else {
        world.query::<&Energy>().without(Hungry::id()).set_cached().build()
    };
    let eaters = world.query::<(&mut Energy, &Key)>().with(Hungry::id()).set_cached().build();
    let mortals = world.query::<&Key>().set_cached().build();

    let tick = move |flecs: &mut Flecs<TOGGLE>, dice: Dice, pending: &mut Vec<Entity>| {
        motion();

        burners.each(|energy| energy.0 -= 1.0);

        find(&candidates, pending, |energy: &Energy| energy.0 < 0.0);
        flecs.attach(pending.iter().map(|&id| (id, Hungry)));

        pending.clear();
        eaters.each_entity(|entity, (energy, key)| {
            if dice.feed(energy, key) {
                pending.push(entity.id());
            }
        });
        Attach::<Hungry>::detach(flecs, pending);

        find(&mortals, pending, |key: &Key| dice.dies(key.0));
        flecs.despawn(pending);

        breed(flecs, dice.births());
    };
    dice.ticking(flecs, tick, checksum)
}
