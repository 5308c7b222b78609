//! A grid that has followed its world's changes is the same as one that was just built.

use std::array;
use std::cell::Cell as Counter;

use ecs::prelude::*;
use ecs::spatial::{
    Cell, Grid, GridLayout, Hits, NeighbourScratch, Position, Search, Spatial, grid,
};
use proptest::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::seeded;

#[derive(Archetype, Clone)]
struct Ant {
    pos: [f32; 3],
    #[ecs(tracked)]
    load: u32,
    age: u8,
}

#[derive(Archetype, Clone)]
struct Crumb {
    pos: [f32; 3],
    load: u32,
}

subscription! {
    struct Busy;
    struct Asleep;
    struct Marker { at: [f32; 2], strength: u16 }
}

type Awake = grid!(Ant { pos, load, age }, without Asleep);
type Everything = grid!(Crumb | Ant { pos });
type Loads = grid!(Crumb | Ant { pos, load });
type Markers = grid!(Ant, Marker { at, strength });

world! {
    struct Nest {
        archetypes: [Ant(Busy, Asleep, Marker), Crumb],
        groups: [Ant: Busy],
        resources: { awake: Awake, everything: Everything, loads: Loads, markers: Markers },
    }
}

fn nest() -> Nest {
    let cubes = GridLayout::cubic([0.0; 3], [60.0, 50.0, 30.0], 7.0, [true, false, true]).unwrap();
    let torus = GridLayout::wrapping([0.0; 2], [60.0; 2], 3.0).unwrap();
    let square = GridLayout::bounded([0.0; 2], [60.0; 2], 5.0).unwrap();
    let (awake, everything) = (Grid::new(cubes), Grid::new(torus));
    Nest::new(NestResources {
        awake,
        everything,
        loads: Grid::new(square),
        markers: Grid::new(torus),
    })
}

/// Mostly anywhere, but also in two crowds that are about large enough to subdivide, and nowhere.
fn place(seed: u32) -> [f32; 3] {
    let bytes = (u64::from(seed) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes();
    let along = |axis: usize| f32::from(bytes[axis + 1]) / 256.0;
    match bytes[0] {
        0 => [f32::NAN, 0.0, 0.0],
        1..12 => [22.0; 3],
        12..70 => array::from_fn(|axis| along(axis) * 2.0),
        _ => array::from_fn(|axis| along(axis) * 70.0 - 5.0),
    }
}

fn ant(seed: u32) -> Ant {
    Ant { pos: place(seed), load: seed, age: seed as u8 }
}

fn marker(seed: u32) -> Marker {
    Marker { at: [place(seed)[0], place(seed)[1]], strength: seed as u16 }
}

#[system]
fn wander(mut ants: query!(Ant { mut pos }, with Busy, entry Busy), seed: Config<u32>) {
    ants.par_for_each(|(pos, mut busy)| {
        pos[1] += 1.0;
        busy.set(!(pos[0].to_bits() ^ *seed).is_multiple_of(3));
    });
}

const KINDS_OF_CHANGE: u32 = 26;

/// Every way in which a row can come, go, move or be written.
fn change(nest: &mut Nest, ids: &mut Vec<Id<Ant>>, kind: u32, seed: u32) {
    let (id, other) = (ids[seed as usize % ids.len()], ids[seed as usize / 7 % ids.len()]);
    let to = place(seed);
    type Positions<'w> = query!('w, Ant { mut pos });
    type BusyPositions<'w> = query!('w, Ant { mut pos }, with Busy);
    match kind {
        0 => ids.push(nest.spawn_with(ant(seed), marker(seed))),
        1 => ids.extend(nest.spawn_batch((0..seed % 30).map(|_| ant(seed)))),
        2 => _ = nest.despawn(id),
        3 => nest.cleanup(),
        4 => _ = nest.subscribe(id, Asleep),
        5 => _ = nest.unsubscribe::<Asleep>(id),
        6 => _ = nest.subscribe(id, Busy),
        7 => nest.regroup(),
        8 => nest.get_mut(id).into_iter().for_each(|ant| *ant.pos = to),
        9 => nest.query_mut::<Positions>().get_mut(id).into_iter().for_each(|pos| *pos = to),
        10 => nest
            .query_mut::<Positions>()
            .get_disjoint_mut([id, other])
            .into_iter()
            .flatten()
            .for_each(|pos| *pos = to),
        11 => nest.query_mut::<BusyPositions>().into_iter().for_each(|pos| pos[0] += 2.0),
        12 => nest.query_mut::<BusyPositions>().runs().for_each(|run| run[0] = to),
        13 => nest.query_mut::<Positions>().iter_mut().step_by(97).for_each(|pos| pos[2] += 4.0),
        14 => workload![wander.with(seed)].run(nest),
        15 => nest
            .query_mut::<query!(Ant { mut age, mut load }, with Busy)>()
            .for_each(|(age, mut load)| (*age, *load) = (1, seed)),
        16 => nest.query_mut::<query!(Ant { mut age })>().for_each(|age| *age ^= 1),
        17 => {
            _ = nest.spawn_batch((0..seed % 20).map(|load| Crumb { pos: place(seed ^ load), load }))
        }
        18 => nest
            .query_mut::<query!(Crumb | Ant { mut pos })>()
            .get_mut(id)
            .into_iter()
            .for_each(|pos| *pos = to),
        19 => _ = nest.subscribe(id, marker(seed)),
        20 => nest
            .unsubscribe::<Marker>(id)
            .into_iter()
            .for_each(|_| _ = nest.subscribe(id, marker(seed))),
        21 => nest
            .query_mut::<query!(Ant, with Busy, maybe Marker { mut at })>()
            .for_each(|at| at.into_iter().for_each(|at| at[0] += 3.0)),
        22 => nest
            .query_mut::<query!(Ant, with Busy, entry Marker)>()
            .for_each(|mut entry| entry.insert(marker(seed))),
        // The last row goes, and another takes its slot.
        23 => {
            nest.despawn(*ids.last().unwrap());
            nest.cleanup();
            ids.push(nest.spawn(ant(seed)));
        }
        24 => nest
            .query_mut::<query!(Ant { @id, pos })>()
            .iter()
            .filter(|it| it.1[0] < 2.0)
            .take(20)
            .map(|it| it.0)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|id| _ = nest.despawn(id)),
        _ => match seed % 6 {
            0 => nest.compact_by_key::<Ant, _>(|ant| *ant.age),
            1 => nest.query_mut::<Positions>().for_each(|pos| pos[0] += 0.5),
            2 => nest.shrink_to_fit(),
            // More than a journal keeps.
            _ => ids.iter().for_each(|&any| {
                nest.get_mut(any).into_iter().filter(|_| any == id).for_each(|ant| *ant.pos = to)
            }),
        },
    }
}

