//! 100 systems, each of which counts in a resource of its own. At a larger scale, each is listed
//! that many times. hecs, sparsey and gecs have no scheduler.

use ecs::Parallelism;
use ecs::prelude::*;
use seq_macro::seq;

use crate::race::Race;
use crate::rng::hash;

#[derive(Default, bevy_ecs::resource::Resource, shipyard::Unique)]
struct Counter<const N: usize>(u64);

/// Calls through pointers, as any schedule that is put together at run time must.
fn hand(race: Race, scale: usize) -> Race {
    type Counters = [u64; 100];
    let systems: [fn(&mut Counters); 100] =
        seq!(N in 0..100 { [#(|counters| counters[N] += 1,)*] });
    race.enter(
        "hand",
        ([0; 100], systems.repeat(scale)),
        |(counters, systems)| systems.iter().for_each(|system| system(counters)),
        |(counters, _)| hash(*counters),
    )
}

seq!(N in 0..100 {
    world! {
        struct Sim { resources: { #(counter~N: Counter<N>,)* } }
    }
});

#[system]
fn count<const N: usize>(mut counter: ResMut<Counter<N>>) {
    counter.0 += 1;
}

fn slotwise(race: Race, scale: usize) -> Race {
    let sim = Sim::new(seq!(N in 0..100 { SimResources { #(counter~N: Counter(0),)* } }));
    let hundred = || -> Workload<Sim> { seq!(N in 0..100 { workload![#(count::<N>,)*] }) };
    let mut tick = (1..scale).fold(hundred(), |tick, _| workload![tick, hundred()]);
    tick.set_parallelism(Parallelism::Never);
    let checksum = |sim: &Sim| hash(seq!(N in 0..100 { [#(sim.resource::<Counter<N>>().0,)*] }));
    race.enter("slotwise", sim, move |sim| tick.run(sim), checksum)
}

fn bevy(race: Race, scale: usize) -> Race {
    use bevy_ecs::prelude::{DetectChangesMut, ResMut, Schedule, World};

    fn count<const N: usize>(mut counter: ResMut<Counter<N>>) {
        counter.bypass_change_detection().0 += 1;
    }

    // Without the `multi_threaded` feature, the default executor is the single-threaded one.
    let (mut world, mut schedule) = (World::new(), Schedule::default());
    seq!(N in 0..100 {
        world.init_resource::<Counter<N>>();
        (0..scale).for_each(|_| _ = schedule.add_systems(count::<N>));
    });
    let checksum = |it: &World| hash(seq!(N in 0..100 { [#(it.resource::<Counter<N>>().0,)*] }));
    race.enter("bevy", world, move |world| schedule.run(world), checksum)
}

fn shipyard(race: Race, scale: usize) -> Race {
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
    race.enter("shipyard", world, step, |it| hash(seq!(N in 0..100 { [#(it.run(read::<N>),)*] })))
}

pub fn race(scale: usize) -> Race {
    [hand, slotwise, bevy, shipyard].iter().fold(Race::new(100), |race, enter| enter(race, scale))
}
