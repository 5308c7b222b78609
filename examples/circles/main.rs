//! Particles in a cube, which push each other away when close and pull when farther apart, until
//! they form shells. The output is the same for any `--threads`.

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use ecs::prelude::*;
use ecs::sim::Dice;
use ecs::spatial::{Grid, GridLayout, Near, NeighbourScratch, Search, Spatial, grid};
use ecs::study::files;
use examples::support::{Outcome, exit_code, flags, median, thread_pool, worst_tick};
use glam::Vec3;
use indicatif::ProgressIterator;

const RADIUS: f32 = 2.0;
const STRENGTH: f32 = 0.52;

const PIXELS: u16 = 320;
const MAX_FRAMES: u32 = 60;
/// The most of the cube that a frame shows, along each axis.
const VIEW: Vec3 = Vec3::new(40.0, 40.0, 4.0);

/// Moves particles by the forces of their neighbours, and prints how long a tick takes.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many particles there are; the cube has a unit of volume for each
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(1..=50_000_000))]
    particles: u32,
    /// How many ticks to run
    #[arg(long, default_value_t = 50)]
    ticks: u32,
    /// Chooses where the particles start
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
    /// Writes a film of a slice through the middle of the cube
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
}

#[derive(Archetype)]
struct Particle {
    pos: Vec3,
}

type Space = grid!(Particle { pos });

world! {
    struct Cube { archetypes: [Particle], resources: { space: Space } }
}

#[system]
fn jostle(
    mut particles: query!(Particle { @slot, mut pos }),
    space: Near<Space>,
    mut scratch: Scratch<NeighbourScratch<Vec3>>,
) {
    let steps = space.par_neighbours(RADIUS, &mut scratch, |around| {
        let pushes = around.map(|other| Vec3::from(other.offset) * pull(other.dist_sq.sqrt()));
        pushes.sum::<Vec3>() / around.len().max(1) as f32
    });
    particles.par_for_each(|(slot, pos)| *pos += steps.get(slot).unwrap_or(&Vec3::ZERO));
}

/// The share of the way to a neighbour that it draws a particle: negative within half the radius.
fn pull(distance: f32) -> f32 {
    // The force is `t (2t - 1) (t - 1)`, and `t / distance` is a constant.
    let t = distance / RADIUS;
    -STRENGTH / RADIUS * (2.0 * t - 1.0) * (t - 1.0)
}

/// The whole number of units along an edge that holds this many. `cbrt` differs between platforms.
fn edge_for(particles: u32) -> f32 {
    (1..).find(|edge: &u32| edge.pow(3) >= particles).expect("there is a limit") as f32
}

fn scattered(particles: u32, mut dice: Dice) -> Outcome<Cube> {
    let edge = edge_for(particles);
    let layout = GridLayout::cubic([0.0; 3], [edge; 3], RADIUS, [false; 3])?;
    let mut cube = Cube::new(CubeResources { space: Grid::new(layout) });
    let mut anywhere = || Vec3::from([(); 3].map(|()| dice.range(0.0..edge)));
    cube.spawn_batch((0..particles).map(|_| Particle { pos: anywhere() }));
    Ok(cube)
}

/// The middle of the cube from above. The higher a particle is, the brighter.
fn frame(cube: &mut Cube, edge: f32) -> Vec<u8> {
    let (view, side) = (VIEW.min(Vec3::splat(edge)), usize::from(PIXELS));
    let corner = (edge - view) / 2.0;
    let seen: Vec<_> =
        cube.near::<Space>().within_box(corner, corner + view).map(|it| it.id).collect();
    let mut pixels = vec![0; side * side];
    for particle in seen.into_iter().filter_map(|id| cube.get(id)) {
        let at = (*particle.pos - corner) / view
            * Vec3::new(side as f32 - 2.0, side as f32 - 2.0, 191.0);
        for [right, down] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let pixel = &mut pixels[(at.y as usize + down) * side + at.x as usize + right];
            *pixel = (64 + at.z as u8).max(*pixel);
        }
    }
    pixels
}

fn run() -> Outcome {
    let flags: Flags = flags()?;
    files::check([&None; 2], &[], &[&flags.gif])?;
    let pool = thread_pool(flags.threads)?;
    let (mut cube, mut tick) =
        (scattered(flags.particles, Dice::new(flags.seed))?, workload![jostle]);

    let (mut frames, mut tick_ms) = (Vec::new(), Vec::new());
    let mut film = |cube: &mut Cube, done: u32| {
        if flags.gif.is_some() && done.is_multiple_of(flags.ticks.div_ceil(MAX_FRAMES)) {
            frames.push(pool.install(|| frame(cube, edge_for(flags.particles))));
        }
    };
    film(&mut cube, 0);
    // The bar draws on stderr, and only if that is a terminal.
    for done in (0..flags.ticks).progress() {
        let start = Instant::now();
        pool.install(|| tick.try_run(&mut cube))?;
        tick_ms.push(start.elapsed().as_secs_f64() * 1e3);
        film(&mut cube, done + 1);
    }
    files::write(&flags.gif, |file| {
        let palette: Vec<_> = (0..=255).flat_map(|light| [light / 2, light, light]).collect();
        files::write_gif(file, PIXELS, &palette, frames)
    })?;

    let mut out = io::stdout().lock();
    writeln!(out, "ticks {} on {} threads", flags.ticks, pool.current_num_threads())?;
    writeln!(out, "{}", worst_tick(&tick_ms))?;
    writeln!(out, "ms/tick {:.3}", median(tick_ms))?;
    writeln!(out, "checksum {:016x}", cube.checksum()?)?;
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}
