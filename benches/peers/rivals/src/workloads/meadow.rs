//! Tufts that never move. In each step a few thousand are looked for; each find dies, and another is
//! born anywhere.

use crate::race::{Contender, Race};
use crate::rng::{Rng, hash, unordered};
use crate::size::sized;

pub const TUFTS: usize = sized(750_000, 7500);
pub const SIDE: f32 = sized(1000.0, 100.0);
pub const CELL: f32 = 2.0;
pub const SEARCHES: usize = sized(3000, 30);
pub const RADIUS: f32 = 1.0;
const CELLS: usize = (SIDE / CELL) as usize;

pub type Point = [f32; 2];

/// Every contender draws its tufts, its searches and its births from one of these, in that order.
pub struct Places(Rng);

impl Default for Places {
    fn default() -> Self {
        Self(Rng(7))
    }
}

impl Places {
    #[inline]
    pub fn anywhere(&mut self) -> Point {
        [self.0.unit() * SIDE, self.0.unit() * SIDE]
    }
}

pub fn checksum<'a>(tufts: impl Iterator<Item = &'a Point>) -> u64 {
    unordered(tufts.map(|pos| hash(pos.map(|x| x.to_bits().into()))))
}

/// A list for each cell, which is edited in place. A newborn takes the number of one that died.
struct Hand {
    places: Places,
    tufts: Vec<Point>,
    cells: Vec<Vec<(u32, Point)>>,
    finds: Vec<(u32, Point)>,
}

fn along(x: f32) -> usize {
    ((x / CELL) as usize).min(CELLS - 1)
}

impl Hand {
    fn new() -> Self {
        let mut places = Places::default();
        let tufts: Vec<_> = (0..TUFTS).map(|_| places.anywhere()).collect();
        let cells = vec![Vec::new(); CELLS * CELLS];
        let mut hand = Self { places, tufts: tufts.clone(), cells, finds: Vec::new() };
        (0..).zip(tufts).for_each(|(number, pos)| hand.cell(pos).push((number, pos)));
        hand
    }

    fn cell(&mut self, [x, y]: Point) -> &mut Vec<(u32, Point)> {
        &mut self.cells[along(y) * CELLS + along(x)]
    }

    fn nearest(&self, [x, y]: Point) -> Option<(u32, Point)> {
        let (mut limit, mut nearest) = ((RADIUS * RADIUS).next_up(), None);
        for row in along(y - RADIUS)..along(y + RADIUS) + 1 {
            for cell in &self.cells[row * CELLS..][along(x - RADIUS)..along(x + RADIUS) + 1] {
                for &(number, pos) in cell {
                    let dist_sq = (pos[0] - x) * (pos[0] - x) + (pos[1] - y) * (pos[1] - y);
                    if dist_sq < limit {
                        (limit, nearest) = (dist_sq, Some((number, pos)));
                    }
                }
            }
        }
        nearest
    }

    fn step(&mut self) {
        let mut finds = std::mem::take(&mut self.finds);
        for _ in 0..SEARCHES {
            let center = self.places.anywhere();
            finds.extend(self.nearest(center));
        }
        for find in finds.drain(..) {
            let cell = self.cell(find.1);
            if let Some(at) = cell.iter().position(|&tuft| tuft == find) {
                cell.swap_remove(at);
                let pos = self.places.anywhere();
                self.tufts[find.0 as usize] = pos;
                self.cell(pos).push((find.0, pos));
            }
        }
        self.finds = finds;
    }
}

pub fn race(race: Race) -> Race {
    let hand = || Contender::new(Hand::new(), Hand::step, |hand| checksum(hand.tufts.iter()));
    race.warm_up(20).enter("hand", hand)
}
