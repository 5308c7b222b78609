//! A steady tick allocates nothing.

use ecs::prelude::*;

#[derive(Archetype)]
struct Spark {
    #[ecs(tracked)]
    age: u32,
    #[ecs(link(index))]
    source: Option<Id<Spark>>,
}

subscription! { struct Bright; }

world! {
    struct Sim { archetypes: [Spark(Bright)], groups: [Spark: Bright], events: [Despawned<Spark>] }
}

#[system]
fn burn(
    mut sparks: query!(Spark { @id, mut age }, entry Bright),
    mut dead: Despawner<Spark>,
    mut workers: Local<Workers<Id<Spark>>>,
) {
    let spent = sparks.par_collect(&mut workers, |(id, mut age, mut bright), (), spent| {
        *age += 1;
        bright.set(*age < 5);
        spent.extend((*age >= 20).then_some(id));
    });
    spent.for_each(|id| _ = dead.despawn(id));
}

#[system]
fn rekindle(
    mut spent: EventReader<Despawned<Spark>>,
    young: query!(Spark { @id }, changed age),
    mut born: Spawner<Spark, Bright>,
) {
    for (_, source) in spent.read().zip(&young) {
        born.spawn_with(Spark { age: 0, source: Some(source) }, Bright);
    }
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut sim = Sim::new();
    sim.spawn_batch((0..60).map(|n| Spark { age: n % 20, source: None }));
    let mut tick = workload![burn, rekindle];
    (0..200).for_each(|_| tick.run(&mut sim));
    assert_eq!(
        allocation_counter::measure(|| (0..100).for_each(|_| tick.run(&mut sim))).count_total,
        0
    );
    assert_eq!(sim.count::<Spark>(), 60);
}
