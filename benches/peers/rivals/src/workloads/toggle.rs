//! Add something to creatures by id, then remove it. Each round draws its ids anew.

use crate::contenders::flecs::{self, Carried};
use crate::contenders::hand::{Hand, Members};
use crate::contenders::specs::Specs;
use crate::contenders::{Attach, bevy, sparsey};
use crate::creature::{Boost, Creature, Hungry, MILLION, Optional, creatures};
use crate::race::{Contender, Race};
use crate::rng::{Lottery, hash};
use crate::size::sized;

pub struct Scene {
    creatures: Vec<Creature>,
    toggled: usize,
}

impl Scene {
    pub fn contender<C: Optional>(&self, mut world: impl Attach<C>) -> Contender {
        let ids = Lottery::new(world.populate(&self.creatures), self.toggled);
        Contender::prepared(
            (world, ids),
            |(_, ids)| ids.draw(),
            |(world, ids)| {
                world.attach_to(ids.drawn());
                world.detach(ids.drawn());
            },
            // A step undoes its own work, so this looks both after a step and halfway through one.
            |(world, ids)| {
                let left_over = world.confiscate(ids.all());
                world.attach_to(ids.drawn());
                hash([left_over, world.confiscate(ids.all())])
            },
        )
    }
}

fn race<C: Carried + shipyard::Component>(
    race: Race,
    count: usize,
    toggled: usize,
) -> (Race, Scene) {
    let (count, toggled) = (count * race.scale(), toggled * race.scale());
    let scene = Scene { creatures: creatures(count).collect(), toggled };
    let race = race
        .enter("hand", || scene.contender::<C>(Hand::<Members<C>>::with_members(count)))
        .enter("bevy", || scene.contender::<C>(bevy::Tables::default()))
        .enter("bevy_sparse", || scene.contender::<C>(bevy::SparseSets::default()))
        .enter("flecs", || scene.contender::<C>(flecs::Tables::default()))
        .enter("flecs_toggle", || scene.contender::<C>(flecs::Toggles::default()))
        .enter("hecs", || scene.contender::<C>(hecs::World::new()))
        .enter("shipyard", || scene.contender::<C>(shipyard::World::new()))
        .enter("sparsey", || scene.contender::<C>(sparsey::ungrouped()))
        .enter("sparsey_grouped", || scene.contender::<C>(sparsey::grouped()))
        .enter("specs", || scene.contender::<C>(<Specs>::default()));
    (race, scene)
}

/// [`Hungry`] on 10,000 of a million.
pub fn marker(empty: Race) -> (Race, Scene) {
    race::<Hungry>(empty, MILLION, MILLION / 100)
}

/// A [`Boost`] on all of 10,000, in random order.
pub fn payload(empty: Race) -> (Race, Scene) {
    race::<Boost>(empty, sized(10_000, 1000), sized(10_000, 1000))
}
