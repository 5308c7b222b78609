//! `vel += parent.pos·dt` on a million creatures, each with a random parent.
//!
//! A rival keeps the parent's id in a component. `hand` keeps its row number, and checks nothing
//! but the bounds.

use crate::contenders::{self, Population};
use crate::creature::{Creature, MILLION, Pos, Vel, advance, creatures, vector_fingerprint};
use crate::race::{Contender, Race};
use crate::rng::{Rng, unordered};

pub struct Scene {
    pub creatures: Vec<Creature>,
    parents: Vec<usize>,
}

impl Scene {
    /// Each creature's id, and its parent's.
    pub fn pairs<I: Copy>(&self, ids: &[I]) -> impl Iterator<Item = (I, I)> {
        ids.iter().zip(&self.parents).map(|(&child, &parent)| (child, ids[parent]))
    }
}

fn checksum<'a>(velocities: impl IntoIterator<Item = &'a Vel>) -> u64 {
    unordered(velocities.into_iter().map(|vel| vector_fingerprint(&vel.0)))
}

fn hand(scene: &Scene) -> Contender {
    let (pos, vel): (Vec<_>, Vec<_>) =
        scene.creatures.iter().map(|it| (it.pos, Vel(it.vel))).unzip();
    let parents = Vec::from_iter(scene.parents.iter().map(|&row| row as u32));
    let step = move |vel: &mut Vec<Vel>| {
        let rows = vel.iter_mut().zip(&parents);
        rows.for_each(|(vel, &parent)| advance(&mut vel.0, &pos[parent as usize]));
    };
    Contender::new(vel, step, |vel| checksum(&*vel))
}

fn bevy(scene: &Scene) -> Contender {
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::IntoSystem;
    use contenders::bevy::{DENSE, Tables};

    #[derive(Component)]
    struct Parent(Entity);

    fn follow(mut children: Query<(&mut Vel, &Parent)>, all: Query<&Pos>) {
        for (mut velocities, parents) in children.contiguous_iter_mut().expect(DENSE) {
            for (vel, parent) in velocities.bypass_change_detection().iter_mut().zip(parents) {
                if let Ok(pos) = all.get(parent.0) {
                    advance(&mut vel.0, &pos.0);
                }
            }
        }
    }

    let mut tables = Tables::default();
    let (ids, mut world) = (tables.populate(&scene.creatures), tables.0);
    world.insert_batch(scene.pairs(&ids).map(|(child, parent)| (child, Parent(parent))));
    let mut system = IntoSystem::into_system(follow);
    system.initialize(&mut world);
    let step = move |world: &mut World| system.run((), world).expect("its queries are valid");
    Contender::new(world, step, |world| checksum(world.query::<&Vel>().iter(world)))
}

/// A relationship would make a table for each parent, so this has a plain component too.
fn flecs(scene: &Scene) -> Contender {
    use flecs_ecs::prelude::*;

    #[derive(Component)]
    struct Parent(Entity);

    let mut tables = contenders::flecs::Tables::default();
    let (ids, world) = (tables.populate(&scene.creatures), tables.world);
    scene
        .pairs(&ids)
        .for_each(|(child, parent)| _ = world.entity_from_id(child).set(Parent(parent)));
    let children = world.query::<(&mut Vel, &Parent)>().set_cached().build();
    let step = move |world: &mut World| {
        children.each(|(vel, parent)| {
            world.entity_from_id(parent.0).try_get::<&Pos>(|pos| advance(&mut vel.0, &pos.0));
        });
    };
    Contender::new(world, step, |world| {
        let mut velocities = Vec::new();
        world.new_query::<&Vel>().each(|vel| velocities.push(Vel(vel.0)));
        checksum(&velocities)
    })
}

mod gecs {
    use gecs::prelude::*;

    use super::{Scene, checksum};
    use crate::creature::{Pos, Vel, advance};
    use crate::race::Contender;

    pub struct Parent(Option<Entity<Children>>);

    ecs_world! {
        ecs_archetype!(Children, dyn, Pos, Vel, Parent);
    }

    fn follow(EcsWorld { children }: &mut EcsWorld) {
        let (pos, parents) = (children.borrow_slice::<Pos>(), children.borrow_slice::<Parent>());
        for (vel, parent) in children.borrow_slice_mut::<Vel>().iter_mut().zip(&*parents) {
            if let Some(row) = parent.0.and_then(|parent| children.resolve(parent)) {
                advance(&mut vel.0, &pos[row].0);
            }
        }
    }

