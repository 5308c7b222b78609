//! Endless churn in a small world takes no more memory than its first moments.

use ecs::Parallelism;
use ecs::prelude::*;

#[derive(Archetype)]
struct Mayfly {
    #[ecs(tracked)]
    age: u32,
    #[ecs(link(index))]
    mother: Option<Id<Mayfly>>,
}

#[derive(Archetype)]
struct Egg {
    #[ecs(link(cascade))]
    layer: Option<Id<Mayfly>>,
}

subscription! {
    struct Flying;
    struct Fed { #[ecs(stable, tracked)] meal: Box<[u8]> }
}

/// Nothing reads these.
struct Buzz;

world! {
    struct Pond {
        archetypes: [Mayfly(Flying, Fed), Egg],
        groups: [Mayfly: Flying, Mayfly: Flying + Fed],
        resources: { chance: Chance, deaths: usize },
        events: [
            Buzz,
            Spawned<Egg>,
            Despawned<Mayfly>,
            Subscribed<Mayfly, Fed>,
            Unsubscribed<Mayfly, Flying>,
            LinkBroken<field!(Mayfly.mother)>,
        ],
    }
}

const MAYFLIES: usize = 24;

struct Chance(u64);

impl Chance {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) % bound
    }
}

#[system]
fn live(
    mut all: query!(Mayfly { @id, mut age }, entry Flying, entry Fed),
    mut dead: Despawner<Mayfly>,
    mut born: Spawner<Mayfly, Inherit<Mayfly>>,
    mut eggs: Spawner<Egg>,
    mut buzzes: EventWriter<Buzz>,
    mut chance: ResMut<Chance>,
) {
    all.for_each(|(id, mut age, mut flying, mut fed)| match chance.below(16) {
        0 => {
            dead.despawn(id);
            born.spawn_with(Mayfly { age: 0, mother: None }, Inherit(id));
        }
        1 => _ = eggs.spawn(Egg { layer: Some(id) }),
        2 => flying.set(!flying.is_subscribed()),
        3 => fed.insert(Fed { meal: [0; 32].into() }),
        4 => _ = fed.discard(),
        5 => buzzes.send(Buzz),
        _ => *age += 1,
    });
}

#[system]
fn adopt(older: query!(Mayfly { @slot }, changed age), mut all: query!(Mayfly { mut mother })) {
    all.iter_mut().step_by(5).zip(&older).for_each(|(mut mother, slot)| _ = mother.set(slot));
}

#[system]
fn mourn(mut dead: EventReader<Despawned<Mayfly>>, mut deaths: ResMut<usize>) {
    *deaths += dead.read().count();
}

/// The bytes in use may wander by a page or a doubling. A leak of one byte a tick is far more.
fn assert_flat(ticks: usize) {
    let mut pond = Pond::new(PondResources { chance: Chance(1), deaths: 0 });
    pond.spawn_batch((0..MAYFLIES).map(|_| Mayfly { age: 0, mother: None }));
    let mut tick = workload![live, adopt, mourn.every(7), Pond::compact::<Mayfly>.every(100)];
    // Only this thread's allocations are counted.
    tick.set_parallelism(Parallelism::Never);
    let mut run = |ticks: usize| {
        for nth in 0..ticks {
            tick.run(&mut pond);
            if nth % 50 == 0 {
                workload![|mut buzzes: EventReader<Buzz>| _ = buzzes.read().count()].run(&mut pond);
            }
        }
    };
    run(2000);
    let memory = allocation_counter::measure(|| run(ticks));
    assert!(memory.bytes_current < 4096, "{memory:?}\n{}", pond.schema());
    assert!(pond.count::<Mayfly>() == MAYFLIES && *pond.resource::<usize>() > ticks);
}

#[test]
fn ten_thousand_ticks_keep_memory_flat() {
    assert_flat(10_000);
}

#[test]
#[ignore = "it takes over a minute in a debug build"]
fn a_million_ticks_keep_memory_flat() {
    assert_flat(1_000_000);
}
