//! The outcome is the number of others that a bird has in sight at the end.

use std::fmt;

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::fields::field_2d::{Field2D, Location2D};
use krabmaga::engine::location::Real2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;

use super::framework::{self, Model, Rules, rules};
use super::{Size, runs, shuffle};
use crate::race::Race;
use crate::rng::Rng;
use crate::size::sized;

pub const TICKS: usize = sized(100, 5);

#[derive(Clone, Copy)]
pub struct Scene {
    pub side: f64,
    pub birds: usize,
    pub sight: f64,
}

pub fn scene(size: Size) -> Scene {
    let (side, birds, sight) = match size {
        Size::Small => (100.0, 200, 5.0),
        Size::Large => (150.0, 400, 15.0),
        Size::Huge => sized((1500.0, 40_000, 15.0), (150.0, 400, 15.0)),
    };
    Scene { side, birds, sight }
}

/// It samples 50 birds, so that it adds little to a run.
pub fn company(Scene { side, sight, .. }: Scene, birds: &[[f64; 2]]) -> f64 {
    let sample = birds.iter().step_by(birds.len() / 50);
    let seen = |&here: &[f64; 2]| {
        birds.iter().filter(|&&there| length_sq(way(side, here, there)) <= sight * sight).count()
            - 1
    };
    sample.map(seen).sum::<usize>() as f64 / 50.0
}

#[inline]
fn way(side: f64, from: [f64; 2], to: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|axis| {
        let gap = to[axis] - from[axis];
        if gap.abs() > side / 2.0 { gap - side.copysign(gap) } else { gap }
    })
}

#[inline]
fn length_sq([x, y]: [f64; 2]) -> f64 {
    x * x + y * y
}

#[derive(Clone, Copy, PartialEq)]
struct Bird {
    id: usize,
    pos: [f64; 2],
    vel: [f64; 2],
}

impl Bird {
    fn new(id: usize, side: f64, rng: &mut Rng) -> Self {
        let [x, y, across, down] = [0; 4].map(|_| f64::from(rng.unit()));
        Self { id, pos: [x * side, y * side], vel: [across * 2.0 - 1.0, down * 2.0 - 1.0] }
    }

    #[inline]
    fn fly<'a>(
        self,
        Scene { side, sight, .. }: Scene,
        others: impl Iterator<Item = &'a Self>,
    ) -> Self {
        let (mut pull, mut seen) = ([0.0; 2], 0.0_f64);
        others.for_each(|other| {
            let way = way(side, self.pos, other.pos);
            if length_sq(way) <= sight * sight && other.id != self.id {
                let cohesion = if length_sq(way) < 1.0 { 0.015 } else { 0.03 };
                pull =
                    [0, 1].map(|axis| pull[axis] + cohesion * way[axis] + 0.05 * other.vel[axis]);
                seen += 1.0;
            }
        });
        let vel = [0, 1].map(|axis| self.vel[axis] + pull[axis] / seen.max(1.0));
        let vel = vel.map(|it| it / length_sq(vel).sqrt());
        let wrap = |at: f64| if (0.0..side).contains(&at) { at } else { (at + side) % side };
        Self { pos: [0, 1].map(|axis| wrap(self.pos[axis] + vel[axis])), vel, ..self }
    }
}

/// The birds themselves are in a list for each cell.
struct Hand {
    scene: Scene,
    across: usize,
    cells: Vec<Vec<Bird>>,
    /// By bird: its cell, and its place in that.
    places: Vec<(usize, usize)>,
    order: Vec<u32>,
    rng: Rng,
}

impl Hand {
    fn new(scene: Scene, seed: u64) -> Self {
        let Scene { side, birds, sight } = scene;
        let (across, order) = ((side / sight) as usize, (0..birds as u32).collect());
        let mut hand = Self {
            scene,
            across,
            cells: vec![Vec::new(); across * across],
            places: vec![(0, 0); birds],
            order,
            rng: Rng(seed),
        };
        for id in 0..birds {
            let bird = Bird::new(id, side, &mut hand.rng);
            hand.put(bird);
        }
        hand
    }

