//! Searches round obstacles. The plain code keeps what it knows of each cell in an array.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use ecs::paths::AreaPaths;
use ecs::sim::{Area, Field, VonNeumann};

use crate::race::{Job, Side, job, scatter};

pub const JOBS: &[Job] = &[
    job("distances_to_exit", [900, 250_000], distances_to_exit),
    job("costs_to_exit", [900, 250_000], costs_to_exit),
    job("path_to_exit", [900, 250_000], path_to_exit),
];

/// The cost of stepping on each cell, or zero for a wall, as a fifth are. The cells near the edge are open.
#[derive(Clone)]
struct Land {
    side: usize,
    costs: Field<u8>,
}

impl Land {
    fn new(size: usize) -> Self {
        let side = size.isqrt().max(4);
        let cost = |[x, y]: [u32; 2]| {
            let cost = scatter(y as usize * side + x as usize, 5) as u8;
            cost.max(u8::from(x + y < 4 || (x + y) as usize > 2 * side - 6))
        };
        Self { side, costs: Field::from_fn(Area::bounded(side as u32, side as u32).unwrap(), cost) }
    }

    #[inline]
    fn for_open_around(&self, cell: usize, mut visit: impl FnMut(usize)) {
        let (x, costs) = (cell % self.side, self.costs.values());
        let [left, right] = [(x > 0).then(|| cell - 1), (x + 1 < self.side).then(|| cell + 1)];
        for next in [cell.checked_sub(self.side), left, right, Some(cell + self.side)] {
            next.filter(|&it| costs.get(it).is_some_and(|&it| it > 0)).map(&mut visit);
        }
    }
}

fn sides(size: usize, ours: fn(&Land) -> u64, plain: fn(&Land) -> u64) -> [Side; 2] {
    [ours, plain].map(|search| {
        Side::new((Land::new(size), 0), move |(land, found)| *found = search(land), |it| it.1)
    })
}

fn distances_to_exit(size: usize) -> [Side; 2] {
    let ours = |Land { costs, .. }: &Land| {
        let distances = costs.area().distances([[0, 0]], VonNeumann(1), |cell| costs[cell] > 0);
        distances.values().iter().flatten().map(|&it| u64::from(it)).sum()
    };
    sides(size, ours, |land| {
        let (mut distances, mut front) = (vec![u32::MAX; land.side.pow(2)], VecDeque::from([0]));
        distances[0] = 0;
        while let Some(cell) = front.pop_front() {
            land.for_open_around(cell, |next| {
                if distances[next] == u32::MAX {
                    distances[next] = distances[cell] + 1;
                    front.push_back(next);
                }
            });
        }
        distances.iter().filter(|&&it| it < u32::MAX).map(|&it| u64::from(it)).sum()
    })
}

fn total(costs: &[f64]) -> u64 {
    costs.iter().filter(|it| it.is_finite()).sum::<f64>() as u64
}

fn costs_to_exit(size: usize) -> [Side; 2] {
    let ours = |Land { costs, .. }: &Land| {
        let cost = |from, _| (costs[from] > 0).then(|| f64::from(costs[from]));
        total(costs.area().costs([[0, 0]], VonNeumann(1), cost).values())
    };
    sides(size, ours, |land| {
        let mut least = vec![f64::INFINITY; land.side.pow(2)];
        let mut front = BinaryHeap::from([Reverse((0, 0))]);
        least[0] = 0.0;
        while let Some(Reverse((bits, cell))) = front.pop() {
            if bits == least[cell].to_bits() {
                land.for_open_around(cell, |next| {
                    let cost = least[cell] + f64::from(land.costs.values()[next]);
                    if cost < least[next] {
                        least[next] = cost;
                        front.push(Reverse((cost.to_bits(), next)));
                    }
                });
            }
        }
        total(&least)
    })
}

fn path_to_exit(size: usize) -> [Side; 2] {
    let ours = |Land { side, costs }: &Land| {
        let is_open = |cell| costs[cell] > 0;
        let path = costs.area().path([*side as u32 - 1; 2], [0, 0], VonNeumann(1), is_open);
        path.map_or(0, |it| it.len() as u64)
    };
    sides(size, ours, |land| {
        let (start, at_least) =
            (land.side.pow(2) - 1, |it| (it % land.side + it / land.side) as u32);
        // Each cell's steps so far, and the cell before it.
        let mut reached = vec![(u32::MAX, 0); start + 1];
        let mut front = BinaryHeap::from([(Reverse(at_least(start)), 0, start)]);
        reached[start].0 = 0;
        while let Some((_, steps, cell)) = front.pop().filter(|it| it.2 != 0) {
            land.for_open_around(cell, |next| {
                if steps + 1 < reached[next].0 {
                    reached[next] = (steps + 1, cell as u32);
                    front.push((Reverse(steps + 1 + at_least(next)), steps + 1, next));
                }
            });
        }
        let before = |&cell: &usize| Some(reached[cell].1 as usize).filter(|&it| it != start);
        let path = std::iter::successors((reached[0].0 < u32::MAX).then_some(0), before);
        Vec::from_iter(path).len() as u64
    })
}
