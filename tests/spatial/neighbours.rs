//! The neighbour loop, against brute force.

use std::array;

use ecs::prelude::*;
use ecs::spatial::{
    Grid, GridLayout, Hits, Near, Neighbour, NeighbourScratch, Search, Spatial, grid,
};
use proptest::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::scene::{Scene, scene};
use crate::seeded;

#[derive(Archetype)]
struct Dot {
    flat: [f32; 2],
    solid: [f32; 3],
    double: [f64; 3],
    fixed: [i32; 3],
    number: u32,
    weight: f32,
}

#[derive(Archetype)]
struct Rock {
    flat: [f32; 2],
}

subscription! { struct Hidden; }

type Flat = grid!(Dot { flat, number, weight });
type Solid = grid!(Dot { solid, number, weight });
type Double = grid!(Dot { double, number, weight });
type Fixed = grid!(Dot { fixed, number, weight });
type Both = grid!(Rock | Dot { flat }, without Hidden);

world! {
    struct Sim {
        archetypes: [Dot(Hidden), Rock(Hidden)],
        resources: { flat: Flat, solid: Solid, double: Double, fixed: Fixed, both: Both },
    }
}

fn dot(number: u32, fixed: [i32; 3]) -> Dot {
    let (solid, weight) = (fixed.map(|x| x as f32), 1.0 / (number as f32 + 3.0));
    Dot { flat: [solid[0], solid[1]], solid, double: fixed.map(f64::from), fixed, number, weight }
}

fn sim(layout: GridLayout<f32>, double: GridLayout<f64>, fixed: GridLayout<i32>) -> Sim {
    let (flat, solid, both) = (Grid::new(layout), Grid::new(layout), Grid::new(layout));
    Sim::new(SimResources { flat, solid, double: Grid::new(double), fixed: Grid::new(fixed), both })
}

fn torus(side: i32) -> Sim {
    sim(
        GridLayout::wrapping([0.0; 2], [side as f32; 2], 4.0).unwrap(),
        GridLayout::wrapping([0.0; 2], [1.0; 2], 1.0).unwrap(),
        GridLayout::wrapping([0; 2], [1; 2], 1).unwrap(),
    )
}

/// Checks the loop on one grid, and returns the bits of a sum that depends on its order.
macro_rules! check {
    ($scene:expr, $grid:ty, $coord:ty, $axes:literal) => {{
        let scene: &Scene = $scene;
        let mut sim = sim(scene.layout(|x| x as f32), scene.layout(f64::from), scene.layout(|x| x));
        let ids = sim.spawn_batch((0..).zip(&scene.points).map(|(number, &at)| dot(number, at)));
        let (near, radius, mut hits) = (sim.near::<$grid>(), scene.searches[0].1, Hits::new());
        let mut scratch = NeighbourScratch::default();
        let all = near.par_neighbours(radius as $coord, &mut scratch, |around| {
            let share = |other: Neighbour<Near<$grid>>| other.carried.1 * other.offset[0] as f32;
            let sums = [around.map(share).sum::<f32>(), around.iter().map(share).sum()];
            assert_eq!(sums[0].to_bits(), sums[1].to_bits());
            let is_sampled = around.own().carried.0 % 16 == 0;
            (
                around.own().id,
                around.position(),
                sums[0],
                is_sampled.then(|| Vec::from_iter(around.iter())),
            )
        });
        assert_eq!(all.iter().count(), ids.len());
        for (&id, &at) in ids.iter().zip(&scene.points) {
            let (own, position, _, Some(others)) = all.get(id).unwrap() else { continue };
            let gathered =
                near.gather(position, radius as $coord, &mut hits).filter(|hit| hit.id != id);
            assert!(
                *own == id
                    && others
                        .iter()
                        .map(|it| (it.id, it.slot))
                        .eq(gathered.map(|it| (it.id, it.slot)))
            );
            let mut found =
                Vec::from_iter(others.iter().map(|it| (it.dist_sq as u64, it.carried.0)));
            found.sort_unstable();
            let truth = scene.within(at, radius, $axes).into_iter();
            assert_eq!(found, Vec::from_iter(truth.filter(|hit| ids[hit.1 as usize] != id)));
            for other in others {
                let offset = scene.offset(at, scene.points[other.carried.0 as usize], $axes);
                assert_eq!(other.offset, array::from_fn(|axis| offset[axis] as $coord));
            }
        }
        Vec::from_iter(all.iter().map(|(_, result)| result.2.to_bits()))
    }};
}

