//! Grass and grazers: `cargo run --release --example ecosystem -- --help`.
//!
//! The rules are in `systems.rs`. This file only says who lives here.

use ecs::prelude::*;
use ecs::sim::{Clock, next_tick};
use ecs::spatial::Grid;
use examples::ecosystem::systems::*;
use examples::ecosystem::*;
use examples::support::exit_code;

world! {
    struct Sim {
        archetypes: [Creature(Grass, Grazer, Hungry)],
        groups: [Creature: Grazer],
        resources: { #[ecs(transient)] canvas: Canvas, clock: Clock, land: Land, #[ecs(sorts_rows)] grass: Food<Grass> },
        events: [#[ecs(transient)] Bite],
    }
}

fn build(clock: Clock, land: Land) -> (Sim, Workload<Sim>, Vec<Species<Sim>>) {
    let grass = Grid::new(land.cells);
    let sim = Sim::new(SimResources { canvas: Canvas::default(), clock, land, grass });
    let tick =
        workload![next_tick, animal::<_, Grazer, Grass>(GRAZER), eat, split, starve, regrow, walk];
    let grazers = Species::animal("grazers", || Grazer, GRAZER, [0xe0, 0xa0, 0x30]);
    (sim, tick, vec![Species::grass(), grazers])
}

fn main() -> std::process::ExitCode {
    exit_code(run(build))
}
