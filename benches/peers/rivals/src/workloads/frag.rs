//! Double one `f32` in 26 kinds of 20 rows each. A kind is a further `f32` that only it has.

use bevy_ecs::query::QueryState;
use flecs_ecs::prelude::{Builder, QueryAPI, QueryBuilderImpl};
use seq_macro::seq;
use shipyard::{IntoIter, ViewMut};
use specs::WorldExt;

use crate::contenders::bevy::DENSE;
use crate::contenders::specs::{Dense, Stored, fill};
use crate::creature::Data;
use crate::race::{Contender, Race};
use crate::rng::{hash, unordered};

/// Few enough doublings to stay finite.
const STEPS: usize = 100;

#[derive(bevy_ecs::component::Component, shipyard::Component)]
pub struct Own<const KIND: usize>(#[expect(dead_code, reason = "it only takes up room")] f32);

pub trait Kinds: 'static {
    /// The rows of every kind get the same `values`.
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self;
    fn for_each(&mut self, f: impl FnMut(&mut f32));

    /// The timed step.
    fn double(&mut self) {
        self.for_each(|data| *data *= 2.0);
    }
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

/// A kind is a pair, with an entity of its own. The query is dropped before its world.
struct Flecs {
    all: flecs_ecs::core::Query<&'static mut Data>,
    _world: flecs_ecs::core::World,
}

impl Kinds for Flecs {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let world = flecs_ecs::core::World::new();
        for kind in (0..26).map(|_| world.entity()) {
            values
                .clone()
                .for_each(|data| _ = world.entity().set(Data(data)).set_first(Data(0.0), kind));
        }
        Self { all: world.query().set_cached().build(), _world: world }
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.all.each(|data| f(&mut data.0));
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

impl Kinds for specs::World {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut world = <Self as WorldExt>::new();
        world.register::<Data>();
        seq!(N in 0..26 {
            world.register::<Stored<Own<N>, Dense>>();
            let ids = Vec::from_iter(world.create_iter().take(values.clone().count()));
            fill(&world, ids.iter().map(|&id| (id, Stored::<_, Dense>::new(Own::<N>(0.0)))));
            fill(&world, ids.into_iter().zip(values.clone().map(Data)));
        });
        world
    }

    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.write_storage::<Data>().as_mut_slice().iter_mut().for_each(|data| f(&mut data.0));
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

pub fn contender<K: Kinds>(rows: usize) -> Contender {
    let undo_doublings = 0.5_f32.powi(STEPS as i32);
    Contender::prepared(
        K::new((0..rows).map(|row| row as f32)),
        // So a sample adds one, if every step of it doubles.
        move |kinds| kinds.for_each(|data| *data = (*data + 1.0) * undo_doublings),
        K::double,
        |kinds| {
            let mut hashes = Vec::new();
            kinds.for_each(|data| hashes.push(hash([data.to_bits().into()])));
            unordered(hashes)
        },
    )
}

/// Also returns the number of rows of a kind.
pub fn race(race: Race) -> (Race, usize) {
    let rows = 20 * race.scale();
    let race = race
        .steps_per_sample(STEPS)
        .turns(101, 20)
        .enter("hand", || contender::<Hand>(rows))
        .enter("bevy", || contender::<Bevy>(rows))
        .enter("flecs", || contender::<Flecs>(rows))
        .enter("gecs", || contender::<gecs::EcsWorld>(rows))
        .enter("hecs", || contender::<Hecs>(rows))
        .enter("shipyard", || contender::<shipyard::World>(rows))
        .enter("sparsey", || contender::<sparsey::World>(rows))
        .enter("specs", || contender::<specs::World>(rows));
    (race, rows)
}
