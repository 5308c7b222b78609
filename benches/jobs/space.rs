//! Searches in a grid. The plain code has a cell list.

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, Near, NeighbourScratch, Search, grid};

use crate::plain::CellList;
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("find_nearest", [200, 30_000], |size| find_nearest(size, 30.0)),
    job("find_nearest_crowded", [200, 30_000], |size| find_nearest(size, 3.0)),
    job("cast_rays", [800, 100_000], cast_rays),
    job("sum_neighbours_f64", [800, 60_000], sum_neighbours_f64),
];

const CELL: f32 = 6.0;

/// Points in a square, at eighths, so that the sums of their distances are exact.
pub fn sprinkle(count: usize, side: f32) -> Vec<[f32; 2]> {
    let point = |nth| [nth, count + nth].map(|key| scatter(key, side as usize * 8) as f32 / 8.0);
    (0..count).map(point).collect()
}

pub fn distance_sq([ax, ay]: [f32; 2], [bx, by]: [f32; 2]) -> f32 {
    (ax - bx) * (ax - bx) + (ay - by) * (ay - by)
}

#[derive(Archetype)]
struct Deer {
    place: [f32; 2],
    found: u32,
}

type Heath = grid!(Deer { place });
world! { struct Park { archetypes: [Deer], resources: { heath: Heath } } }

struct Herd {
    places: Vec<[f32; 2]>,
    cells: CellList<f32>,
    found: Vec<u32>,
}

/// `room` is the area for each deer.
fn park(size: usize, room: f32) -> (Park, Herd) {
    let side = (size as f32 * room).sqrt();
    let (places, layout) = (sprinkle(size, side), GridLayout::bounded([0.0; 2], [side; 2], CELL));
    let mut world = Park::new(ParkResources { heath: Grid::new(layout.unwrap()) });
    world.spawn_batch(places.iter().map(|&place| Deer { place, found: 0 }));
    (world, Herd { cells: CellList::new(side, CELL, &places), places, found: vec![0; size] })
}

fn found(world: &Park) -> u64 {
    digest(world.query::<query!(Deer { found })>().iter())
}

/// All move, and each finds the nearest other. Of equally near ones, the plain code too takes the first.
fn find_nearest(size: usize, room: f32) -> [Side; 2] {
    #[system]
    fn turn(deer: each!(Deer { mut place })) {
        deer.place.reverse();
    }
    #[system]
    fn seek(deer: each!(Deer { @slot, place, mut found }), heath: Near<Heath>) {
        let other = heath.nearest_where(deer.place, CELL, |it| it.slot != deer.slot);
        *deer.found = other.map_or(u32::MAX, |it| it.slot.index() as u32);
    }
    let (world, herd) = park(size, room);
    let plain = |Herd { places, cells, found }: &mut Herd| {
        places.iter_mut().for_each(|place| place.reverse());
        cells.refile(places);
        for ((&place, found), own) in places.iter().zip(found).zip(0..) {
            // The bits of a distance sort as it does.
            let rank =
                |distance_sq: f32, row| u64::from(distance_sq.to_bits()) << 32 | u64::from(row);
            let others = cells.near(place, CELL.into()).filter(|it| it.1 != own);
            let ranks = others.map(|it| rank(distance_sq(it.0, place), it.1));
            *found = ranks.fold(rank(CELL * CELL, u32::MAX), u64::min) as u32;
        }
    };
    [
        Side::ticking(world, workload![turn, seek], found),
        Side::new(herd, plain, |it| digest(&it.found)),
    ]
}

/// Each looks 24 m along a diagonal, and finds whether another is within half a metre of that line.
fn cast_rays(size: usize) -> [Side; 2] {
    const STEP: f32 = 17.0;
    #[system]
    fn look(deer: each!(Deer { @slot, place, mut found }), heath: Near<Heath>) {
        let end = deer.place.map(|it| it + STEP);
        let first = heath.first_along(*deer.place, end, 0.5, |it| it.slot != deer.slot);
        *deer.found = first.is_some().into();
    }
    let (world, herd) = park(size, 30.0);
    let plain = |Herd { places, cells, found }: &mut Herd| {
        for ((&from, found), own) in places.iter().zip(found).zip(0..) {
            let way = std::hint::black_box([STEP; 2]);
            let length_sq = distance_sq(way, [0.0; 2]);
            let touched_at = |&(place, row): &([f32; 2], u32)| {
                let [x, y] = [place[0] - from[0], place[1] - from[1]];
                let (along, across) = (x * way[0] + y * way[1], x * way[1] - y * way[0]);
                let depth = 0.25 * length_sq - across * across;
                (depth >= 0.0 && row != own).then_some(())?;
                let [enters, leaves] =
                    [along - depth.sqrt(), along + depth.sqrt()].map(|it| it / length_sq);
                (enters <= 1.0 && leaves >= 0.0).then_some(enters)
            };
            let first_in_half = |half: f32| {
                let middle = [0, 1].map(|axis| from[axis] + half * way[axis]);
                cells
                    .near(middle, f64::from(STEP / 4.0 + 0.5))
                    .filter_map(touched_at)
                    .reduce(f32::min)
            };
            *found = [0.25, 0.75].into_iter().find_map(first_in_half).is_some().into();
        }
    };
    [Side::ticking(world, workload![look], found), Side::new(herd, plain, |it| digest(&it.found))]
}

/// Each sums over about 25 others.
fn sum_neighbours_f64(size: usize) -> [Side; 2] {
    #[derive(Archetype)]
    struct Drop {
        place: [f64; 2],
        pressure: f64,
    }
    type Water = grid!(Drop { place });
    world! { struct Pool { archetypes: [Drop], resources: { water: Water } } }
    const REACH: f64 = CELL as f64;
    #[system]
    fn press(
        mut all: query!(Drop { @slot, mut pressure }),
        water: Near<Water>,
        mut scratch: Scratch<NeighbourScratch<f64, f64>>,
    ) {
        let sums = water
            .par_neighbours(REACH, &mut scratch, |around| around.map(|it| it.dist_sq + 1.0).sum());
        all.for_each(|(slot, pressure)| *pressure = sums.get(slot).copied().unwrap_or(0.0));
    }
    let side = (size as f32 * 4.5).sqrt();
    let places = Vec::from_iter(sprinkle(size, side).into_iter().map(|it| it.map(f64::from)));
    let water = Grid::new(GridLayout::bounded([0.0; 2], [side.into(); 2], REACH).unwrap());
    let (mut world, cells) =
        (Pool::new(PoolResources { water }), CellList::new(side, CELL, &places));
    world.spawn_batch(places.iter().map(|&place| Drop { place, pressure: 0.0 }));
    let plain = move |pressures: &mut Vec<f64>| {
        for &([x, y], row) in &cells.entries {
            let distances =
                cells.near([x, y], REACH).map(|([u, v], _)| (u - x) * (u - x) + (v - y) * (v - y));
            let terms = distances.map(|it| if it <= REACH * REACH { it + 1.0 } else { 0.0 });
            pressures[row as usize] = terms.sum::<f64>() - 1.0;
        }
    };
    [
        Side::ticking(world, workload![press], |world| {
            world.query::<query!(Drop { pressure })>().iter().sum::<f64>().to_bits()
        }),
        Side::new(vec![0.0; size], plain, |all| all.iter().sum::<f64>().to_bits()),
    ]
}