pub fn check_f32(scene: &Scene) -> [Vec<u32>; 2] {
    [check!(scene, Flat, f32, 2), check!(scene, Solid, f32, 3)]
}

proptest! {
    #![proptest_config(seeded::config(32))]

    #[test]
    fn the_other_coordinates_match_brute_force(scene in scene()) {
        prop_assert_eq!(check!(&scene, Double, f64, 3), check!(&scene, Fixed, i32, 3));
    }
}

#[test]
fn sums_have_the_same_bits_on_any_number_of_threads() {
    let sums = [1, 2, 5].map(|threads| {
        let mut sim = torus(250);
        sim.spawn_batch(
            (0..10_000).map(|n| dot(n, [n as i32 * 7919 % 499, n as i32 * 613 % 491, 0])),
        );
        ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (near, mut scratch) = (sim.near::<Flat>(), NeighbourScratch::default());
            let sums = near.par_neighbours(4.0, &mut scratch, |around| {
                around.map(|other| other.carried.1 * other.offset[0]).sum::<f32>().to_bits()
            });
            Vec::from_iter(sums.iter().map(|(id, &sum)| (id, sum)))
        })
    });
    assert!(sums[0].len() == 10_000 && sums[0].iter().any(|&(_, sum)| f32::from_bits(sum) != 0.0));
    assert!(sums[0] == sums[1] && sums[1] == sums[2]);
}

#[test]
fn only_the_placed_have_a_result_and_none_is_left_over() {
    let (mut sim, mut scratch) = (torus(40), NeighbourScratch::default());
    let rocks = sim
        .spawn_batch([[1.0, 1.0], [f32::NAN, 1.0], [1.0, f32::INFINITY]].map(|flat| Rock { flat }));
    let dots = sim.spawn_batch([1, 39, 20].map(|x| dot(0, [x, 1, 0])));
    let all = Vec::from_iter(
        rocks.iter().map(|&id| AnyId::from(id)).chain(dots.iter().map(|&id| id.into())),
    );
    let mut counts = |sim: &mut Sim, radius: f32| {
        let counts = sim.near::<Both>().par_neighbours(radius, &mut scratch, |around| around.len());
        Vec::from_iter(all.iter().map(|&id| counts.get(id).copied()))
    };
    assert_eq!(counts(&mut sim, 2.0), [Some(2), None, None, Some(2), Some(2), Some(0)]);
    assert_eq!(counts(&mut sim, 0.0), [Some(1), None, None, Some(1), Some(0), Some(0)]);
    assert_eq!(counts(&mut sim, f32::INFINITY), [Some(3), None, None, Some(3), Some(3), Some(3)]);
    for radius in [-1.0, f32::NAN] {
        assert_eq!(counts(&mut sim, radius), [Some(0), None, None, Some(0), Some(0), Some(0)]);
    }
    let by_slot = |dots: query!(Dot { @slot }), near: Near<Both>| {
        let mut scratch = NeighbourScratch::default();
        let counts = near.par_neighbours(2.0, &mut scratch, |around| around.len());
        assert!(dots.iter().filter_map(|slot| counts.get(slot)).eq(&[2, 2, 0]));
    };
    workload![by_slot].run(&mut sim);
    sim.subscribe(dots[0], Hidden);
    sim.despawn(rocks[0]);
    assert_eq!(counts(&mut sim, 2.0), [None, None, None, None, Some(0), Some(0)]);
    sim.clear();
    assert_eq!(counts(&mut sim, 2.0), [None; 6]);
}

#[test]
fn a_steady_loop_allocates_nothing() {
    #[system]
    fn weigh(
        mut dots: query!(Dot { @slot, mut weight }),
        near: Near<Flat>,
        mut scratch: Local<NeighbourScratch<f32>>,
    ) {
        let sums = near.par_neighbours(3.0, &mut scratch, |it| it.map(|it| it.carried.1).sum());
        dots.for_each(|(slot, weight)| *weight = *sums.get(slot).unwrap());
    }

    let (mut sim, mut tick) = (torus(20), workload![weigh]);
    let ids = sim.spawn_batch((0..60).map(|n| dot(n, [n as i32 % 20, n as i32 / 20, 0])));
    (0..3).for_each(|_| tick.run(&mut sim));
    let before = *sim.get(ids[0]).unwrap().weight;
    assert_eq!(allocation_counter::measure(|| tick.run(&mut sim)).count_total, 0);
    assert!(*sim.get(ids[0]).unwrap().weight > before);
}
