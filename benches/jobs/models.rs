//! Lattices, fields and turns. The plain lattice holds ids that go stale, as the library's does.

use std::mem;

use ecs::prelude::*;
use ecs::sim::{Area, Dice, Field, Lattice, Live, Moore, Neighbourhood, VonNeumann};

use crate::plain::{Key, Keys};
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("step_on_lattice", [1200, 400_000], step_on_lattice),
    job("look_at_eight", [1200, 250_000], |size| look(size, Moore(1))),
    job("look_at_sixty", [1200, 100_000], |size| look(size, VonNeumann(5))),
    job("diffuse", [1600, 640_000], diffuse),
    job("take_turns", [1200, 700_000], take_turns),
];

#[derive(Archetype)]
struct Ant {
    food: u32,
    smelled: u32,
}

type Nest = Lattice<Ant>;

world! { struct Hill { archetypes: [Ant], resources: { nest: Nest, dice: Dice } } }

struct Ants {
    side: i32,
    keys: Keys,
    cells: Vec<Option<Key>>,
    /// By id index: the generation and the cell.
    seats: Vec<(u32, [i32; 2])>,
    food: Vec<u32>,
    smelled: Vec<u32>,
    dice: Dice,
}

impl Ants {
    fn seat(&self, [index, generation]: Key) -> Option<[i32; 2]> {
        self.seats.get(index as usize).filter(|it| it.0 == generation).map(|it| it.1)
    }

    /// The cell some steps away, and its index.
    #[inline]
    fn step(&self, from: [i32; 2], steps: [i32; 2]) -> ([i32; 2], usize) {
        let wrap = |at: i32| {
            if at < 0 {
                at + self.side
            } else if at < self.side {
                at
            } else {
                at - self.side
            }
        };
        let [x, y] = [wrap(from[0] + steps[0]), wrap(from[1] + steps[1])];
        ([x, y], (y * self.side + x) as usize)
    }
}

/// Ants in two fifths of the cells.
fn hill(size: usize) -> (Hill, Ants) {
    let side = (size as u32 * 5 / 2).isqrt().max(11);
    let (area, keys) = (Area::wrapping(side, side).unwrap(), Keys::with_rows(size));
    let mut world = Hill::new(HillResources { nest: Nest::single(area), dice: Dice::new(3) });
    let (mut homes, food) = (Vec::from_iter(area.cells()), Vec::from_iter(0..size as u32));
    Dice::new(4).shuffle(&mut homes);
    let ids = world.spawn_batch(food.iter().map(|&food| Ant { food, smelled: 0 }));
    let (mut nest, mut cells, mut seats) =
        (Live::<Nest>::of(&mut world), vec![None; homes.len()], Vec::new());
    for (row, (id, [x, y])) in ids.into_iter().zip(homes).enumerate() {
        assert!(nest.insert(id, [x, y]));
        cells[(y * side + x) as usize] = Some(keys.key(row));
        seats.push((0, [x as i32, y as i32]));
    }
    (
        world,
        Ants {
            side: side as i32,
            keys,
            cells,
            seats,
            food,
            smelled: vec![0; size],
            dice: Dice::new(3),
        },
    )
}

/// The steps to the cells of a neighbourhood, row by row.
fn steps_in(neighbourhood: Neighbourhood) -> Vec<[i32; 2]> {
    let cells = Area::bounded(99, 99).unwrap().around([49; 2], neighbourhood);
    cells.map(|cell| cell.map(|at| at as i32 - 49)).collect()
}

