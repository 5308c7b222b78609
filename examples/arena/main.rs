//! A headless battle of four teams, with families, states, indexes and relations.

mod recruiting;
mod rules;
mod schema;
mod verify;
mod world;

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, value_parser};
use ecs::inspect::Inspect;
use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::study::files;
use examples::support::{
    self, Outcome, exit_code, explore, flags, median, thread_pool, worst_tick,
};
use indicatif::ProgressBar;

use crate::schema::*;
use crate::world::Arena;

/// Runs a battle, and prints how it went, its speed and a checksum of its state.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many players, mercenaries and turrets there are; the field grows with it
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(20..=20_000_000))]
    fighters: u32,
    /// How many ticks to run
    #[arg(long, default_value_t = 300)]
    ticks: u32,
    /// The same seed gives the same checksum, at any number of threads
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
    /// Check the families, states, indexes and relations against brute force after each tick
    #[arg(long)]
    verify: bool,
    /// Print the workload's plan, and the time of each step
    #[arg(long)]
    timings: bool,
    /// Film the last ticks in the middle of the field, or all of a small one
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// Save the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved world, for `--ticks` more ticks
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fighters", "seed"])]
    load: Option<PathBuf>,
    /// Watch and steer it in a browser, until it is stopped. It needs `--features explore`
    #[arg(long, conflicts_with_all = ["ticks", "verify", "timings", "gif", "save"])]
    explore: bool,
}

const FILMED_TICKS: u32 = 150;
const PIXELS: u16 = 360;
/// The ground, each team, and fire.
const PALETTE: [[u8; 3]; 6] =
    [[24, 26, 32], [86, 180, 233], [213, 94, 0], [0, 158, 115], [204, 121, 167], [255, 240, 120]];

fn frame(arena: &Arena) -> Vec<u8> {
    let (side, pixels) = (arena.resource::<Rules>().side(), usize::from(PIXELS));
    let (shown, mut frame) = (side.min(180.0), vec![0; pixels * pixels]);
    for (id, pos, team) in &arena.query::<query!(Fighter { @id, pos, team })>() {
        let at = ((*pos - side / 2.0) / shown + 0.5) * f32::from(PIXELS);
        let size = if let Fighter::Turret(_) = id { 4 } else { 2 };
        if at.min_element() >= 0.0 && at.max_element() as usize + size <= pixels {
            let colour =
                if arena.is_subscribed::<Burning>(AnyId::from(id)) { 5 } else { 1 + team % TEAMS };
            (0..size).for_each(|row| {
                frame[(at.y as usize + row) * pixels + at.x as usize..][..size].fill(colour)
            });
        }
    }
    frame
}

fn report(arena: &Arena, out: &mut impl Write) -> io::Result<()> {
    let Chronicle { players_lost, others_lost, charges, decrees } = arena.resource();
    let (players, npcs, turrets) =
        (arena.count::<Player>(), arena.count::<Npc>(), arena.count::<Turret>());
    writeln!(out, "standing {players} players, {npcs} mercenaries, {turrets} turrets")?;
    writeln!(out, "fallen {players_lost} players and {others_lost} others, in {charges} charges")?;
    writeln!(out, "the rules changed at ticks {decrees:?}")?;
    let grudges = arena.pairs::<Grudge>();
    let most_hated =
        arena.query::<query!(Fighter { @id })>().iter().max_by_key(|&id| grudges.to(id).len());
    most_hated.map_or(Ok(()), |id| {
        writeln!(out, "of {} grudges, the most are against {}", grudges.len(), arena.describe(id))
    })
}

fn run() -> Outcome {
    let flags: Flags = flags()?;
    files::check([&flags.load, &flags.save], &[], &[&flags.gif])?;
    let (pool, mut arena, mut tick) =
        (thread_pool(flags.threads)?, Arena::empty(flags.fighters, flags.seed)?, rules::tick());
    match &flags.load {
        Some(path) => arena.load_file(path)?,
        None => recruiting::populate(&mut arena),
    }
    if flags.explore {
        return explore::run(&pool, &mut arena, &mut tick);
    }
    tick.record_timings(flags.timings);

    let (mut tick_ms, mut frames, progress) =
        (Vec::new(), Vec::new(), ProgressBar::new(flags.ticks.into()));
    for done in 0..flags.ticks {
        let start = Instant::now();
        // One account that is there twice should not stop everyone's game.
        if let Err(errors) = pool.install(|| tick.try_run_all(&mut arena)) {
            for error in errors {
                if error.error().is_none() || flags.verify {
                    return Err(error.into());
                }
                progress.suspend(|| eprintln!("warning: {error}"));
            }
        }
        tick_ms.push(start.elapsed().as_secs_f64() * 1e3);
        if flags.verify {
            verify::verify(&mut arena)
                .map_err(|error| format!("after tick {}: {error}", done + 1))?;
        }
        frames.extend(
            (flags.gif.is_some() && flags.ticks - done <= FILMED_TICKS).then(|| frame(&arena)),
        );
        progress.inc(1);
    }
    progress.finish_and_clear();

    flags.save.as_ref().map_or(Ok(()), |path| arena.save_file(path))?;
    files::write(&flags.gif, |file| {
        frames.extend(frames.is_empty().then(|| frame(&arena)));
        files::write_gif(file, PIXELS, PALETTE.as_flattened(), frames)
    })?;
    let mut out = io::stdout().lock();
    if flags.timings {
        writeln!(out, "{}\n{}", tick.plan(), tick.timings())?;
    }
    writeln!(out, "ticks {} on {} threads", flags.ticks, pool.current_num_threads())?;
    report(&arena, &mut out)?;
    if flags.verify {
        writeln!(out, "verified every tick")?;
    }
    writeln!(out, "{}", worst_tick(&tick_ms))?;
    writeln!(out, "ms/tick {:.3}", median(tick_ms))?;
    Ok(writeln!(out, "checksum {:016x}", arena.checksum()?)?)
}

fn main() -> std::process::ExitCode {
    exit_code(run())
}
