//! A loop that is bound by arithmetic, on one thread and on two.

use ecs::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::race::Race;
use crate::rng::{Rng, unordered};

#[derive(Archetype)]
struct Cell {
    state: u64,
}

world! {
    struct Sim { archetypes: [Cell] }
}

#[system]
fn stir(mut cells: query!(Cell { mut state })) {
    cells.par_for_each(|state| *state = (0..200).fold(*state, |state, _| Rng(state).next()));
}

fn enter(race: Race, name: &'static str, threads: usize) -> Race {
    let mut sim = Sim::new();
    sim.spawn_batch((0..20_000).map(|state| Cell { state }));
    let pool =
        ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    let mut tick = workload![stir];
    let checksum = |sim: &Sim| unordered(sim.query::<query!(Cell { state })>().iter().copied());
    race.enter(name, sim, move |sim| pool.install(|| tick.run(sim)), checksum)
}

pub fn race() -> Race {
    enter(enter(Race::new(1), "slotwise_1_thread", 1), "slotwise", 2)
}
