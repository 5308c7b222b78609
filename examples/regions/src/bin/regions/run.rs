//! The life of one region's process.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, ensure};
use clap::value_parser;
use regions::demo;
use regions::exchange::{Exchange, Options, Region, Traffic};

use crate::Job;
use crate::login::Login;

#[derive(clap::Args)]
pub struct Run {
    /// The region to own, as COLUMN-ROW
    region: Region,
    /// The ticks from one save to the next
    #[arg(long, value_name = "TICKS", default_value = "50")]
    save_every: NonZeroU64,
    /// How long to wait for a neighbour or the broker
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// The most that the broker keeps for this region
    #[arg(long, value_name = "MIB", default_value_t = 128, value_parser = value_parser!(u32).range(1..))]
    inbox: u32,
    /// Keeps this run's subjects and streams apart from those of others
    #[arg(long, default_value = "steppe")]
    name: String,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    login: Login,
}

impl Run {
    pub async fn run(&self) -> anyhow::Result<()> {
        let Job { saves, ticks, settings } = &self.job;
        let options = self.options()?;
        let mut world = settings.populate([self.region])?;
        make_folder(saves).with_context(|| format!("cannot make {}", saves.display()))?;
        let client = self.login.connect(options.timeout).await?;
        let mut exchange = Exchange::open(client, options, &mut world).await?;
        let first = exchange.tick();
        ensure!(first <= *ticks, "the save is at tick {first}, which is past {ticks}");
        println!("region {} starts at tick {first}", self.region);

        let (mut workload, mut times) = (demo::tick(), Times::default());
        while exchange.tick() < *ticks {
            exchange.swap(&mut world).await?;
            if exchange.tick() == first + 1 {
                times.start_up = exchange.traffic().waiting;
            }
            let started = Instant::now();
            workload.try_run(&mut world)?;
            times.rules += started.elapsed();

            if exchange.tick() % self.save_every == 0 || exchange.tick() == *ticks {
                let started = Instant::now();
                exchange.save(&world).await?;
                times.saving += started.elapsed();
                println!("region {} saved tick {}", self.region, exchange.tick());
            }
        }
        if first < *ticks {
            report(self.region, ticks - first, exchange.traffic(), &times);
        }
        Ok(())
    }

    fn options(&self) -> anyhow::Result<Options> {
        let options = Options {
            name: self.name.clone(),
            map: self.job.settings.map()?,
            home: self.region,
            rules: self.job.settings.to_string(),
            save_path: self.job.save_path(self.region),
            timeout: Duration::from_secs(self.timeout.into()),
            inbox_bytes: i64::from(self.inbox) << 20,
        };
        options.check()?;
        Ok(options)
    }
}

/// Syncs the name of each folder that it makes, or a power cut could take it with all the saves in it.
fn make_folder(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let missing = folder.ancestors().take_while(|it| !it.exists()).count();
    fs::create_dir_all(&folder)?;
    let mut parents = folder.ancestors().skip(1).take(if cfg!(unix) { missing } else { 0 });
    parents.try_for_each(|parent| fs::File::open(parent)?.sync_all())
}

#[derive(Default)]
struct Times {
    rules: Duration,
    saving: Duration,
    /// The first tick's wait, which is for the neighbours to be launched.
    start_up: Duration,
}

fn report(region: Region, ticks: u64, traffic: Traffic, times: &Times) {
    let Traffic { ghosts, leavers, messages, bytes, split_letters, repeats, .. } = traffic;
    let [ghosts, leavers, messages, bytes] =
        [ghosts, leavers, messages, bytes].map(|total| total as f64 / ticks as f64);
    let parts = [times.rules, traffic.packing, traffic.waiting - times.start_up, times.saving]
        .map(|total| 1e3 * total.as_secs_f64() / ticks as f64);
    let ([rules, packing, waiting, saving], total) = (parts, parts.iter().sum::<f64>());
    println!(
        "region {region} ran {ticks} ticks, split {split_letters} letters and dropped {repeats} repeats
  sent per tick: {bytes:.0} bytes in {messages:.1} messages, {ghosts:.0} ghosts, {leavers:.1} handed over
  time per tick: {total:.2} ms = rules {rules:.2} + packing {packing:.2} + waiting {waiting:.2} + saving {saving:.2}"
    );
}
