//! Payloads that come and go, and states.

use ecs::prelude::*;

use crate::plain::Keys;
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("toggle_many", [2000, 700_000], |size| toggle(size, size / 8)),
    job("toggle_few", [2000, 700_000], |size| toggle(size, 16)),
    job("cycle_states", [2000, 700_000], cycle_states),
];

#[derive(Archetype)]
struct Cell {
    size: u32,
}

subscription! {
    struct Sick { load: u32 }
    enum Phase { Resting, Growing { left: u32 }, Dividing }
}

world! { struct Dish { archetypes: [Cell(Sick, enum Phase)] } }

/// Random ids gain or lose a payload that a twelfth have. The plain code is a sparse set, so that its
/// payloads too lie side by side.
fn toggle(size: usize, count: usize) -> [Side; 2] {
    #[system]
    fn treat(mut all: query!(Cell { size }, entry Sick), chosen: Config<Vec<Id<Cell>>>) {
        for &id in chosen.iter() {
            let (size, mut sick) = all.get_mut(id).unwrap();
            if !sick.discard() {
                sick.insert(Sick { load: *size });
            }
        }
    }
    const WELL: u32 = u32::MAX;
    let (mut world, keys, sizes) =
        (Dish::new(), Keys::with_rows(size), Vec::from_iter(0..size as u32));
    let ids = world.spawn_batch(sizes.iter().map(|&size| Cell { size }));
    let (mut places, mut rows, mut loads) = (vec![WELL; size], Vec::new(), Vec::new());
    for row in (0..size).filter(|&row| scatter(row, 12) == 0) {
        world.subscribe(ids[row], Sick { load: 1 });
        places[row] = rows.len() as u32;
        rows.push(row as u32);
        loads.push(1);
    }
    let chosen = (0..count).map(|nth| scatter(size + nth, size));
    let (ids, chosen): (Vec<_>, Vec<_>) = chosen.map(|row| (ids[row], keys.key(row))).unzip();
    let plain = move |loads: &mut Vec<u32>| {
        for row in chosen.iter().map(|&key| keys.row(key).unwrap()) {
            let place = places[row];
            if place == WELL {
                places[row] = rows.len() as u32;
                rows.push(row as u32);
                loads.push(sizes[row]);
            } else {
                places[rows[rows.len() - 1] as usize] = place;
                places[row] = WELL;
                rows.swap_remove(place as usize);
                loads.swap_remove(place as usize);
            }
        }
    };
    [
        Side::ticking(world, workload![treat.with(ids)], |world| {
            digest(world.query::<query!(Cell, Sick { load })>().iter())
        }),
        Side::new(loads, plain, |loads| digest(loads)),
    ]
}

/// Every entity changes its state. The plain code has a column of enums, and a bit set for each state so
/// that a loop over one state skips the others' rows.
fn cycle_states(size: usize) -> [Side; 2] {
    fn after(phase: &Phase, size: u32) -> Phase {
        match phase {
            Phase::Resting => Phase::Growing { left: size },
            Phase::Growing { .. } => Phase::Dividing,
            Phase::Dividing => Phase::Resting,
        }
    }
    #[system]
    fn advance(cell: each!(Cell { size }, entry Phase)) {
        cell.phase.set(after(&cell.phase.get().unwrap(), *cell.size));
    }
    let first = |nth| match scatter(nth, 3) {
        0 => Phase::Resting,
        1 => Phase::Growing { left: 1 },
        _ => Phase::Dividing,
    };
    let (mut world, sizes) = (Dish::new(), Vec::from_iter(0..size as u32));
    (0..size).for_each(|nth| _ = world.spawn_with(Cell { size: sizes[nth] }, first(nth)));
    let plain = move |(phases, sets): &mut (Vec<Phase>, Vec<[u64; 3]>)| {
        for ((phases, sizes), sets) in phases.chunks_mut(64).zip(sizes.chunks(64)).zip(sets) {
            let mut words = [0; 3];
            for (at, (phase, &size)) in phases.iter_mut().zip(sizes).enumerate() {
                *phase = after(phase, size);
                match phase {
                    Phase::Resting => words[0] |= 1 << at,
                    Phase::Growing { .. } => words[1] |= 1 << at,
                    Phase::Dividing => words[2] |= 1 << at,
                }
            }
            *sets = words;
        }
    };
    let state = (Vec::from_iter((0..size).map(first)), vec![[0; 3]; size.div_ceil(64)]);
    [
        Side::ticking(world, workload![advance], |world| {
            digest(world.query::<query!(Cell, Growing { left })>().iter())
        }),
        Side::new(state, plain, move |(phases, sets)| {
            let rows = (0..size).filter(|row| sets[row / 64][1] >> (row % 64) & 1 != 0);
            digest(
                rows.map(|row| if let Phase::Growing { left } = &phases[row] { left } else { &0 }),
            )
        }),
    ]
}
