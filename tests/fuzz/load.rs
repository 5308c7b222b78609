//! Any bytes, as a file or a parcel, are refused and change nothing, or give a world that works.

#![no_main]

#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../saving/farm.rs"]
mod farm;
#[path = "../saving/forge.rs"]
mod forge;
mod realm;
mod seeds;

use ecs::persist::{CanSave, Parcel};
use ecs::prelude::*;

use crate::farm::{Barn, Farm, Herd};
use crate::forge::Forgery;
use crate::realm::{Being, Realm};

fn saved(world: &impl CanSave) -> Vec<u8> {
    let mut file = Vec::new();
    world.save(&mut file).unwrap();
    file
}

/// Returns whether the world took the bytes.
fn offer<W: CanSave + World>(bytes: &[u8], mut world: W, run: fn(&mut W)) -> bool {
    let before = world.checksum().unwrap();
    if world.load(bytes).is_err() && world.adopt(&Parcel::from_bytes(bytes.to_vec())).is_err() {
        assert_eq!(world.checksum().unwrap(), before, "a refusal changed the world");
        return false;
    }
    run(&mut world);
    world.regroup();
    let again = saved(&world);
    world.clear();
    world.load(&again[..]).unwrap();
    true
}

fn run_farm(farm: &mut Farm) {
    // A layout can rightly ask for millions of cells, which would only slow the search.
    if farm.resource::<Herd>().layout().cell_counts().iter().product::<u32>() < 10_000 {
        farm::run(farm, &mut farm::tick(), 2);
    }
}

fn run_realm(realm: &mut Realm) {
    let mut tick = realm::tick();
    (0..2).for_each(|_| tick.run(realm));
}

fn is_taken(bytes: &[u8]) -> bool {
    // With its checksums put right, a mutation gets past the first check.
    let bytes = Forgery::of(bytes).sealed();
    offer(&bytes, Farm::with_cows(1), run_farm) || offer(&bytes, Realm::peopled(), run_realm)
}

fn write_seeds() {
    let (mut farm, mut realm) = (Farm::with_cows(4), Realm::peopled());
    let barns = farm.pack(farm.query::<query!(Barn { @id })>().iter()).unwrap();
    let beings = realm.pack(realm.query::<query!(Being { @id })>().iter()).unwrap();
    run_farm(&mut farm);
    farm.meddle();
    run_realm(&mut realm);
    for (name, bytes) in [
        ("farm.world", &saved(&farm)[..]),
        ("farm.parcel", barns.as_bytes()),
        ("realm.world", &saved(&realm)),
        ("realm.parcel", beings.as_bytes()),
        ("version_1.world", include_bytes!("../saving/version_1_modelling.world")),
        ("version_1.parcel", include_bytes!("../saving/version_1_modelling.parcel")),
    ] {
        assert!(is_taken(bytes), "the seed {name} is refused");
        seeds::write(name, bytes);
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    is_taken(bytes);
});
