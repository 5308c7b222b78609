//! Ids name their archetype by its path in the program. A file names it as it names the table.

use crate::names::label::{hash, without_paths};

/// The newtype around the first half of an `AnyId`.
pub(crate) const ARCHETYPE_HASH: &str = "ArchetypeHash";

pub(crate) struct KnownArchetype {
    pub(crate) path: &'static str,
    pub(crate) tag: u64,
    /// What a file calls it, and then its aliases.
    pub(crate) names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Archetypes(pub(crate) Vec<KnownArchetype>);

impl Archetypes {
    /// What a file can call the type that serde calls `name`. The first is what is written.
    pub(super) fn spellings(&self, name: &str) -> Vec<String> {
        let path = name.strip_suffix('>').and_then(|name| Some(name.split_once("::Id<")?.1));
        match (path, self.0.iter().find(|known| Some(known.path) == path)) {
            (_, Some(known)) => known.names.iter().map(|name| format!("Id<{name}>")).collect(),
            (Some(_), None) => vec![without_paths(name)],
            (None, None) => vec![name.to_owned()],
        }
    }

    /// The `Id<..>` that a file calls `saved`, with its archetype's path if this world has that.
    pub(super) fn loaded_id(&self, saved: &str) -> Option<String> {
        let table = saved.strip_prefix("Id<")?.strip_suffix('>')?;
        let known = self.0.iter().find(|known| known.names.iter().any(|name| name == table));
        Some(format!("Id<{}>", known.map_or(table, |known| known.path)))
    }

    /// The tag of the archetype that a file knows by an alias.
    pub(super) fn loaded_tag(&self, saved: u64) -> u64 {
        let is_it = |known: &&KnownArchetype| known.names.iter().any(|name| hash(name) == saved);
        self.0.iter().find(is_it).map_or(saved, |known| known.tag)
    }
}
