//! The outcome is the number of sheep at the end.

use std::hint::select_unpredictable;

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::dense_object_grid_2d::DenseGrid2D;
use krabmaga::engine::location::Int2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;

use super::framework::{self, Model, Rules, rules};
use super::{Size, runs, shuffle};
use crate::race::Race;
use crate::rng::Rng;
use crate::size::sized;

pub const TICKS: usize = sized(100, 10);
/// For a sheep and for a wolf, as is each pair of a `Scene`.
const GAINS: [usize; 2] = [5, 13];
const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Scene {
    pub side: usize,
    pub counts: [usize; 2],
    pub regrow: u8,
    pub breeds: [f32; 2],
}

pub fn scene(size: Size) -> Scene {
    let (side, counts) = match size {
        Size::Small => return Scene { side: 25, counts: [60, 40], regrow: 20, breeds: [0.2, 0.1] },
        Size::Large => (100, [1000, 500]),
        Size::Huge => sized((1000, [100_000, 50_000]), (200, [4000, 2000])),
    };
    Scene { side, counts, regrow: 10, breeds: [0.4, 0.2] }
}

#[derive(Clone, Copy)]
struct Animal {
    x: u16,
    y: u16,
    energy: f64,
}

struct Land {
    scene: Scene,
    grass: Vec<u8>,
    rng: Rng,
}

impl Land {
    fn new(scene: Scene, seed: u64) -> (Self, [Vec<Animal>; 2]) {
        let (Scene { side, counts, regrow, .. }, mut rng) = (scene, Rng(seed));
        let grass = (0..side * side)
            .map(|_| (rng.below(2) * (1 + rng.below(regrow.into()))) as u8)
            .collect();
        let mut animal = |kind: usize| Animal {
            x: rng.below(side) as u16,
            y: rng.below(side) as u16,
            energy: (1 + rng.below(2 * GAINS[kind])) as f64,
        };
        let animals = [0, 1].map(|kind| (0..counts[kind]).map(|_| animal(kind)).collect());
        (Self { scene, grass, rng }, animals)
    }

    /// Returns the animal's new cell.
    #[inline]
    fn walk(&mut self, animal: &mut Animal) -> usize {
        const STEPS: [[i16; 2]; 8] =
            [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];
        loop {
            let [across, down] = STEPS[self.rng.below(8)];
            let (x, y) = (animal.x.wrapping_add_signed(across), animal.y.wrapping_add_signed(down));
            if usize::from(x.max(y)) < self.scene.side {
                *animal = Animal { x, y, energy: animal.energy - 1.0 };
                return self.cell(animal);
            }
        }
    }

    #[inline]
    fn cell(&self, animal: &Animal) -> usize {
        usize::from(animal.y) * self.scene.side + usize::from(animal.x)
    }

    #[inline]
    fn graze(&mut self, sheep: &mut Animal) {
        let cell = self.walk(sheep);
        if self.grass[cell] == 0 {
            (self.grass[cell], sheep.energy) = (self.scene.regrow, sheep.energy + GAINS[0] as f64);
        }
    }

    #[inline]
    fn breed(&mut self, animal: &mut Animal, kind: usize) -> Option<Animal> {
        (animal.energy >= 0.0 && self.rng.unit() < self.scene.breeds[kind]).then(|| {
            animal.energy /= 2.0;
            *animal
        })
    }

    fn regrow(&mut self) {
        self.grass.iter_mut().for_each(|countdown| *countdown = countdown.saturating_sub(1));
    }
}

