//! A zone server's tick with a crowd in one cell: `cargo run --release --example town_square`.
//!
//! Every player is a viewer. A tick moves everyone, rebuilds the grid, and writes each client's
//! packet: who entered its view, who left, and a budget of position updates.

mod audit;
mod zone;

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use ecs::prelude::*;
use examples::support::{Outcome, exit_code, flags, median, thread_pool, worst_tick};

use crate::audit::Audit;
use crate::zone::{Message, Player, serve, stroll};

const BUDGET_MS: f64 = 50.0;

/// Serves a crowd of moving viewers, and prints the time of each phase of the tick.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many players are in the square; a quarter as many NPCs live all over the zone
    #[arg(long, default_value_t = 8192, value_parser = value_parser!(u32).range(0..=1_000_000))]
    crowd: u32,
    /// How many ticks to run
    #[arg(long, default_value_t = 100)]
    ticks: u32,
    /// The same seed gives the same checksum, at any number of threads
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroU16>,
    /// Replay every client's packets into a mirror, and compare it with brute force each tick
    #[arg(long)]
    verify: bool,
}

fn run() -> Outcome {
    let flags: Flags = flags()?;
    let pool = thread_pool(flags.threads)?;
    let mut zone = zone::populate(flags.crowd, flags.seed)?;
    let mut tick = workload![ecs::sim::next_tick, zone::come_and_go, stroll, serve];
    tick.record_timings(true);

    let mut audit = flags.verify.then(Audit::default);
    let (mut tick_ms, mut totals, mut checksum) = (Vec::new(), [0_u64; 3], ecs::sim::Dice::new(0));
    for number in 1..=flags.ticks {
        let start = Instant::now();
        pool.install(|| tick.try_run(&mut zone))?;
        tick_ms.push(start.elapsed().as_secs_f64() * 1e3);

        for message in zone.query::<query!(Player { packet })>().iter().flatten() {
            let (kind, id) = match *message {
                Message::Enter(id, _) => (0, id),
                Message::Leave(id) => (1, id),
                Message::Update(id, _) => (2, id),
            };
            totals[kind] += 1;
            checksum = checksum.of((id.to_bits() as u64, kind as u64));
        }
        if let Some(audit) = &mut audit {
            pool.install(|| audit.check(&zone))
                .map_err(|fault| format!("tick {number}: {fault}"))?;
        }
    }

    let mut out = io::stdout().lock();
    let (ticks, threads) = (flags.ticks, pool.current_num_threads());
    writeln!(out, "{} viewers, {ticks} ticks on {threads} threads", flags.crowd)?;
    writeln!(out, "{:<40} {:>8} {:>9}", "phase", "mean ms", "of 50 ms")?;
    for step in tick.timings().steps {
        let ms = step.total.as_secs_f64() * 1e3 / step.runs as f64;
        writeln!(out, "{:<40} {ms:>8.3} {:>8.1}%", step.name, 100.0 * ms / BUDGET_MS)?;
    }
    writeln!(out, "{}", worst_tick(&tick_ms))?;
    let ms = median(tick_ms);
    writeln!(
        out,
        "ms/tick {ms:.3}, which leaves {:.0}% of the budget free",
        100.0 - 100.0 * ms / BUDGET_MS
    )?;
    writeln!(out, "messages: {} enter, {} leave, {} update", totals[0], totals[1], totals[2])?;
    writeln!(out, "checksum {:016x}", checksum.range(0..=u64::MAX))?;
    if flags.verify {
        writeln!(out, "verified: every client's mirror matched brute force in every tick")?;
    }
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}
