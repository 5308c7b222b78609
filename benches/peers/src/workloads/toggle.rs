//! Add something to creatures by id, then remove it: a marker on 10,000 random ones of a million,
//! or an `f32` payload on all of 10,000.

use ecs::prelude::*;

use crate::contenders::hand::{Hand, Members};
use crate::contenders::{Attach, bevy, sparsey};
use crate::creature::{Creature, Energy, Hungry, MILLION, creatures};
use crate::race::Race;
use crate::rng::{Rng, hash};

subscription! {
    #[derive(Clone, Copy, Default, shipyard::Component)]
    struct Boost { amount: f32 }
}

world! {
    struct Sim { archetypes: [Creature(Hungry, Boost)] }
}

trait Toggled: ecs::Movable + shipyard::Component + Copy + Default + Send + Sync {
    /// The value for the `n`th of the chosen.
    fn new(n: usize) -> Self;
    fn bits(self) -> u64;
}

impl Toggled for Hungry {
    fn new(_: usize) -> Self {
        Self
    }

    fn bits(self) -> u64 {
        0
    }
}

impl Toggled for Boost {
    fn new(n: usize) -> Self {
        Self { amount: n as i32 as f32 }
    }

    fn bits(self) -> u64 {
        self.amount.to_bits().into()
    }
}

fn add<C: Toggled, W: Attach<C>>(world: &mut W, ids: &[W::Id]) {
    world.attach(ids.iter().enumerate().map(|(n, &id)| (id, C::new(n))));
}

/// Takes the `C` of whoever has one, and hashes who had what.
fn confiscate<C: Toggled, W: Attach<C>>(world: &mut W, ids: &[W::Id]) -> u64 {
    hash(ids.iter().map(|&id| world.take(id).map_or(u64::MAX, C::bits)))
}

fn enter<C: Toggled, W: Attach<C>>(
    race: Race,
    name: &'static str,
    mut world: W,
    (creatures, chosen): (&[Creature], &[usize]),
) -> Race {
    let all = world.populate(creatures);
    let chosen = Vec::from_iter(chosen.iter().map(|&n| all[n]));
    race.enter_probed(
        name,
        (world, chosen),
        |(world, chosen)| {
            add(world, chosen);
            world.detach(chosen);
        },
        // A step undoes its own work, so this looks both after a step and halfway through one.
        move |(world, chosen)| {
            let left_over = confiscate(world, &all);
            add(world, chosen);
            hash([left_over, confiscate(world, &all)])
        },
    )
}

fn race<C: Toggled>(count: usize, chosen: &[usize]) -> Race
where
    Sim: Attach<C>,
{
    let scene = (&Vec::from_iter(creatures(count))[..], chosen);
    let race = enter::<C, _>(Race::new(1), "hand", Hand::<Members<C>>::with_members(count), scene);
    let race = enter::<C, _>(race, "slotwise", Sim::new(), scene);
    let race = enter::<C, _>(race, "bevy", bevy::Tables::default(), scene);
    let race = enter::<C, _>(race, "bevy_sparse", bevy::SparseSets::default(), scene);
    let race = enter::<C, _>(race, "hecs", hecs::World::new(), scene);
    let race = enter::<C, _>(race, "shipyard", shipyard::World::new(), scene);
    let race = enter::<C, _>(race, "sparsey", sparsey::ungrouped::<(Energy, C)>(), scene);
    enter::<C, _>(race, "sparsey_grouped", sparsey::grouped::<(Energy, C)>(), scene)
}

pub fn marker(scale: usize) -> Race {
    let count = MILLION * scale;
    race::<Hungry>(count, &Rng(2).sample(count / 100, count))
}

pub fn payload(scale: usize) -> Race {
    let count = 10_000 * scale;
    race::<Boost>(count, &Vec::from_iter(0..count))
}
