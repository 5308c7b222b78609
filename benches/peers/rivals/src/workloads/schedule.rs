//! 100 systems, each of which counts in a resource of its own. At a larger scale, each is listed
//! that many times. hecs, sparsey and gecs have no scheduler.

use seq_macro::seq;

use crate::race::{Contender, Race};
use crate::rng::hash;

#[derive(Default, bevy_ecs::resource::Resource, shipyard::Unique)]
pub struct Counter<const N: usize>(pub u64);

/// Calls through pointers, as any schedule that is put together at run time must.
fn hand(scale: usize) -> Contender {
    type Counters = [u64; 100];
    let systems: [fn(&mut Counters); 100] =
        seq!(N in 0..100 { [#(|counters| counters[N] += 1,)*] });
    Contender::new(
        ([0; 100], systems.repeat(scale)),
        |(counters, systems)| systems.iter().for_each(|system| system(counters)),
        |(counters, _)| hash(*counters),
    )
}

fn bevy(scale: usize) -> Contender {
    use bevy_ecs::prelude::{DetectChangesMut, ResMut, World};

    fn count<const N: usize>(mut counter: ResMut<Counter<N>>) {
        counter.bypass_change_detection().0 += 1;
    }

    // Without the `multi_threaded` feature, the default executor is the single-threaded one.
    let (mut world, mut schedule) =
        (World::new(), crate::contenders::bevy::schedule_on_one_thread());
    seq!(N in 0..100 {
        world.init_resource::<Counter<N>>();
        (0..scale).for_each(|_| _ = schedule.add_systems(count::<N>));
    });
    let checksum =
        |it: &mut World| hash(seq!(N in 0..100 { [#(it.resource::<Counter<N>>().0,)*] }));
    Contender::new(world, move |world| schedule.run(world), checksum)
}

/// Each counter is a component of an entity of its own.
fn flecs(scale: usize) -> Contender {
    use flecs_ecs::prelude::*;

    #[derive(Component)]
    struct Count(u64);

    let world = World::new();
    let counters = [(); 100].map(|()| world.entity().set(Count(0)).id());
    for counter in counters.repeat(scale) {
        world.system::<&mut Count>().term_at(0).set_src(counter).each(|count| count.0 += 1);
    }
    // A time step of its own spares it reading the clock.
    let step = |world: &mut World| _ = world.progress_time(1.0);
    Contender::new(world, step, move |world| {
        hash(counters.map(|id| world.entity_from_id(id).get::<&Count>(|count| count.0)))
    })
}

fn shipyard(scale: usize) -> Contender {
    use shipyard::{UniqueView, UniqueViewMut, Workload, World};

    fn count<const N: usize>(mut counter: UniqueViewMut<Counter<N>>) {
        counter.0 += 1;
    }

    fn read<const N: usize>(counter: UniqueView<Counter<N>>) -> u64 {
        counter.0
    }

    let (world, mut workload) = (World::new(), Workload::new("count"));
    seq!(N in 0..100 {
        world.add_unique(Counter::<N>(0));
        workload = (0..scale).fold(workload, |workload, _| workload.with_system(count::<N>));
    });
    let (tick, _) = workload.build().expect("the systems ask for no order");
    let step = move |world: &mut World| tick.run_with_world(world).expect("no system fails");
    Contender::new(world, step, |it| hash(seq!(N in 0..100 { [#(it.run(read::<N>),)*] })))
}

fn specs(scale: usize) -> Contender {
    use specs::{DispatcherBuilder, System, World, WorldExt, WriteExpect};

    struct Count<const N: usize>;

    impl<'a, const N: usize> System<'a> for Count<N> {
        type SystemData = WriteExpect<'a, Counter<N>>;

        fn run(&mut self, mut counter: Self::SystemData) {
            counter.0 += 1;
        }
    }

    let (mut world, mut systems) = (World::new(), DispatcherBuilder::new());
    seq!(N in 0..100 {
        world.insert(Counter::<N>(0));
        (0..scale).for_each(|_| systems.add(Count::<N>, "", &[]));
    });
    let mut tick = systems.build();
    let checksum = |it: &mut World| hash(seq!(N in 0..100 { [#(it.fetch::<Counter<N>>().0,)*] }));
    Contender::new(world, move |world| tick.dispatch_seq(world), checksum)
}

pub fn race(race: Race) -> Race {
    let scale = race.scale();
    race.steps_per_sample(100)
        .enter("hand", || hand(scale))
        .enter("bevy", || bevy(scale))
        .enter("flecs", || flecs(scale))
        .enter("shipyard", || shipyard(scale))
        .enter("specs", || specs(scale))
}
