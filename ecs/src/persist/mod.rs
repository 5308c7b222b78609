//! Files, checksums, and parcels of entities.
//!
//! Nothing is derived on the archetypes: it is enough that their fields have serde's traits.
//!
//! ```
//! use ecs::prelude::*;
//!
//! #[derive(Archetype)]
//! struct Hero {
//!     name: String,
//!     #[ecs(transient)]
//!     path_cache: Vec<u32>,
//! }
//! world! { struct Game { archetypes: [Hero] } }
//!
//! let mut game = Game::new();
//! let hero = game.spawn(Hero { name: "Ash".into(), path_cache: vec![1, 2] });
//! let mut file = Vec::new();
//! game.save(&mut file)?;
//!
//! let mut later = Game::new();
//! later.load(&file[..])?;
//! assert_eq!(later.get(hero).unwrap().name, "Ash");
//! assert_eq!(later.checksum()?, game.checksum()?);
//! # Ok::<(), ecs::persist::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | save, load and compare whole worlds, or move entities to another | [`Persist`] |
//! | open what an older schema saved | [`Migration`] |
//! | ask for these in generic code | [`CanSave`], [`CanTransfer`] |
//! | save a resource that lists entities | [`ParcelRoster`], [`can_exist`], [`claim_capacity`] |

mod api;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod atomic;
/// This target has no files, and `atomic-write-file` does not build for it.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod atomic {
    use std::{fs::File, io, path::Path};

    use super::Error;

    pub(super) fn replace(
        _: &Path,
        _: impl FnOnce(&mut File) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Err(io::Error::from(io::ErrorKind::Unsupported).into())
    }
}
mod bookkeeping;
mod catalog;
#[cfg(feature = "inspect")]
mod compare;
mod cursors;
mod error;
mod family_ids;
mod formats;
mod frames;
mod last_values;
mod links;
mod loading;
mod migration;
#[cfg(feature = "npz")]
mod npz;
mod parcel;
mod read;
mod redaction;
mod relations;
mod rewrite;
mod rosters;
mod save;
mod section;
mod selection;
mod slots;
mod staged;
mod staged_table;
mod version_1;
mod wire;
mod write;

pub use crate::codec::{ARCHETYPE_HASH, shape::for_each_sample};
pub use api::Persist;
#[cfg(feature = "inspect")]
pub use compare::{Difference, compare_with_save, compare_worlds};
pub use error::{Error, ErrorKind};
pub use loading::{can_exist, claim_capacity};
pub use migration::Migration;
pub use parcel::{CanTransfer, IdMap, Parcel};
pub use rosters::ParcelRoster;
pub use save::CanSave;
#[cfg(feature = "replicate")]
pub(crate) use wire::SavedKind;
pub(crate) use wire::Serde;
#[doc(hidden)]
pub use {family_ids::read_family, serde};
