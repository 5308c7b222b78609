//! Snapshots, files, parcels and export.

mod attributes;
mod bad_files;
mod cursors;
mod departures;
mod destructors;
mod differences;
mod farm;
mod files;
#[cfg(target_os = "linux")]
#[path = "../support/folder_sync.rs"]
mod folder_sync;
mod forge;
mod impossible_values;
mod last_values;
mod modelling;
mod numpy;
mod observers;
#[path = "../support/panic_of.rs"]
mod panic_of;
mod parcels;
mod replacing;
mod rollback;
mod round_trip;
mod schemas;
mod std_types;
mod values;
mod versions;

use std::path::{Path, PathBuf};

use ecs::persist::{CanSave, Error, ErrorKind};
use ecs::prelude::*;

fn saved(world: &impl CanSave) -> Vec<u8> {
    let mut file = Vec::new();
    world.save(&mut file).unwrap();
    file
}

/// An empty folder for one test.
fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}

#[track_caller]
fn refused<T>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it should have been refused");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
