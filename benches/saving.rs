//! Snapshots beside a memcpy, and files beside raw I/O, of the same bytes.

mod size;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use ecs::prelude::*;

use crate::size::sized;

const ROWS: usize = sized(1_000_000, 10_000);
/// What a world holds for each entity beside its fields.
const ID_BYTES: usize = 12;

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
    birth_t: f64,
}

const FIELD_BYTES: usize = 28;

subscription! {
    struct Hungry;
}

world! {
    struct Sim { archetypes: [Creature(Hungry)] }
}

fn sim() -> Sim {
    let mut sim = Sim::new();
    sim.spawn_batch_with((0..ROWS).map(|n| {
        let x = n as f32;
        let creature = Creature { pos: [x, -x], vel: [1.0, x], energy: x, birth_t: n as f64 };
        (creature, (n % 10 == 0).then_some(Hungry))
    }));
    sim
}

fn rollback(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rollback");
    let (mut sim, from) = (sim(), vec![1_u8; ROWS * (FIELD_BYTES + ID_BYTES)]);
    let (mut snapshot, mut to) = (sim.snapshot(), from.clone());
    group.bench_function("memcpy", |b| b.iter(|| black_box(&mut to).copy_from_slice(&from)));
    group.bench_function("snapshot", |b| b.iter(|| sim.snapshot_into(&mut snapshot)));
    group.bench_function("restore", |b| b.iter(|| sim.restore(&snapshot)));
    group.bench_function("checksum", |b| b.iter(|| sim.checksum().unwrap()));
}

/// Neither side syncs, which would hide the difference behind the disk.
fn files(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("files");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.world");
    let (mut sim, mut raw) = (sim(), Vec::new());
    sim.save(&mut raw).unwrap();
    let create = || {
        let _ = fs::remove_file(&path);
        File::create(&path).unwrap()
    };
    group.bench_function("write_raw", |b| b.iter(|| create().write_all(&raw).unwrap()));
    group.bench_function("save", |b| b.iter(|| sim.save(create()).unwrap()));
    group.bench_function("read_raw", |b| b.iter(|| raw = fs::read(&path).unwrap()));
    group.bench_function("load", |b| b.iter(|| sim.load_file(&path).unwrap()));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = rollback, files
}
criterion_main!(benches);
