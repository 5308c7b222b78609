//! Grass, grazers and predators: `cargo run --release --example predator -- --help`.
//!
//! The rules are in `../ecosystem/systems.rs`. This file only says who lives here.

use ecs::prelude::*;
use ecs::sim::{Clock, next_tick};
use ecs::spatial::Grid;
use examples::ecosystem::systems::*;
use examples::ecosystem::*;
use examples::support::exit_code;

subscription! { struct Predator; }
const PREDATOR: Habits = Habits { share: 0.02, speed: 0.35, reach: 0.5 };

world! {
    struct Sim {
        archetypes: [Creature(Grass, Grazer, Predator, Hungry)],
        groups: [Creature: Grazer],
        resources: { #[ecs(transient)] canvas: Canvas, clock: Clock, land: Land, #[ecs(sorts_rows)] grass: Food<Grass>, prey: Food<Grazer> },
        events: [#[ecs(transient)] Bite],
    }
}

fn build(clock: Clock, land: Land) -> (Sim, Workload<Sim>, Vec<Species<Sim>>) {
    let grass = Grid::new(land.cells);
    let sim = Sim::new(SimResources {
        canvas: Canvas::default(),
        clock,
        land,
        grass,
        prey: Grid::new(land.cells),
    });
    let tick = workload![
        next_tick,
        animal::<_, Grazer, Grass>(GRAZER),
        animal::<_, Predator, Grazer>(PREDATOR),
        eat,
        split,
        starve,
        regrow,
        walk,
    ];
    let grazers = Species::animal("grazers", || Grazer, GRAZER, [0xe0, 0xa0, 0x30]);
    let predators = Species::animal("predators", || Predator, PREDATOR, [0xd8, 0x30, 0x30]);
    (sim, tick, vec![Species::grass(), grazers, predators])
}

fn main() -> std::process::ExitCode {
    exit_code(run(build))
}
