//! A gather's cost at each cell size, and a rebuild's at each scale. Throughput is per entity.

mod size;

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use ecs::spatial::{CellSnapshot, GridLayout, Hits, Search};

use crate::size::sized;

fn scatter(count: usize, side: f32, mut state: u64) -> Vec<[f32; 3]> {
    let mut unit = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    (0..count).map(|_| [unit() * side, unit() * side, unit() * 1024.0]).collect()
}

fn snapshot(side: f32, cell_size: f32) -> CellSnapshot<[f32; 3]> {
    CellSnapshot::new(GridLayout::bounded([0.0; 2], [side; 2], cell_size).expect("a sound layout"))
}

/// An element is an occupant of a cell that the viewer subscribes to.
fn cell_sizes(criterion: &mut Criterion) {
    const RADIUS: f32 = 256.0;
    let (entities, viewers) = (scatter(8192, 4096.0, 1), scatter(sized(10_000, 100), 4096.0, 2));
    let mut group = criterion.benchmark_group("gather_at_cell_size");
    for cell_size in [64.0, 128.0, 256.0, 512.0] {
        let (mut snapshot, mut hits) = (snapshot(4096.0, cell_size), Hits::new());
        snapshot.rebuild((0..).zip(&entities));
        let cells = viewers
            .iter()
            .flat_map(|viewer| snapshot.layout().subscription(viewer, RADIUS).cells());
        group.throughput(Throughput::Elements(
            cells.map(|cell| snapshot.occupants(cell).ids().len() as u64).sum(),
        ));
        group.bench_function(BenchmarkId::from_parameter(cell_size), |bencher| {
            bencher.iter(|| {
                viewers.iter().for_each(|viewer| {
                    _ = black_box(snapshot.gather(viewer, RADIUS, &mut hits).ids())
                })
            });
        });
    }
}

/// Eight entities to a cell, in random order and as a Z-order compaction leaves them.
fn rebuilds(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rebuild");
    for count in sized([100_000, 1_000_000, 10_000_000], [100, 1000, 10_000]) {
        let side = (count as f32 / 8.0).sqrt() * 128.0;
        let (mut entities, mut snapshot) = (scatter(count, side, 3), snapshot(side, 128.0));
        group.throughput(Throughput::Elements(count as u64));
        for order in ["random", "z_order"] {
            group.bench_function(BenchmarkId::new(order, count), |bencher| {
                bencher.iter(|| snapshot.rebuild((0..).zip(&entities)))
            });
            entities.sort_by_cached_key(|entity| snapshot.layout().z_order(entity));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = cell_sizes, rebuilds
}
criterion_main!(benches);