/// The animals themselves are shuffled, and the sheep are listed by cell only once they have moved.
struct Hand {
    land: Land,
    animals: [Vec<Animal>; 2],
    young: Vec<Animal>,
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl Hand {
    fn tick(&mut self) {
        let Self { land, animals: [sheep, wolves], young, heads, next } = self;
        shuffle(sheep, &mut land.rng);
        sheep.retain_mut(|sheep| {
            land.graze(sheep);
            young.extend(land.breed(sheep, 0));
            sheep.energy >= 0.0
        });
        sheep.append(young);

        heads.clear();
        heads.resize(land.grass.len(), NOBODY);
        next.clear();
        next.extend(
            (0..).zip(&*sheep).map(|(nth, it)| std::mem::replace(&mut heads[land.cell(it)], nth)),
        );
        shuffle(wolves, &mut land.rng);
        wolves.retain_mut(|wolf| {
            let some = |nth: u32| (nth != NOBODY).then_some(nth as usize);
            let here = std::iter::successors(some(heads[land.walk(wolf)]), |&nth| some(next[nth]));
            let mut alive = here.filter(|&nth| sheep[nth].energy >= 0.0);
            let count = alive.clone().count();
            if let Some(prey) = alive.nth(land.rng.below(count)) {
                (sheep[prey].energy, wolf.energy) = (-1.0, wolf.energy + GAINS[1] as f64);
            }
            young.extend(land.breed(wolf, 1));
            wolf.energy >= 0.0
        });
        wolves.append(young);
        sheep.retain(|sheep| sheep.energy >= 0.0);
        land.regrow();
    }
}

/// A place that an animal keeps for life. With its generation, its position is the animal's id.
#[derive(Clone, Copy)]
struct Berth {
    animal: Animal,
    /// Odd while the place is empty.
    generation: u32,
    /// A sheep's neighbours in the list of its cell.
    links: [u32; 2],
}

#[derive(Default)]
struct Herd {
    berths: Vec<Berth>,
    free: Vec<u32>,
    /// The ids of the living, and of those that have died since the last shuffle.
    ids: Vec<[u32; 2]>,
}

impl Herd {
    #[inline]
    fn bear(&mut self, animal: Animal) -> u32 {
        let at = self.free.pop().unwrap_or_else(|| {
            self.berths.push(Berth { animal, generation: 1, links: [NOBODY; 2] });
            self.berths.len() as u32 - 1
        });
        let berth = &mut self.berths[at as usize];
        (berth.animal, berth.generation) = (animal, berth.generation + 1);
        self.ids.push([at, berth.generation]);
        at
    }

    #[inline]
    fn bury(&mut self, at: u32) {
        self.berths[at as usize].generation += 1;
        self.free.push(at);
    }

    /// Returns how many have a turn.
    fn shuffle(&mut self, rng: &mut Rng) -> usize {
        let mut kept = 0;
        for nth in 0..self.ids.len() {
            let [at, generation] = self.ids[nth];
            self.ids[kept] = [at, generation];
            kept += usize::from(self.berths[at as usize].generation == generation);
        }
        self.ids.truncate(kept);
        shuffle(&mut self.ids, rng);
        kept
    }
}

/// With a framework's promises: an animal has an id that goes stale, and each turn leaves the cells right.
struct HandWithIds {
    land: Land,
    sheep: Herd,
    wolves: Herd,
    heads: Vec<u32>,
}

impl HandWithIds {
    fn new(scene: Scene, seed: u64) -> Self {
        let (land, [sheep, wolves]) = Land::new(scene, seed);
        let heads = vec![NOBODY; land.grass.len()];
        let mut hand = Self { land, sheep: Herd::default(), wolves: Herd::default(), heads };
        sheep.into_iter().for_each(|it| hand.bear_sheep(it));
        wolves.into_iter().for_each(|it| _ = hand.wolves.bear(it));
        hand
    }

    #[inline]
    fn bear_sheep(&mut self, animal: Animal) {
        let at = self.sheep.bear(animal);
        self.enter(at, self.land.cell(&animal));
    }

    #[inline]
    fn enter(&mut self, at: u32, cell: usize) {
        let next = std::mem::replace(&mut self.heads[cell], at);
        self.sheep.berths[at as usize].links = [NOBODY, next];
        self.sheep.berths.get_mut(next as usize).into_iter().for_each(|it| it.links[0] = at);
    }

    #[inline]
    fn leave(&mut self, at: u32) {
        let Berth { animal, links: [previous, next], .. } = self.sheep.berths[at as usize];
        self.sheep.berths.get_mut(next as usize).into_iter().for_each(|it| it.links[0] = previous);
        match self.sheep.berths.get_mut(previous as usize) {
            Some(berth) => berth.links[1] = next,
            None => self.heads[self.land.cell(&animal)] = next,
        }
    }