/// All that a grid shows, in the order in which it does.
macro_rules! contents {
    ($nest:expr, $grid:ty, $seed:expr) => {{
        let (near, mut hits) = ($nest.near::<$grid>(), Hits::new());
        let mut all = vec![format!("{} {}", near.placed(), near.unplaced())];
        let [columns, rows, layers] = near.layout().cell_counts();
        for at in 0..columns * rows * layers {
            let (x, y, z) = (at % columns, at / columns % rows, at / columns / rows);
            let it = near.occupants(Cell { x, y, z });
            all.push(format!(
                "{:?}",
                (Vec::from_iter(it.entities()), it.xs, it.ys, it.zs, it.carried())
            ));
        }
        for (center, radius) in [(place($seed), 9.0), ([1.0; 3], 0.7), ([59.0; 3], 12.0)] {
            let center: <ecs::spatial::Near<$grid> as Search>::Point =
                array::from_fn(|axis| center[axis]);
            let found = near.gather(center, radius, &mut hits);
            all.push(format!("{:?}", (Vec::from_iter(found.iter()), found.carried())));
            let found = near.nearest_k(center, radius, 20, &mut hits);
            all.push(format!("{:?}", (Vec::from_iter(found.iter()), found.carried())));
            all.push(format!("{:?}", near.nearest(center, radius)));
        }
        if $seed % 8 == 0 {
            let mut scratch = NeighbourScratch::default();
            let ends = near.par_neighbours(1.0, &mut scratch, |it| {
                (it.len(), it.iter().next().map(|it| (it.id, it.carried)))
            });
            all.extend(ends.iter().map(|end| format!("{end:?}")));
        }
        all
    }};
}

macro_rules! assert_fresh {
    ($nest:expr, $grid:ty, $seed:expr) => {{
        // A clone of a grid has only its layout.
        let (followed, new) = (contents!($nest, $grid, $seed), $nest.resource::<$grid>().clone());
        let old = std::mem::replace($nest.resource_mut::<$grid>(), new);
        let built = contents!($nest, $grid, $seed);
        followed.iter().zip(&built).for_each(|(followed, built)| assert_eq!(followed, built));
        assert_eq!(followed.len(), built.len());
        *$nest.resource_mut::<$grid>() = old;
    }};
}

proptest! {
    #![proptest_config(seeded::config(8))]

    #[test]
    fn any_history_leaves_what_a_rebuild_would(
        // Around 4,096 crumbs, the ants' slots in a grid over both begin a block later.
        crumbs in prop_oneof![3 => 0..300_u32, 1 => 4080..4096_u32],
        ticks in prop::collection::vec(prop::collection::vec((0..KINDS_OF_CHANGE, any::<u32>()), 1..6), 40),
    ) {
        let mut nest = nest();
        nest.spawn_batch((0..crumbs).map(|load| Crumb { pos: place(!load), load }));
        let mut ids = nest.spawn_batch_with((0..600).map(|n| (ant(n), (marker(n), (n % 100 == 0).then_some(Busy)))));
        let earlier = nest.snapshot();
        for changes in ticks {
            changes.iter().for_each(|&(kind, seed)| change(&mut nest, &mut ids, kind, seed));
            let seed = changes[0].1;
            if seed % 37 == 0 {
                nest.restore(&earlier);
            }
            // Each grid is read at a pace of its own.
            assert_fresh!(nest, Awake, seed);
            match seed % 3 {
                0 => assert_fresh!(nest, Everything, seed),
                1 => assert_fresh!(nest, Loads, seed),
                _ => assert_fresh!(nest, Markers, seed),
            }
        }
    }
}

