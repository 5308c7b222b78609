//! The outcome is the number of happy agents.

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::dense_number_grid_2d::DenseNumberGrid2D;
use krabmaga::engine::location::Int2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;

use super::framework::{self, Model, Rules, rules};
use super::{Size, runs, shuffle};
use crate::race::Race;
use crate::rng::Rng;
use crate::size::sized;

pub const TICKS: usize = 20;
pub const RADIUS: usize = 2;
pub const NEED: usize = 8;

/// The side, and the number of agents.
pub fn scene(size: Size) -> (usize, usize) {
    if size == Size::Huge { sized((1000, 800_000), (100, 8000)) } else { (100, 8000) }
}

/// A byte for each cell, with a margin, and lists of the agents' cells and of the empty ones.
struct Hand {
    stride: usize,
    groups: Vec<u8>,
    homes: Vec<u32>,
    empty: Vec<u32>,
    rng: Rng,
}

impl Hand {
    fn new((side, agents): (usize, usize), seed: u64) -> Self {
        let (stride, mut rng) = (side + 2 * RADIUS, Rng(seed));
        let mut homes = Vec::from_iter(
            (0..side * side).map(|at| ((at / side + RADIUS) * stride + at % side + RADIUS) as u32),
        );
        shuffle(&mut homes, &mut rng);
        let (empty, mut groups) = (homes.split_off(agents), vec![0; stride * stride]);
        (0..)
            .zip(&homes)
            .for_each(|(nth, &cell): (usize, _)| groups[cell as usize] = 1 + (nth % 2) as u8);
        Self { stride, groups, homes, empty, rng }
    }

    /// Returns how many were happy.
    fn tick(&mut self) -> usize {
        let (Self { stride, groups, homes, empty, rng }, mut happy) = (self, 0);
        shuffle(homes, rng);
        for cell in homes {
            let (group, corner) =
                (groups[*cell as usize], *cell as usize - RADIUS * *stride - RADIUS);
            let rows = (0..=2 * RADIUS).map(|row| &groups[corner + row * *stride..][..=2 * RADIUS]);
            if rows.map(|row| row.iter().filter(|&&it| it == group).count()).sum::<usize>() > NEED {
                happy += 1;
            } else {
                let vacancy = rng.below(empty.len());
                groups.swap(*cell as usize, empty[vacancy] as usize);
                std::mem::swap(cell, &mut empty[vacancy]);
            }
        }
        happy
    }
}

struct Town {
    side: i32,
    groups: DenseNumberGrid2D<u8>,
    happy: usize,
    rng: Rng,
}

impl Rules for Town {}

impl Town {
    fn settle(&mut self, group: u8) -> Int2D {
        loop {
            let [x, y] = [0; 2].map(|_| self.rng.below(self.side as usize) as i32);
            if self.groups.get_value_unbuffered(&Int2D { x, y }).is_none() {
                self.groups.set_value_location(group, &Int2D { x, y });
                return Int2D { x, y };
            }
        }
    }
}

#[derive(Clone)]
struct Resident {
    home: Int2D,
    group: u8,
    is_happy: bool,
}

impl Agent for Resident {
    fn step(&mut self, state: &mut dyn State) {
        let town = rules::<Town>(state);
        let span = |at: i32| (at - RADIUS as i32).max(0)..(at + RADIUS as i32 + 1).min(town.side);
        let cells = span(self.home.x).flat_map(|x| span(self.home.y).map(move |y| Int2D { x, y }));
        let alike = cells.filter(|cell| town.groups.get_value_unbuffered(cell) == Some(self.group));
        let was_happy = std::mem::replace(&mut self.is_happy, alike.count() > NEED);
        town.happy = town.happy + usize::from(self.is_happy) - usize::from(was_happy);
        if !self.is_happy {
            let former = std::mem::replace(&mut self.home, town.settle(self.group));
            town.groups.remove_value_location(&former);
        }
    }
}

fn town((side, agents): (usize, usize), seed: u64) -> (Model<Town>, Schedule) {
    let (side, mut schedule) = (side as i32, Schedule::new());
    let mut town =
        Town { side, groups: DenseNumberGrid2D::new(side, side), happy: 0, rng: Rng(seed) };
    for group in (0..agents).map(|nth| (nth % 2) as u8) {
        schedule.schedule_repeating(
            Box::new(Resident { home: town.settle(group), group, is_happy: false }),
            0.0,
            0,
        );
    }
    (Model(town), schedule)
}

pub fn race(race: Race, size: Size) -> Race {
    let scene = scene(size);
    let race = size.length(race).enter("hand", || {
        runs(
            move |seed| Hand::new(scene, seed),
            move |hand| (0..TICKS).fold(0, |_, _| hand.tick()) as f64,
        )
    });
    if size == Size::Huge {
        return race;
    }
    race.enter("krabmaga", || {
        runs(move |seed| town(scene, seed), |model| framework::run(model, TICKS).happy as f64)
    })
}
