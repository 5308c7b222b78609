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

#[test]
fn nor_does_one_in_tiles() {
    #[system]
    fn age(spark: each!(Spark { mut age }, entry Bright)) {
        *spark.age += 1;
        spark.bright.set(*spark.age < 5);
    }
    #[system]
    fn renew(
        spark: each!(Spark { @id, age }),
        mut dead: Despawner<Spark>,
        mut born: Spawner<Spark, Bright>,
    ) {
        if *spark.age >= 20 {
            dead.despawn(spark.id);
            born.spawn_with(Spark { age: 0, source: None }, Bright);
        }
    }

    let (mut sim, mut tick) = (Sim::new(), workload![age, renew]);
    tick.set_parallelism(ecs::Parallelism::Never);
    sim.spawn_batch((0..1000).map(|n| Spark { age: n % 20, source: None }));
    (0..400).for_each(|_| tick.run(&mut sim));
    assert_eq!(
        allocation_counter::measure(|| (0..100).for_each(|_| tick.run(&mut sim))).count_total,
        0
    );
    assert_eq!(sim.count::<Spark>(), 1000);
}
