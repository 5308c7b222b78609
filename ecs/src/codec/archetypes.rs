//! In the program, an id's type names its archetype by path. In a file, it uses the table's name.

use crate::names::label::{hash, without_paths};

/// The name of the newtype around the first half of an `AnyId`, by which a binary `Serializer` can know one.
pub const ARCHETYPE_HASH: &str = "ArchetypeHash";

/// The path of `A`, if serde's name for a newtype is that of an `Id<A>`.
#[inline]
pub(crate) fn archetype_in_id(name: &str) -> Option<&str> {
    Some(name.strip_suffix('>')?.split_once("::Id<")?.1)
}

pub(crate) struct KnownArchetype {
    pub(crate) path: &'static str,
    pub(crate) tag: u64,
    /// The archetype's name in a file, and then its aliases.
    pub(crate) names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Archetypes(pub(crate) Vec<KnownArchetype>);

impl Archetypes {
    /// The names that a file can have for the type that serde calls `name`. The first is written.
    pub(super) fn spellings(&self, name: &str) -> Vec<String> {
        let path = archetype_in_id(name);
        match (path, self.0.iter().find(|known| Some(known.path) == path)) {
            (_, Some(known)) => known.names.iter().map(|name| format!("Id<{name}>")).collect(),
            (Some(_), None) => vec![without_paths(name).into_owned()],
            (None, None) => vec![name.to_owned()],
        }
    }

    /// Turns a file's `Id<Table>` into `Id<path>`. A table that the world lacks keeps its name.
    pub(super) fn loaded_id(&self, saved: &str) -> Option<String> {
        let table = saved.strip_prefix("Id<")?.strip_suffix('>')?;
        let known = self.0.iter().find(|known| known.names.iter().any(|name| name == table));
        Some(format!("Id<{}>", known.map_or(table, |known| known.path)))
    }

    /// Turns a saved tag, which may be the hash of an alias, into the archetype's present tag.
    pub(super) fn loaded_tag(&self, saved: u64) -> u64 {
        let is_it = |known: &&KnownArchetype| known.names.iter().any(|name| hash(name) == saved);
        self.0.iter().find(is_it).map_or(saved, |known| known.tag)
    }
}
