//! A loop that is bound by arithmetic, on one thread and on two.

use ecs::prelude::*;
use rayon::ThreadPoolBuilder;
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, unordered};
use rivals::size::sized;

use crate::PLAIN;

#[derive(Archetype)]
struct Cell {
    state: u64,
}

world! {
    struct Sim { archetypes: [Cell] }
}

#[system]
fn stir(mut cells: query!(Cell { mut state })) {
    cells.par_for_each(|state| *state = (0..200).fold(*state, |state, _| Rng(state).draw()));
}

fn contender(threads: usize) -> Contender {
    let mut sim = Sim::new();
    sim.spawn_batch((0..sized(20_000, 5000)).map(|state| Cell { state }));
    let pool =
        ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    let mut tick = workload![stir];
    let checksum = |sim: &mut Sim| unordered(sim.query::<query!(Cell { state })>().iter().copied());
    Contender::new(sim, move |sim| pool.install(|| tick.run(sim)), checksum)
}

pub fn race(race: Race) -> Race {
    race.enter("slotwise_1_thread", || contender(1)).enter(PLAIN, || contender(2))
}
