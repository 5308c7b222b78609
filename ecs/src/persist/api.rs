//! The methods that this module gives to worlds.

use std::io::{Read, Write};
use std::path::Path;

#[cfg(feature = "npz")]
use super::catalog::Catalog;
use super::parcel::pack;
use super::save::{checksum, write_world};
use super::write::Purpose;
use super::{CanSave, CanTransfer, Error, IdMap, Migration, Parcel, atomic};
use crate::World;
use crate::world::EntityIn;

/// Saving, loading and moving entities, for every world whose values allow it. See
/// [the module](super) for an example.
pub trait Persist: World {
    /// Writes the world's whole state. The writer needs no buffer of its own.
    ///
    /// It reads each value back, and drops that copy, to refuse one that would not load as it is.
    ///
    /// # Errors
    /// If the writer fails, or the world is [`Unsupported`](super::ErrorKind::Unsupported).
    fn save(&self, mut writer: impl Write) -> Result<(), Error>
    where
        Self: CanSave,
    {
        write_world(self, Purpose::File, &mut writer)
    }

    /// Saves to a path, so that whatever happens it holds either the old file or the new one.
    ///
    /// It writes a hidden `.NAME.XXXXXX` in the same folder, syncs it, renames it and syncs the folder.
    /// Only a killed process or a failed rename leaves that file behind. A symbolic link is followed, even
    /// to a file that is not there yet. The file keeps its permissions, and its owner and group as far
    /// as the process may give them.
    ///
    /// # Errors
    /// As for [`save`](Self::save); an earlier file at the path is then untouched. Or if the folder
    /// cannot be synced: the new file is then in place, but a power cut could bring the old one back.
    fn save_file(&self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        Self: CanSave,
    {
        atomic::replace(path.as_ref(), |file| self.save(file))
            .map_err(|error| error.at(path.as_ref()))
    }

    /// Replaces the world's state with a saved one, from which the run continues as the saved
    /// world's would have. It reads no further than the end of that save.
    ///
    /// Transient resources, and those that the save lacks, keep their values.
    ///
    /// # Errors
    /// If the reader fails, or the data is foreign, newer, damaged or for another schema. The world
    /// is then untouched.
    fn load(&mut self, reader: impl Read) -> Result<(), Error>
    where
        Self: CanSave,
    {
        Migration::new().load(self, reader)
    }

    /// Loads from a path.
    ///
    /// # Errors
    /// As for [`load`](Self::load), and if the file goes on after the save.
    fn load_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        Self: CanSave,
    {
        Migration::new().load_file(self, path)
    }

    /// A hash of the world's state, for peers to compare. It is the same on every platform, and
    /// after a save and a load, for one schema and one release.
    ///
    /// It leaves out what is transient, how far systems have read, and events that are no longer
    /// recent. It guards against mistakes, not against cheats.
    ///
    /// # Errors
    /// If the world is [`Unsupported`](super::ErrorKind::Unsupported).
    fn checksum(&self) -> Result<u64, Error>
    where
        Self: CanSave,
    {
        checksum(self)
    }

    /// Copies entities, given by `Id` or `AnyId`, with their subscriptions, their timers, their cells in
    /// lattices and all that cascades from them. Dead ids are passed over. A link to an entity outside the parcel is cleared, and
    /// a pair of a relation is copied if both its entities are.
    ///
    /// # Errors
    /// If the world is [`Unsupported`](super::ErrorKind::Unsupported).
    fn pack(&self, ids: impl IntoIterator<Item: EntityIn<Self>>) -> Result<Parcel, Error>
    where
        Self: CanTransfer,
    {
        let state = Self::state(self);
        pack(state, &ids.into_iter().filter_map(|id| id.find(state)).collect::<Vec<_>>())
    }

    /// Like [`pack`](Self::pack), and then removes them. They have not died, so the world sends
    /// [`Departed`](crate::Departed) for them, and no `Despawned`. A stable value is dropped where it is.
    ///
    /// # Errors
    /// As for `pack`. Nothing is despawned then.
    ///
    /// # Example
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Archetype)]
    /// struct Hero { level: u8 }
    /// #[derive(Archetype)]
    /// struct Item { #[ecs(link(cascade))] owner: Option<Id<Hero>> }
    /// world! { struct Zone { archetypes: [Hero, Item] } }
    ///
    /// let (mut town, mut cave) = (Zone::new(), Zone::new());
    /// let hero = town.spawn(Hero { level: 3 });
    /// let sword = town.spawn(Item { owner: Some(hero) });
    ///
    /// let parcel = town.take([hero])?;
    /// let ids = cave.adopt(&parcel)?;
    /// assert!(!town.contains(sword));
    /// assert_eq!(cave.get(ids.get(sword).unwrap()).unwrap().owner, ids.get(hero));
    /// # Ok::<(), ecs::persist::Error>(())
    /// ```
    fn take(&mut self, ids: impl IntoIterator<Item: EntityIn<Self>>) -> Result<Parcel, Error>
    where
        Self: CanTransfer,
    {
        let state = Self::state_mut(self);
        let roots: Vec<_> = ids.into_iter().filter_map(|id| id.find(state)).collect();
        let parcel = pack(state, &roots)?;
        state.depart(&roots);
        Ok(parcel)
    }

    /// Spawns a parcel's entities with new ids, and rewrites their links and every id in their values to
    /// those. One from outside the parcel becomes a dead id.
    ///
    /// The parcel can come from another type of world, under the same rules as a file.
    ///
    /// # Errors
    /// If the parcel is foreign, newer, damaged or for another schema, or if a lattice has no room in an
    /// entity's cell. The world is then untouched.
    fn adopt(&mut self, parcel: &Parcel) -> Result<IdMap, Error>
    where
        Self: CanTransfer,
    {
        Migration::new().adopt(self, parcel)
    }

    /// Writes the live entities as an `.npz` for `numpy.load`, and returns the names of the columns
    /// that it left out: those that are transient, and enums, options, strings and all else that is not
    /// plain numbers. The feature `record` writes those too, as Parquet.
    ///
    /// | array | holds |
    /// |---|---|
    /// | `Creature@id` | each entity's [`to_bits`](crate::Id::to_bits), as `uint64` |
    /// | `Creature.energy` | a column, in the same order |
    /// | `Creature(Asleep)` | a `bool` for each entity: whether it is a member |
    /// | `Creature(Asleep).wake_at` | a payload column, for the members only |
    ///
    /// A value of several numbers of one type, such as an array or a vector, is a row of a
    /// two-dimensional array. A link is its target's id, or zero. A link to a family has the member's
    /// position before that.
    ///
    /// # Errors
    /// If the writer fails, or two parts of the world share a name.
    #[cfg(feature = "npz")]
    fn export_npz(&self, mut writer: impl Write) -> Result<Vec<String>, Error>
    where
        Self: CanTransfer,
    {
        super::npz::export(self, Catalog::of::<Self::Columns>()?, &mut writer)
    }
}

impl<W: World> Persist for W {}