    fn cell_of(&self, bird: &Bird) -> usize {
        let [x, y] = bird.pos.map(|at| (at / self.scene.sight) as usize);
        y * self.across + x
    }

    fn put(&mut self, bird: Bird) {
        let cell = self.cell_of(&bird);
        self.places[bird.id] = (cell, self.cells[cell].len());
        self.cells[cell].push(bird);
    }

    fn tick(&mut self) {
        shuffle(&mut self.order, &mut self.rng);
        for nth in 0..self.order.len() {
            let (cell, place) = self.places[self.order[nth] as usize];
            let beside = |at: usize| {
                [
                    at.checked_sub(1).unwrap_or(self.across - 1),
                    at,
                    if at + 1 == self.across { 0 } else { at + 1 },
                ]
            };
            let (columns, cells) = (beside(cell % self.across), &self.cells);
            let around = beside(cell / self.across)
                .into_iter()
                .flat_map(|row| columns.map(|column| &cells[row * self.across + column]));
            let bird = cells[cell][place].fly(self.scene, around.flatten());
            if self.cell_of(&bird) == cell {
                self.cells[cell][place] = bird;
            } else {
                self.cells[cell].swap_remove(place);
                self.cells[cell].get(place).inspect(|moved| self.places[moved.id].1 = place);
                self.put(bird);
            }
        }
    }
}

/// krABMaga's field shows the birds as they were a tick ago, and its search does not cross the edges.
struct Sky {
    scene: Scene,
    field: Field2D<Bird>,
    positions: Vec<[f64; 2]>,
}

impl Rules for Sky {
    fn after_step(&mut self, _: &mut Schedule) {
        self.field.lazy_update();
    }
}

impl Eq for Bird {}

impl std::hash::Hash for Bird {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl fmt::Display for Bird {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl Location2D<Real2D> for Bird {
    fn get_location(self) -> Real2D {
        Real2D { x: self.pos[0] as f32, y: self.pos[1] as f32 }
    }

    fn set_location(&mut self, Real2D { x, y }: Real2D) {
        self.pos = [x.into(), y.into()];
    }
}

impl Agent for Bird {
    fn step(&mut self, state: &mut dyn State) {
        let sky = rules::<Sky>(state);
        *self = self.fly(
            sky.scene,
            sky.field
                .get_neighbors_within_relax_distance(self.get_location(), sky.scene.sight as f32)
                .iter(),
        );
        sky.field.set_object_location(*self, self.get_location());
        sky.positions[self.id] = self.pos;
    }
}

fn sky(scene: Scene, seed: u64) -> (Model<Sky>, Schedule) {
    let Scene { side, birds, sight } = scene;
    let (mut field, mut schedule, mut rng) =
        (Field2D::new(side as f32, side as f32, sight as f32, true), Schedule::new(), Rng(seed));
    for bird in (0..birds).map(|id| Bird::new(id, side, &mut rng)) {
        field.set_object_location(bird, bird.get_location());
        schedule.schedule_repeating(Box::new(bird), 0.0, 0);
    }
    field.lazy_update();
    (Model(Sky { scene, field, positions: vec![[0.0; 2]; birds] }), schedule)
}

pub fn race(race: Race, size: Size) -> Race {
    let scene = scene(size);
    let race = size.length(race).enter("hand", || {
        runs(
            move |seed| Hand::new(scene, seed),
            move |hand| {
                (0..TICKS).for_each(|_| hand.tick());
                company(
                    scene,
                    &Vec::from_iter(
                        hand.places.iter().map(|&(cell, place)| hand.cells[cell][place].pos),
                    ),
                )
            },
        )
    });
    if size == Size::Huge {
        return race;
    }
    race.enter("krabmaga", || {
        runs(
            move |seed| sky(scene, seed),
            move |model| company(scene, &framework::run(model, TICKS).positions),
        )
    })
}
