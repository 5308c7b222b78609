//! Double one `f32` in 26 kinds of 20 rows each. A kind is a further `f32` that only it has.

use bevy_ecs::query::QueryState;
use ecs::prelude::*;
use seq_macro::seq;
use shipyard::{IntoIter, ViewMut};

use crate::contenders::bevy::DENSE;
use crate::race::Race;
use crate::rng::{hash, unordered};

/// Few enough doublings to stay finite.
const STEPS: usize = 100;

#[derive(bevy_ecs::component::Component, shipyard::Component)]
pub struct Data(f32);

#[derive(bevy_ecs::component::Component, shipyard::Component)]
pub struct Own<const KIND: usize>(#[expect(dead_code, reason = "it only takes up room")] f32);

trait Kinds: 'static {
    /// The rows of every kind get the same `values`.
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self;
    fn for_each(&mut self, f: impl FnMut(&mut f32));
}

struct Hand([Vec<f32>; 26]);

impl Kinds for Hand {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        Self(std::array::from_fn(|_| values.clone().collect()))
    }

    fn for_each(&mut self, f: impl FnMut(&mut f32)) {
        self.0.iter_mut().flatten().for_each(f);
    }
}

seq!(N in 0..26 {
    #(
        #[derive(Archetype)]
        struct Kind~N { own: f32, data: f32 }
    )*

    world! {
        struct Sim { archetypes: [#(Kind~N,)*] }
    }
});

impl Kinds for Sim {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut sim = Self::default();
        seq!(N in 0..26 {
            sim.spawn_batch(values.clone().map(|data| Kind~N { own: 0.0, data }));
        });
        sim
    }

    fn for_each(&mut self, f: impl FnMut(&mut f32)) {
        seq!(N in 1..26 {
            self.query_mut::<query!(Kind0 #(| Kind~N)* { mut data })>().for_each(f);
        });
    }
}

struct Bevy(bevy_ecs::world::World, QueryState<&'static mut Data>);

impl Kinds for Bevy {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut world = bevy_ecs::world::World::new();
        seq!(N in 0..26 {
            world.spawn_batch(values.clone().map(|data| (Own::<N>(0.0), Data(data))));
        });
        let all = world.query();
        Self(world, all)
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        for mut column in self.1.contiguous_iter_mut(&mut self.0).expect(DENSE) {
            column.bypass_change_detection().iter_mut().for_each(|data| f(&mut data.0));
        }
    }
}

struct Hecs(hecs::World, hecs::PreparedQuery<&'static mut Data>);

impl Kinds for Hecs {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut world = hecs::World::new();
        seq!(N in 0..26 {
            world.spawn_batch(values.clone().map(|data| (Own::<N>(0.0), Data(data))));
        });
        Self(world, hecs::PreparedQuery::new())
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.1.query_mut(&mut self.0).for_each(|data| f(&mut data.0));
    }
}

impl Kinds for shipyard::World {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut world = Self::default();
        seq!(N in 0..26 {
            world.bulk_add_entity(values.clone().map(|data| (Own::<N>(0.0), Data(data))));
        });
        world
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.run(|mut all: ViewMut<Data>| (&mut all).iter().for_each(|data| f(&mut data.0)));
    }
}

/// A lone component is one slice already, so there is nothing to group.
impl Kinds for sparsey::World {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut world = Self::builder().register::<Data>().build();
        seq!(N in 0..26 {
            world.register::<Own<N>>();
            world.extend(values.clone().map(|data| (Own::<N>(0.0), Data(data))));
        });
        world
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.borrow_mut::<Data>().as_mut_slice().iter_mut().for_each(|data| f(&mut data.0));
    }
}

#[expect(clippy::too_many_arguments, reason = "gecs generates a function with one for each kind")]
mod gecs {
    use gecs::prelude::*;
    use seq_macro::seq;

    use super::{Data, Kinds, Own};

    seq!(N in 0..26 {
        // gecs takes only plain names.
        #(type Own~N = Own<N>;)*

        ecs_world! {
            #(ecs_archetype!(Kind~N, dyn, Own~N, Data);)*
        }
    });

    impl Kinds for EcsWorld {
        fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
            let mut world = Self::default();
            seq!(N in 0..26 {
                values.clone().for_each(|data| _ = world.create::<Kind~N>((Own(0.0), Data(data))));
            });
            world
        }

        fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
            ecs_iter!(self, |data: &mut Data| f(&mut data.0));
        }
    }
}

fn enter<K: Kinds>(race: Race, name: &'static str, rows: usize) -> Race {
    let undo_doublings = 0.5_f32.powi(STEPS as i32);
    race.enter_prepared(
        name,
        K::new((0..rows).map(|row| row as f32)),
        // So a sample adds one, if every step of it doubles.
        move |kinds| kinds.for_each(|data| *data = (*data + 1.0) * undo_doublings),
        |kinds| kinds.for_each(|data| *data *= 2.0),
        |kinds| {
            let mut hashes = Vec::new();
            kinds.for_each(|data| hashes.push(hash([data.to_bits().into()])));
            unordered(hashes)
        },
    )
}

pub fn race(scale: usize) -> Race {
    let rows = 20 * scale;
    let race = enter::<Hand>(Race::new(STEPS).turns(101, 20), "hand", rows);
    let race = enter::<Sim>(race, "slotwise", rows);
    let race = enter::<Bevy>(race, "bevy", rows);
    let race = enter::<Hecs>(race, "hecs", rows);
    let race = enter::<shipyard::World>(race, "shipyard", rows);
    let race = enter::<sparsey::World>(race, "sparsey", rows);
    enter::<gecs::EcsWorld>(race, "gecs", rows)
}
