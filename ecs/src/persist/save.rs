//! Whole worlds: files and checksums.

use std::io::{self, Read, Write};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use super::catalog::Catalog;
use super::formats::Formats;
use super::frames::{Content, FrameReader};
use super::selection::Selection;
use super::write::{Purpose, write};
use super::{CanTransfer, Error, Migration};
use crate::world::{Inventory, Parts};

/// The bound for "each of this world's fields, resources and events has serde's `Serialize` and
/// `Deserialize`, or is marked `#[ecs(transient)]`".
pub trait CanSave: CanTransfer {
    #[doc(hidden)]
    type Parts: Parts<Formats<Self>> + 'static;
}

impl<W: CanTransfer + Inventory<Values: Parts<Formats<W>> + 'static>> CanSave for W {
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

pub(super) fn checksum<W: CanSave>(world: &W) -> Result<u64, Error> {
    let mut hasher = Hasher(Xxh3Default::new());
    write_world(world, Purpose::Hash, &mut hasher)?;
    Ok(hasher.0.digest())
}

pub(super) fn write_world<W: CanSave>(
    world: &W,
    purpose: Purpose,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let state = W::state(world);
    write(state, Catalog::of::<W::Parts>()?, &Selection::everything(&state.tables), purpose, out)
}

impl Migration {
    /// Like [`load`](super::Persist::load), with these rules.
    ///
    /// # Errors
    /// As for that.
    pub fn load<W: CanSave>(&self, world: &mut W, mut reader: impl Read) -> Result<(), Error> {
        load(world, self, &mut reader, false)
    }

    /// Like [`load_file`](super::Persist::load_file), with these rules.
    ///
    /// # Errors
    /// As for that.
    pub fn load_file<W: CanSave>(
        &self,
        world: &mut W,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let file = std::fs::File::open(&path).map_err(Error::from);
        let loaded = file.and_then(|mut file| load(world, self, &mut file, true));
        loaded.map_err(|error| error.at(path.as_ref()))
    }
}

fn load<W: CanSave>(
    world: &mut W,
    migration: &Migration,
    input: &mut dyn Read,
    must_end: bool,
) -> Result<(), Error> {
    let state = W::state_mut(world);
    let (catalog, mut frames) =
        (Catalog::of::<W::Parts>()?, FrameReader::new(input, Content::World)?);
    let staged = super::read::read(state, catalog, migration, Content::World, &mut frames)?;
    if must_end {
        frames.expect_end()?;
    }
    staged.replace(state, catalog);
    Ok(())
}
