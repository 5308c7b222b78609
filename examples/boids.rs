//! Boids on a torus. Each steers by its neighbours, and a flock forms out of noise.
//!
//! The order that it prints is the length of the mean heading: near 0 for random headings, and 1
//! when all fly the same way. The output is the same for any `--threads`.

#[expect(dead_code, reason = "it has more than this example needs")]
mod support;

use std::f32::consts::TAU;
use std::io::{self, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use ecs::prelude::*;
use ecs::sim::Dice;
use ecs::spatial::{Grid, GridLayout, Hits, Near, NeighbourScratch, Search, grid};
use glam::Vec2;

use crate::support::{Outcome, flags, thread_pool, unit_square};

const SIGHT: f32 = 10.0;
const PERSONAL_SPACE: f32 = 2.0;
const AREA_PER_BOID: f32 = 16.0;
const COHESION: f32 = 0.02;
const SEPARATION: f32 = 0.1;
const REPORTS: u32 = 10;
const BAR_WIDTH: f32 = 40.0;

/// Simulates a flock, and prints how aligned it is over time.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many boids there are; the sky grows with them
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    boids: u32,
    /// How many ticks to run
    #[arg(long, default_value_t = 1000)]
    ticks: u32,
    /// How many of its nearest neighbours a boid heeds
    #[arg(long, default_value_t = 12)]
    neighbours: u8,
    /// Heed all that are in sight, however many
    #[arg(long, conflicts_with = "neighbours")]
    all: bool,
    /// Chooses where the boids start and which way they face
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
}

#[derive(Archetype)]
struct Boid {
    pos: Vec2,
    heading: Vec2,
    /// What its neighbours make it do in this tick.
    steering: Vec2,
}

type Flock = grid!(Boid { pos, heading });

world! {
    struct Sky {
        archetypes: [Boid],
        resources: { flock: Flock, torus: GridLayout<f32>, #[ecs(transient)] ticks_done: u32 },
    }
}

#[system]
fn steer(
    mut boids: query!(Boid { @slot, pos, mut steering }),
    places: query!(Boid { pos }),
    flock: Near<Flock>,
    neighbours: Config<usize>,
    mut workers: Scratch<Workers<(), Hits<f32>>>,
) {
    boids.par_collect(&mut workers, |(slot, &pos, steering), hits, _| {
        // One more, because the search also finds the boid itself.
        let nearest = flock.nearest_k(pos, SIGHT, *neighbours + 1, hits);
        *steering = (nearest.iter().zip(nearest.carried()))
            .filter(|(hit, _)| hit.slot != slot)
            .filter_map(|(hit, heading)| Some((places.get(hit.slot)?, heading)))
            .map(|(&other, &heading)| influence(flock.layout().offset(pos, other).into(), heading))
            .sum();
    });
}

#[system]
fn steer_by_all(
    mut boids: query!(Boid { @slot, mut steering }),
    flock: Near<Flock>,
    mut scratch: Scratch<NeighbourScratch<Vec2>>,
) {
    let sums = flock.par_neighbours(SIGHT, &mut scratch, |around| {
        around.map(|other| influence(other.offset.into(), other.carried)).sum()
    });
    boids.par_for_each(|(slot, steering)| *steering = *sums.get(slot).unwrap_or(&Vec2::ZERO));
}

/// Reynolds's three rules, for one neighbour at `offset`.
fn influence(offset: Vec2, heading: Vec2) -> Vec2 {
    let crowding = (PERSONAL_SPACE - offset.length()).max(0.0);
    heading + COHESION * offset - SEPARATION * crowding * offset.normalize_or_zero()
}

#[system]
fn fly(mut boids: query!(Boid { mut pos, mut heading, steering }), torus: Res<GridLayout<f32>>) {
    boids.par_for_each(|(pos, heading, steering)| {
        *heading = (*heading + *steering).normalize_or(*heading);
        *pos = torus.wrap(*pos + *heading).into();
    });
}

fn scattered(boids: u32, mut dice: Dice) -> Outcome<Sky> {
    let side = (boids as f32 * AREA_PER_BOID).sqrt();
    let layout = GridLayout::wrapping([0.0; 2], [side; 2], SIGHT)?;
    let mut sky = Sky::new(SkyResources { flock: Grid::new(layout), torus: layout, ticks_done: 0 });
    sky.spawn_batch((0..boids).map(|_| Boid {
        pos: unit_square(&mut dice) * side,
        heading: Vec2::from_angle(dice.range(0.0..TAU)),
        steering: Vec2::ZERO,
    }));
    Ok(sky)
}

#[system]
fn draw_order(headings: query!(Boid { heading }), ticks_done: Res<u32>) -> io::Result<()> {
    let order = headings.iter().sum::<Vec2>().length() / headings.len() as f32;
    let bar = "#".repeat((order * BAR_WIDTH).ceil() as usize);
    writeln!(io::stdout(), "tick {:>6}  order {order:.3}  {bar}", *ticks_done)
}

fn run() -> Outcome {
    let flags: Flags = flags()?;
    let pool = thread_pool(flags.threads)?;
    let mut sky = scattered(flags.boids, Dice::new(flags.seed))?;
    let mut tick = match flags.all {
        true => workload![steer_by_all, fly],
        false => workload![steer.with(usize::from(flags.neighbours)), fly],
    };
    let mut report = workload![draw_order];

    report.try_observe(&mut sky)?;
    for done in 1..=flags.ticks {
        pool.install(|| tick.try_run(&mut sky))?;
        if done.is_multiple_of(flags.ticks.div_ceil(REPORTS)) || done == flags.ticks {
            *sky.resource_mut::<u32>() = done;
            report.try_observe(&mut sky)?;
        }
    }
    writeln!(io::stdout(), "checksum {:016x}", sky.checksum()?)?;
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run())
}
