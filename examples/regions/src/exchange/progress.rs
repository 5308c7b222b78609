//! The part of an exchange that is saved.

use std::collections::BTreeMap;
use std::io;

use ecs::persist::{Parcel, Persist};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::frame::Postmark;
use super::{Error, Fault, Options, Region, Regional};

/// How far a region has come. It is a resource, so that one atomic save holds it and the entities.
/// Give a new world the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The region and the settings, in words.
    run: String,
    pub(super) tick: u64,
    histories: BTreeMap<Region, Histories>,
}

/// Running hashes of the letters to and from one neighbour, which has the same two.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Histories {
    sent: u64,
    received: u64,
}

impl Progress {
    /// The number of swaps so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Loads the region's save if there is one, and returns the tick.
    pub(super) fn resume(world: &mut impl Regional, options: &Options) -> Result<u64, Error> {
        let Options { name, map, home, rules, save_path, .. } = options;
        let settings = format!("`{name}` ({map}; {rules})");
        let (run, start) = (format!("region {home} of {settings}"), xxh3_64(settings.as_bytes()));
        let histories = Histories { sent: start, received: start };
        let histories = map.neighbours(*home).map(|region| (region, histories)).collect();

        match world.load_file(save_path) {
            Err(error) if error.io_error().is_some_and(is_not_found) => {
                *world.resource_mut() = Self { run: run.clone(), tick: 0, histories };
                // At once, so that a path that cannot be written fails before anything is sent.
                world.save_file(save_path)?;
            }
            loaded => loaded?,
        }
        let saved = world.resource::<Self>();
        if saved.run != run {
            let (path, saved) = (save_path.clone(), saved.run.clone());
            return Err(Error::ForeignSave { path, saved, wanted: run });
        }
        Ok(saved.tick)
    }

    /// Returns the history that comes before this parcel.
    pub(super) fn record_sent(&mut self, to: Region, parcel: &Parcel) -> u64 {
        extend(&mut self.with(to).sent, parcel)
    }

    pub(super) fn record_received(
        &mut self,
        from: Region,
        postmark: Postmark,
        parcel: &Parcel,
    ) -> Result<(), Fault> {
        match postmark.tick {
            _ if extend(&mut self.with(from).received, parcel) == postmark.history => Ok(()),
            0 => Err(Fault::Settings(from)),
            _ => Err(Fault::Diverged(from)),
        }
    }

    fn with(&mut self, neighbour: Region) -> &mut Histories {
        self.histories.get_mut(&neighbour).expect("the save is of this region and map")
    }
}

fn extend(history: &mut u64, parcel: &Parcel) -> u64 {
    std::mem::replace(history, xxh3_64_with_seed(parcel.as_bytes(), *history))
}

fn is_not_found(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}