    pub fn contender(scene: &Scene) -> Contender {
        let mut world = EcsWorld::new();
        let orphans = scene.creatures.iter().map(|it| (Pos(it.pos), Vel(it.vel), Parent(None)));
        let ids = Vec::from_iter(orphans.map(|orphan| world.children.create(orphan)));
        for (child, parent) in scene.pairs(&ids) {
            world.children.get_view_mut(child).expect("it is alive").parent.0 = Some(parent);
        }
        Contender::new(world, follow, |world| checksum(world.children.get_slice::<Vel>()))
    }
}

fn hecs(scene: &Scene) -> Contender {
    struct Parent(hecs::Entity);

    let mut world = hecs::World::new();
    let ids = world.populate(&scene.creatures);
    for (child, parent) in scene.pairs(&ids) {
        world.insert_one(child, Parent(parent)).expect("it is alive");
    }
    let step = |world: &mut hecs::World| {
        let all = world.view::<&Pos>();
        world.query::<(&mut Vel, &Parent)>().iter().for_each(|(vel, parent)| {
            if let Some(pos) = all.get(parent.0) {
                advance(&mut vel.0, &pos.0);
            }
        });
    };
    Contender::new(world, step, |world| checksum(world.query_mut::<&Vel>()))
}

fn shipyard(scene: &Scene) -> Contender {
    use shipyard::{Component, EntityId, Get, IntoIter, View, ViewMut, World};

    #[derive(Component)]
    struct Parent(EntityId);

    fn follow(mut velocities: ViewMut<Vel>, parents: View<Parent>, all: View<Pos>) {
        (&mut velocities, &parents).iter().for_each(|(vel, parent)| {
            if let Ok(pos) = all.get(parent.0) {
                advance(&mut vel.0, &pos.0);
            }
        });
    }

    let mut world = World::new();
    let ids = world.populate(&scene.creatures);
    scene.pairs(&ids).for_each(|(child, parent)| world.add_component(child, Parent(parent)));
    Contender::new(
        world,
        |world| world.run(follow),
        |world| world.run(|velocities: View<Vel>| checksum(velocities.iter())),
    )
}

fn sparsey(scene: &Scene) -> Contender {
    struct Parent(sparsey::Entity);

    let mut world =
        contenders::sparsey::builder::<(Vel, Parent)>().add_group::<(Vel, Parent)>().build();
    let ids = world.populate(&scene.creatures);
    scene.pairs(&ids).for_each(|(child, parent)| _ = world.insert(child, (Parent(parent),)));
    let step = |world: &mut sparsey::World| {
        let all = world.borrow::<Pos>();
        world.query_all::<(&mut Vel, &Parent)>().for_each(|(vel, parent)| {
            if let Some(pos) = all.get(parent.0) {
                advance(&mut vel.0, &pos.0);
            }
        });
    };
    Contender::new(world, step, |world| checksum(world.borrow::<Vel>().as_slice()))
}

fn specs(scene: &Scene) -> Contender {
    use contenders::specs::{Stored, bare_world, fill, spawn};
    use specs::prelude::*;

    type Parent = Stored<Entity>;

    let mut world = bare_world();
    world.register::<Parent>();
    let ids = spawn(&mut world, &scene.creatures);
    fill(&world, scene.pairs(&ids).map(|(child, parent)| (child, Parent::new(parent))));
    let step = |world: &mut World| {
        let (mut velocities, parents, all): (
            WriteStorage<Vel>,
            ReadStorage<Parent>,
            ReadStorage<Pos>,
        ) = world.system_data();
        (&mut velocities, &parents).join().for_each(|(vel, parent)| {
            if let Some(pos) = all.get(parent.0) {
                advance(&mut vel.0, &pos.0);
            }
        });
    };
    Contender::new(world, step, |world| checksum(world.read_storage::<Vel>().join()))
}

pub fn race(race: Race) -> (Race, Scene) {
    let (count, mut rng) = (MILLION * race.scale(), Rng(15));
    let parents = (0..count).map(|_| rng.below(count)).collect();
    let scene = Scene { creatures: creatures(count).collect(), parents };
    let race = race
        .turns(11, 3)
        .enter("hand", || hand(&scene))
        .enter("bevy", || bevy(&scene))
        .enter("flecs", || flecs(&scene))
        .enter("gecs", || gecs::contender(&scene))
        .enter("hecs", || hecs(&scene))
        .enter("shipyard", || shipyard(&scene))
        .enter("sparsey_grouped", || sparsey(&scene))
        .enter("specs", || specs(&scene));
    (race, scene)
}