#[test]
fn carried_values_are_those_of_the_hits() {
    let (mut nest, mut hits) = (nest(), Hits::new());
    let ids = nest.spawn_batch((0..600).map(ant));
    nest.near::<Awake>();
    *nest.get_mut(ids[7]).unwrap().load = 1000;
    let step = move |near: ecs::spatial::Near<Awake>, ants: query!(Ant { load, age })| {
        let mut found = near.gather([0.0; 3], 100.0, &mut hits).sorted();
        found.next();
        let (loads, ages) = found.carried();
        assert!(loads.len() == near.placed() - 1 && loads.contains(&1000));
        assert!(found.iter().map(|hit| ants.get(hit.slot).unwrap()).eq(loads.iter().zip(ages)));
    };
    workload![step].run(&mut nest);
}

#[test]
fn a_rebuild_is_the_same_on_any_number_of_threads() {
    let [alone, shared] = [1, 3].map(|threads| {
        let mut nest = nest();
        nest.spawn_batch((0..90_000).map(|load| Crumb { pos: place(load), load }));
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut hits = Hits::new();
        pool.install(|| nest.near::<Loads>().gather([0.0; 3], 1e3, &mut hits).carried().to_vec())
    });
    let mut sorted = shared.clone();
    sorted.sort_unstable();
    assert!(
        alone == shared && sorted.into_iter().eq((0..90_000).filter(|&n| !place(n)[0].is_nan()))
    );
}

thread_local! {
    static READS: Counter<usize> = const { Counter::new(0) };
}

/// A position that counts how often it is read, and panics at a negative `x`.
struct Watched([f32; 2]);

impl Position for Watched {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        READS.set(READS.get() + 1);
        assert!(self.0[0] >= 0.0);
        self.0
    }
}

#[derive(Archetype)]
struct Tuft {
    pos: Watched,
    height: u32,
}

type Tufts = grid!(Tuft { pos });

world! {
    struct Meadow { archetypes: [Tuft(Busy)], resources: { tufts: Tufts } }
}

fn meadow() -> (Meadow, Vec<Id<Tuft>>) {
    let tufts = Grid::new(GridLayout::bounded([0.0; 2], [200.0; 2], 2.0).unwrap());
    let mut meadow = Meadow::new(MeadowResources { tufts });
    let ids = meadow.spawn_batch((0..20_000).map(|n| tuft((n % 200) as f32, (n / 200) as f32)));
    meadow.near::<Tufts>();
    (meadow, ids)
}

fn tuft(x: f32, y: f32) -> Tuft {
    Tuft { pos: Watched([x, y]), height: 0 }
}

#[test]
fn only_rows_that_may_have_changed_are_read() {
    let (mut meadow, ids) = meadow();
    let mut reads = |change: &dyn Fn(&mut Meadow)| {
        change(&mut meadow);
        READS.set(0);
        meadow.near::<Tufts>();
        READS.get()
    };
    assert_eq!(
        reads(&|it| it.query_mut::<query!(Tuft { mut height })>().for_each(|it| *it += 1)),
        0
    );
    assert_eq!(reads(&|it| _ = (it.despawn(ids[5]), it.subscribe(ids[9000], Busy))), 0);
    let few: [&dyn Fn(&mut Meadow); 5] = [
        &|it| it.cleanup(),
        &|it| _ = it.spawn(tuft(1.0, 1.0)),
        &|it| it.get_mut(ids[77]).unwrap().pos.0[1] = 150.0,
        &|it| it.query_mut::<query!(Tuft { mut pos })>().get_mut(ids[78]).unwrap().0[1] = 150.0,
        &|it| {
            it.query_mut::<query!(Tuft { mut pos }, with Busy)>().for_each(|pos| pos.0[1] = 150.0)
        },
    ];
    assert!(few.into_iter().all(|change| (1..=3).contains(&reads(change))));
    assert_eq!(meadow.near::<Tufts>().gather([100.0, 150.0], 0.0, &mut Hits::new()).len(), 0);
    assert_eq!(
        meadow.near::<Tufts>().gather_box([0.0, 150.0], [200.0; 2], &mut Hits::new()).len(),
        3
    );
}

#[test]
fn an_update_that_panics_is_made_up_for() {
    let (mut meadow, ids) = meadow();
    meadow.despawn(ids[0]);
    meadow.get_mut(ids[1]).unwrap().pos.0 = [9.0, 150.0];
    meadow.get_mut(ids[2]).unwrap().pos.0 = [-1.0, 0.0];
    let look = |_: ecs::spatial::Near<Tufts>| {};
    assert!(workload![look].try_run(&mut meadow).is_err());
    meadow.despawn(ids[2]);
    let near = meadow.near::<Tufts>();
    assert_eq!(
        (near.placed(), near.nearest([9.0, 150.0], 1.0).map(|hit| hit.id)),
        (19_998, Some(ids[1]))
    );
}
