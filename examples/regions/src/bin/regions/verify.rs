//! Comparing the regions with one process that runs the whole map.

use std::time::Instant;

use anyhow::{bail, ensure};
use ecs::prelude::*;
use regions::demo::{self, Census, Steppe};
use regions::exchange::{Progress, Region};

use crate::Job;

const DIFFERENCES_SHOWN: usize = 5;

pub fn verify(job: &Job) -> anyhow::Result<()> {
    let map = job.settings.map()?;
    let saves = map.regions().map(|region| load(job, region));
    let regions = saves.collect::<anyhow::Result<Vec<_>>>()?;
    let found = Census::of(&regions)?;

    let (mut whole, mut workload) = (job.settings.populate(map.regions())?, demo::tick());
    let started = Instant::now();
    for _ in 0..job.ticks {
        workload.try_run(&mut whole)?;
    }
    let per_tick = 1e3 * started.elapsed().as_secs_f64() / job.ticks.max(1) as f64;
    println!("one process ran the whole map in {per_tick:.2} ms per tick");

    let differences = found.differences(&Census::of([&whole])?);
    if !differences.is_empty() {
        differences.iter().take(DIFFERENCES_SHOWN).for_each(|line| eprintln!("{line}"));
        bail!("{} creatures differ from those of one process", differences.len());
    }
    let (creatures, regions, ticks) = (found.creatures(), regions.len(), job.ticks);
    println!(
        "verified: after {ticks} ticks, all {creatures} creatures of {regions} regions equal those of one process"
    );
    Ok(())
}

fn load(job: &Job, region: Region) -> anyhow::Result<Steppe> {
    let mut world = job.settings.populate([])?;
    world.load_file(job.save_path(region))?;
    let tick = world.resource::<Progress>().tick();
    ensure!(tick == job.ticks, "region {region} is saved at tick {tick}, not {}", job.ticks);
    Ok(world)
}
