//! A million points in a cube, each of which moves by the mean push of those within a radius.
//!
//! Every contender adds the pushes in cell order, so all end with the same bits.

use crate::race::{Contender, Race};
use crate::rng::{Rng, hash, unordered};
use crate::size::sized;

pub const EDGE: f32 = sized(100.0, 20.0);
pub const RADIUS: f32 = 2.0;
const CELLS: usize = (EDGE / RADIUS) as usize;

pub type Point = [f32; 3];

pub fn points() -> impl Iterator<Item = Point> {
    let mut rng = Rng(8);
    (0..sized(1_000_000, 8000)).map(move |_| [(); 3].map(|()| rng.unit() * EDGE))
}

#[inline(always)]
pub fn push([x, y, z]: Point, dist_sq: f32) -> Point {
    let distance = dist_sq.sqrt();
    let t = distance / RADIUS;
    let factor =
        if distance > 0.0 { -0.52 * t * (2.0 * t - 1.0) * (t - 1.0) / distance } else { 0.0 };
    [x * factor, y * factor, z * factor]
}

#[inline(always)]
pub fn add(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
pub fn mean([x, y, z]: Point, count: usize) -> Point {
    let count = count.max(1) as f32;
    [x / count, y / count, z / count]
}

pub fn checksum<'a>(points: impl Iterator<Item = &'a Point>) -> u64 {
    unordered(points.map(|pos| hash(pos.map(|x| x.to_bits().into()))))
}

/// A counting sort into cubes as wide as the radius, and a scalar loop over 27 of them in nine runs.
struct Hand {
    points: Vec<Point>,
    starts: Vec<u32>,
    sorted: Vec<(Point, u32)>,
}

fn indices(pos: Point) -> [usize; 3] {
    pos.map(|x| ((x / RADIUS) as usize).min(CELLS - 1))
}

fn number([x, y, z]: [usize; 3]) -> usize {
    (z * CELLS + y) * CELLS + x
}

impl Hand {
    fn new() -> Self {
        let points: Vec<_> = points().collect();
        let sorted = vec![Default::default(); points.len()];
        Self { points, starts: vec![0; CELLS.pow(3) + 1], sorted }
    }

    fn sort(&mut self) {
        self.starts.fill(0);
        self.points.iter().for_each(|&pos| self.starts[number(indices(pos))] += 1);
        (1..self.starts.len()).for_each(|cell| self.starts[cell] += self.starts[cell - 1]);
        for (row, &pos) in self.points.iter().enumerate().rev() {
            let start = &mut self.starts[number(indices(pos))];
            *start -= 1;
            self.sorted[*start as usize] = (pos, row as u32);
        }
    }

    fn step(&mut self) {
        self.sort();
        for &(pos, row) in &self.sorted {
            let [xs, ys, zs] = indices(pos).map(|at| at.saturating_sub(1)..CELLS.min(at + 2));
            let (mut sum, mut count) = ([0.0; 3], 0);
            for z in zs {
                for y in ys.clone() {
                    let [start, end] =
                        [xs.start, xs.end].map(|x| self.starts[number([x, y, z])] as usize);
                    for &(other, other_row) in &self.sorted[start..end] {
                        let [dx, dy, dz] =
                            [other[0] - pos[0], other[1] - pos[1], other[2] - pos[2]];
                        let dist_sq = dx * dx + dy * dy + dz * dz;
                        if dist_sq <= RADIUS * RADIUS && other_row != row {
                            (sum, count) = (add(sum, push([dx, dy, dz], dist_sq)), count + 1);
                        }
                    }
                }
            }
            self.points[row as usize] = add(pos, mean(sum, count));
        }
    }
}

pub fn race(race: Race) -> Race {
    let hand = || Contender::new(Hand::new(), Hand::step, |hand| checksum(hand.points.iter()));
    race.turns(7, 1).enter("hand", hand)
}
