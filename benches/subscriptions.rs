//! What subscription tables cost and gain: a million rows, a tenth
//! of them subscribed. `docs/performance.md` has the ratios.

mod size;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use ecs::prelude::*;

use crate::size::sized;

const ROWS: u32 = sized(1_000_000, 10_000);

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
    number: u32,
}

subscription! {
    struct Hungry;
    struct Sleepy;
    struct Cold;
    struct Wet;
}

world! { struct One { archetypes: [Creature(Hungry)] } }
world! { struct Two { archetypes: [Creature(Hungry, Sleepy)] } }
world! { struct Four { archetypes: [Creature(Hungry, Sleepy, Cold, Wet)] } }

fn scramble(number: u32, salt: u32) -> u32 {
    let mixed = (number ^ salt.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 4
}

fn a_tenth<S>(number: u32, salt: u32, tag: S) -> Option<S> {
    scramble(number, salt).is_multiple_of(10).then_some(tag)
}

fn creature(number: u32) -> Creature {
    Creature { pos: [0.0; 2], vel: [1.0; 2], energy: 0.0, number }
}

/// As after long churn: ids are in no order, and members are spread over the rows.
fn churned(member: impl Fn(u32) -> Option<Hungry>) -> One {
    let mut world = One::new();
    let ids = world.spawn_batch((0..ROWS).map(creature));
    world.compact_by_key::<Creature, _>(|row| scramble(*row.number, 9));
    for (id, tag) in ids.into_iter().zip(0..).filter_map(|(id, n)| Some((id, member(n)?))) {
        world.subscribe(id, tag);
    }
    world
}

#[inline(always)]
fn work((pos, vel, energy): (&mut [f32; 2], &[f32; 2], &mut f32)) {
    *pos = [pos[0] + vel[0] * 0.1, pos[1] + vel[1] * 0.1];
    *energy += 1.0;
}

type All<'w> = query!('w, Creature { mut pos, vel, mut energy });
type Members<'w> = query!('w, Creature { mut pos, vel, mut energy }, with Hungry);

fn hot_loops(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("loop");
    let mut world = churned(|n| a_tenth(n, 1, Hungry));
    let ids: Vec<_> = world.query::<query!(Creature { @id }, with Hungry)>().iter().collect();
    group.bench_function("id_keyed", |bencher| {
        let mut all = world.query_mut::<All>();
        bencher.iter(|| ids.iter().for_each(|&id| work(all.get_mut(id).expect("none die"))));
    });
    group.bench_function("scattered", |bencher| {
        bencher.iter(|| world.query_mut::<Members>().for_each(work))
    });
    world.compact::<Creature>();
    group.bench_function("compacted", |bencher| {
        bencher.iter(|| world.query_mut::<Members>().for_each(work))
    });

    let mut world = churned(|_| Some(Hungry));
    group.bench_function("everyone", |bencher| {
        bencher.iter(|| world.query_mut::<Members>().for_each(work))
    });
    group.bench_function("plain_scan", |bencher| {
        bencher.iter(|| world.query_mut::<All>().for_each(work))
    });
}

/// Times `remap` alone, each time on a world that `prepare` has just disordered.
fn time_remaps<W>(
    count: u64,
    world: &mut W,
    mut prepare: impl FnMut(&mut W),
    remap: fn(&mut W),
) -> Duration {
    let mut once = || {
        prepare(world);
        let start = Instant::now();
        remap(black_box(&mut *world));
        start.elapsed()
    };
    (0..count).map(|_| once()).sum()
}

/// From a new random tenth to one run.
fn compaction(criterion: &mut Criterion) {
    let (mut world, mut salt) = (One::new(), 0);
    world.spawn_batch((0..ROWS).map(creature));
    let mut scatter = |world: &mut One| {
        salt += 1;
        let mut all = world.query_mut::<query!(Creature { number }, entry Hungry)>();
        all.for_each(|(&number, mut hungry)| hungry.set(a_tenth(number, salt, ()).is_some()));
    };
    criterion.bench_function("remap/compact", |bencher| {
        bencher.iter_custom(|count| {
            time_remaps(count, &mut world, &mut scatter, One::compact::<Creature>)
        });
    });
}

/// A cleanup of a hundredth of the rows.
fn cleanup<W: HasArchetype<Creature> + Default, B: ecs::Bundle<W, Creature>>(
    criterion: &mut Criterion,
    name: &str,
    tags: fn(u32) -> B,
) {
    let (mut world, mut salt) = (W::default(), 0);
    let mut ids = world.spawn_batch_with((0..ROWS).map(|n| (creature(n), tags(n))));
    let mut replace_some = |world: &mut W| {
        salt += 1;
        for n in (0..ROWS / 100).map(|n| scramble(n, salt) % ROWS) {
            world.despawn(ids[n as usize]);
            ids[n as usize] = world.spawn_with(creature(n), tags(n));
        }
    };
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|count| time_remaps(count, &mut world, &mut replace_some, W::cleanup))
    });
}

fn remaps(criterion: &mut Criterion) {
    compaction(criterion);
    cleanup::<One, _>(criterion, "remap/1_subscription", |n| a_tenth(n, 1, Hungry));
    cleanup::<Two, _>(criterion, "remap/2_subscriptions", |n| {
        (a_tenth(n, 1, Hungry), a_tenth(n, 2, Sleepy))
    });
    cleanup::<Four, _>(criterion, "remap/4_subscriptions", |n| {
        (a_tenth(n, 1, Hungry), a_tenth(n, 2, Sleepy), a_tenth(n, 3, Cold), a_tenth(n, 4, Wet))
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = hot_loops, remaps
}
criterion_main!(benches);