    fn tick(&mut self) {
        for turn in 0..self.sheep.shuffle(&mut self.land.rng) {
            let [at, _] = self.sheep.ids[turn];
            self.leave(at);
            let sheep = &mut self.sheep.berths[at as usize].animal;
            self.land.graze(sheep);
            let (lamb, sheep) = (self.land.breed(sheep, 0), *sheep);
            match sheep.energy < 0.0 {
                true => self.sheep.bury(at),
                false => self.enter(at, self.land.cell(&sheep)),
            }
            lamb.into_iter().for_each(|it| self.bear_sheep(it));
        }
        for turn in 0..self.wolves.shuffle(&mut self.land.rng) {
            let [at, _] = self.wolves.ids[turn];
            let mut wolf = self.wolves.berths[at as usize].animal;
            let (mut next, mut prey, mut count) =
                (self.heads[self.land.walk(&mut wolf)], NOBODY, 0);
            while let Some(berth) = self.sheep.berths.get(next as usize) {
                count += 1;
                prey = select_unpredictable(self.land.rng.below(count) == 0, next, prey);
                next = berth.links[1];
            }
            if prey != NOBODY {
                self.leave(prey);
                self.sheep.bury(prey);
                wolf.energy += GAINS[1] as f64;
            }
            let cub = self.land.breed(&mut wolf, 1);
            self.wolves.berths[at as usize].animal = wolf;
            if wolf.energy < 0.0 {
                self.wolves.bury(at);
            }
            cub.into_iter().for_each(|it| _ = self.wolves.bear(it));
        }
        self.land.regrow();
    }
}

struct Meadow {
    land: Land,
    flock: DenseGrid2D<usize>,
    /// By id, for sheep.
    is_alive: Vec<bool>,
    young: Vec<Creature>,
}

#[derive(Clone)]
struct Creature {
    animal: Animal,
    /// A wolf has none.
    id: Option<usize>,
}

fn location(animal: &Animal) -> Int2D {
    Int2D { x: animal.x.into(), y: animal.y.into() }
}

impl Meadow {
    fn bear(&mut self, animal: Animal, kind: usize) {
        let id = (kind == 0).then_some(self.is_alive.len());
        self.is_alive.extend(id.map(|_| true));
        id.inspect(|&id| self.flock.set_object_location(id, &location(&animal)));
        self.young.push(Creature { animal, id });
    }
}

impl Rules for Meadow {
    fn after_step(&mut self, schedule: &mut Schedule) {
        self.land.regrow();
        for creature in self.young.drain(..) {
            let turn = creature.id.is_none().into();
            schedule.schedule_repeating(Box::new(creature), schedule.time + 1.0, turn);
        }
    }
}

impl Agent for Creature {
    fn step(&mut self, state: &mut dyn State) {
        let (meadow, Self { animal, id }) = (rules::<Meadow>(state), self);
        match *id {
            Some(id) if !meadow.is_alive[id] => animal.energy = -1.0,
            Some(id) => {
                meadow.flock.remove_object_location(id, &location(animal));
                meadow.land.graze(animal);
                meadow.is_alive[id] = animal.energy >= 0.0;
                if meadow.is_alive[id] {
                    meadow.flock.set_object_location(id, &location(animal));
                }
            }
            None => {
                meadow.land.walk(animal);
                if let Some(here) = meadow.flock.get_objects_unbuffered(&location(animal)) {
                    let prey = here[meadow.land.rng.below(here.len())];
                    meadow.flock.remove_object_location(prey, &location(animal));
                    (meadow.is_alive[prey], animal.energy) =
                        (false, animal.energy + GAINS[1] as f64);
                }
            }
        }
        let kind = id.is_none().into();
        meadow.land.breed(animal, kind).inspect(|&young| meadow.bear(young, kind));
    }

    fn is_stopped(&mut self, _: &mut dyn State) -> bool {
        self.animal.energy < 0.0
    }
}

fn meadow(scene: Scene, seed: u64) -> (Model<Meadow>, Schedule) {
    let ((land, animals), mut schedule) = (Land::new(scene, seed), Schedule::new());
    let mut meadow = Meadow {
        land,
        flock: DenseGrid2D::new(scene.side as i32, scene.side as i32),
        is_alive: Vec::new(),
        young: Vec::new(),
    };
    for (kind, animals) in animals.into_iter().enumerate() {
        animals.into_iter().for_each(|animal| meadow.bear(animal, kind));
        meadow
            .young
            .drain(..)
            .for_each(|it| _ = schedule.schedule_repeating(Box::new(it), 0.0, kind as i32));
    }
    (Model(meadow), schedule)
}

pub fn race(race: Race, size: Size) -> Race {
    let scene = scene(size);
    let start = move |seed| {
        let (land, animals) = Land::new(scene, seed);
        Hand { land, animals, young: Vec::new(), heads: Vec::new(), next: Vec::new() }
    };
    let race = size.length(race).enter("hand", || {
        runs(start, |hand| {
            (0..TICKS).for_each(|_| hand.tick());
            hand.animals[0].len() as f64
        })
    });
    let race = race.enter("hand, with ids", || {
        runs(
            move |seed| HandWithIds::new(scene, seed),
            |hand| {
                (0..TICKS).for_each(|_| hand.tick());
                (hand.sheep.berths.len() - hand.sheep.free.len()) as f64
            },
        )
    });
    if size == Size::Huge {
        return race;
    }
    race.enter("krabmaga", || {
        runs(
            move |seed| meadow(scene, seed),
            |model| framework::run(model, TICKS).is_alive.iter().filter(|&&it| it).count() as f64,
        )
    })
}
