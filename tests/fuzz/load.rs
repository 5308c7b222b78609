//! `cargo +nightly fuzz run load`: any bytes are refused, or give a world that works.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../saving/farm.rs"]
mod farm;
#[path = "../saving/forge.rs"]
mod forge;

use std::fs;

use ecs::persist::Parcel;
use ecs::prelude::*;

use crate::farm::{Barn, Cow, Farm, Herd, run, tick};
use crate::forge::Forgery;

/// Starts the corpus with a world and a parcel.
fn write_seeds() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/load");
    let mut farm = Farm::with_cows(4);
    let mut tick = tick();
    run(&mut farm, &mut tick, 3);
    farm.meddle();
    let parcel = farm.pack(farm.query::<query!(Barn { @id })>().iter()).unwrap();
    fs::create_dir_all(folder).unwrap();
    farm.save_file(format!("{folder}/world")).unwrap();
    fs::write(format!("{folder}/parcel"), parcel.as_bytes()).unwrap();
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    // With its checksums put right, a mutation gets past the first check.
    let (file, mut farm) = (Forgery::of(bytes).sealed(), Farm::with_cows(1));
    if farm.load(&file[..]).is_err() && farm.adopt(&Parcel::from_bytes(file)).is_err() {
        return assert_eq!(farm.count::<Cow>(), 1);
    }
    // A layout can rightly ask for millions of cells, which would only slow the search.
    if farm.resource::<Herd>().layout().cell_counts().iter().product::<u32>() < 10_000 {
        run(&mut farm, &mut tick(), 2);
    }
    farm.regroup();
    let mut again = Vec::new();
    farm.save(&mut again).unwrap();
    farm.clear();
    farm.load(&again[..]).unwrap();
});