fn step_on_lattice(size: usize) -> [Side; 2] {
    #[system]
    fn roam(ants: query!(Ant { @id }), mut nest: Live<Nest>, mut dice: ResMut<Dice>) {
        for id in &ants {
            let next = nest.area().random_neighbour(nest.cell_of(id).unwrap(), Moore(1), &mut dice);
            nest.move_to(id, next);
        }
    }
    let ((world, ants), steps) = (hill(size), steps_in(Moore(1)));
    let plain = move |ants: &mut Ants| {
        for row in 0..size {
            let (key, step) = (ants.keys.key(row), steps[ants.dice.range(0..8_usize)]);
            let home = ants.seat(key).unwrap();
            let ((_, from), (cell, to)) = (ants.step(home, [0; 2]), ants.step(home, step));
            if ants.cells[to].is_none() {
                (ants.cells[from], ants.cells[to], ants.seats[key[0] as usize].1) =
                    (None, Some(key), cell);
            }
        }
    };
    [
        Side::ticking(world, workload![roam], |world| {
            world.resource::<Nest>().iter().map(|(_, [x, y])| u64::from(x * y)).sum()
        }),
        Side::new(ants, plain, |ants| ants.seats.iter().map(|(_, [x, y])| (x * y) as u64).sum()),
    ]
}

fn look(size: usize, neighbourhood: Neighbourhood) -> [Side; 2] {
    #[system]
    fn sniff(
        ant: each!(Ant { @id, mut smelled }),
        nest: Res<Nest>,
        all: query!(Ant { food }),
        around: Config<Neighbourhood>,
    ) {
        let others = nest.neighbours(nest.cell_of(ant.id).unwrap(), *around);
        *ant.smelled = others.filter_map(|other| all.get(other)).sum();
    }
    let ((world, ants), steps) = (hill(size), steps_in(neighbourhood));
    let plain = move |ants: &mut Ants| {
        for row in 0..size {
            let home = ants.seat(ants.keys.key(row)).unwrap();
            let others = steps.iter().filter_map(|&step| ants.cells[ants.step(home, step).1]);
            ants.smelled[row] = others.filter_map(|key| Some(ants.food[ants.keys.row(key)?])).sum();
        }
    };
    [
        Side::ticking(world, workload![sniff.with(neighbourhood)], |world| {
            digest(world.query::<query!(Ant { smelled })>().iter())
        }),
        Side::new(ants, plain, |ants| digest(&ants.smelled)),
    ]
}

fn diffuse(size: usize) -> [Side; 2] {
    let side = size.isqrt();
    let values = Vec::from_iter((0..side * side).map(|nth| scatter(nth, 64) as f32 + 8.0));
    let mut field = Field::new(Area::wrapping(side as u32, side as u32).unwrap(), 0.0_f32);
    field.values_mut().copy_from_slice(&values);
    let (mut next, mut padded) = (values.clone(), vec![0.0; side + 2]);
    let plain = move |values: &mut Vec<f32>| {
        let row = |y: usize| &values[y % side * side..][..side];
        for (y, out) in next.chunks_mut(side).enumerate() {
            padded[1..=side].copy_from_slice(row(y));
            (padded[0], padded[side + 1]) = (padded[side], padded[1]);
            let around = padded.array_windows().zip(row(y + side - 1)).zip(row(y + 1));
            for (out, (([left, own, right], up), down)) in out.iter_mut().zip(around) {
                *out = own + 0.0625 * ((left + right) + (up + down) - 4.0 * own);
            }
        }
        mem::swap(values, &mut next);
    };
    [
        Side::new(
            field,
            |field| field.diffuse(0.25),
            |field| digest(bytemuck::cast_slice(field.values())),
        ),
        Side::new(values, plain, |values| digest(bytemuck::cast_slice(values))),
    ]
}

/// In a new order each tick, each ant takes what those before it left.
fn take_turns(size: usize) -> [Side; 2] {
    #[system]
    fn share(mut ants: query!(Ant { mut food }), mut dice: ResMut<Dice>) {
        let mut left = 0;
        ants.for_each_shuffled(&mut dice, |food, _| (*food, left) = (left, *food));
    }
    let (world, ants) = hill(size);
    let mut order = Vec::new();
    let plain = move |ants: &mut Ants| {
        order.extend(0..size as u32);
        ants.dice.shuffle(&mut order);
        order.drain(..).fold(0, |left, row| mem::replace(&mut ants.food[row as usize], left));
    };
    [
        Side::ticking(world, workload![share], |world| {
            digest(world.query::<query!(Ant { food })>().iter().step_by(3))
        }),
        Side::new(ants, plain, |ants| digest(ants.food.iter().step_by(3))),
    ]
}
