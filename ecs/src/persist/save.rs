//! Whole worlds: files and checksums.

use std::io::{self, Read, Write};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use super::catalog::{Catalog, Saved};
use super::frames::{Content, FrameReader};
use super::selection::Selection;
use super::write::{Purpose, write};
use super::{Error, Migration, Transfer, atomic};
use crate::world::Inventory;

/// Saving and loading. A world can do this if each of its fields, resources and events has serde's
/// `Serialize` and `Deserialize`, or is marked `#[ecs(transient)]`.
///
/// See [the module](super) for an example.
pub trait Save: Transfer {
    #[doc(hidden)]
    type Parts: Saved<Self>;

    /// Writes the world's whole state. The writer needs no buffer of its own.
    ///
    /// # Errors
    /// If the writer fails, or the world is [`Unsupported`](super::ErrorKind::Unsupported).
    fn save(&self, mut writer: impl Write) -> Result<(), Error> {
        write_world(self, Purpose::File, &mut writer)
    }

    /// Saves to a path, so that whatever happens it holds either the old file or the new one.
    ///
    /// It writes a hidden `.slotwise-*.tmp` in the same folder, syncs it and renames it. Only a
    /// process that is killed leaves that behind.
    ///
    /// # Errors
    /// As for [`save`](Self::save). An earlier file at the path is then untouched.
    fn save_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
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
    fn load(&mut self, reader: impl Read) -> Result<(), Error> {
        Migration::new().load(self, reader)
    }

    /// Loads from a path.
    ///
    /// # Errors
    /// As for [`load`](Self::load), and if the file goes on after the save.
    fn load_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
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
    fn checksum(&self) -> Result<u64, Error> {
        let mut hasher = Hasher(Xxh3Default::new());
        write_world(self, Purpose::Checksum, &mut hasher)?;
        Ok(hasher.0.digest())
    }
}

impl<W: Transfer + Inventory<Values: Saved<W>>> Save for W {
    type Parts = (W::Columns, W::Values);
}

struct Hasher(Xxh3Default);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_world<W: Save>(world: &W, purpose: Purpose, out: &mut dyn Write) -> Result<(), Error> {
    let state = W::state(world);
    write(state, &Catalog::of::<W::Parts>(state)?, &Selection::everything(state), purpose, out)
}

pub(super) fn load<W: Save>(
    world: &mut W,
    migration: &Migration,
    input: &mut dyn Read,
    must_end: bool,
) -> Result<(), Error> {
    let state = W::state_mut(world);
    let (catalog, mut frames) =
        (Catalog::of::<W::Parts>(state)?, FrameReader::new(input, Content::World)?);
    let staged = super::read::read(state, &catalog, migration, Content::World, &mut frames)?;
    if must_end {
        frames.expect_end()?;
    }
    staged.replace(state, &catalog);
    Ok(())
}
