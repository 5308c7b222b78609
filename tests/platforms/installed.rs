//! The same game with the features that need files. `.ci/outside --all` runs it outside the checkout.

mod game;

use ecs::inspect::Inspect;
use ecs::persist::Persist;
use ecs::prelude::*;
use ecs::record::Recorder;
use game::{Bee, Hive};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hive = game::new()?;
    let recorder = Recorder::<Hive>::create("run")?.count::<query!(Bee)>("bees");
    let mut tick = workload![game::tick(), recorder.clone()];
    for _ in 0..10 {
        tick.try_run(&mut hive)?;
    }
    recorder.flush()?;
    assert_eq!(std::fs::read_dir("run/totals")?.count(), 1);
    hive.export_npz(std::fs::File::create("run/hive.npz")?)?;

    let mut loaded = game::new()?;
    hive.save_file("run/hive.save")?;
    loaded.load_file("run/hive.save")?;
    assert!(hive.differences(&loaded, 1)?.is_empty());
    println!("checksum {:016x}", loaded.checksum()?);
    Ok(())
}
