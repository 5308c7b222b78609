//! Ids as text: `Wolf#3v1` is the archetype, the index and the generation.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use super::id::RawId;
use super::label::{TypeLabel, hash};
use crate::{AnyId, Archetype, Id};

/// The archetypes of all worlds that this process has made, by the hash that an `AnyId` has.
static ARCHETYPES: RwLock<BTreeMap<u64, TypeLabel>> = RwLock::new(BTreeMap::new());

fn with_archetypes<T>(work: impl FnOnce(&BTreeMap<u64, TypeLabel>) -> T) -> T {
    work(&ARCHETYPES.read().unwrap_or_else(PoisonError::into_inner))
}

pub(crate) fn remember_archetype(label: TypeLabel) {
    if !with_archetypes(|all| all.contains_key(&label.tag())) {
        ARCHETYPES.write().unwrap_or_else(PoisonError::into_inner).insert(label.tag(), label);
    }
}

impl fmt::Debug for AnyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match with_archetypes(|all| all.get(&self.archetype).copied()) {
            Some(label) => write!(f, "{}#{:?}", label.saved_name(), self.raw),
            None => write!(f, "{:016x}#{:?}", self.archetype, self.raw),
        }
    }
}

/// `Wolf#3v1`, which parses back. Until some world that lists the archetype has been made, the hash
/// of its name is printed instead of the name.
impl fmt::Display for AnyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// `Wolf#3v1`, which parses back.
impl<A> fmt::Display for Id<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// Why a text is not an id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseIdError(String);

impl fmt::Display for ParseIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for ParseIdError {}

impl ParseIdError {
    pub(crate) fn not_of(text: &str, expected: &str) -> Self {
        Self(format!("`{text}` is not an id of `{expected}`"))
    }
}

pub(crate) fn split(text: &str) -> Result<(&str, RawId), ParseIdError> {
    let parts = || {
        let (name, number) = text.trim().rsplit_once('#').filter(|it| !it.0.is_empty())?;
        let (index, generation) = number.split_once('v')?;
        Some((name, RawId { index: index.parse().ok()?, generation: generation.parse().ok()? }))
    };
    parts()
        .ok_or_else(|| ParseIdError(format!("`{text}` is not an id, which looks like `Wolf#3v1`")))
}

/// Parses a hash that was printed instead of an archetype's name.
fn printed_hash(name: &str) -> Option<u64> {
    u64::from_str_radix(name, 16).ok().filter(|_| name.len() == 16)
}

/// It knows the archetypes of the worlds that have been made, so parse after making the world.
impl FromStr for AnyId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        let (name, raw) = split(text)?;
        let archetype = with_archetypes(|all| {
            if all.contains_key(&hash(name)) {
                return Ok(hash(name));
            }
            // An `Id` prints its type, which may have an `#[ecs(name)]` for files.
            match Vec::from_iter(all.values().filter(|it| it.name() == name))[..] {
                [] => printed_hash(name).ok_or_else(|| {
                    ParseIdError(format!(
                        "`{text}` is not an id: no world that has been made lists `{name}`"
                    ))
                }),
                [label] => Ok(label.tag()),
                _ => Err(ParseIdError(format!(
                    "several archetypes are called `{name}`: write the one's `#[ecs(name)]` in `{text}`"
                ))),
            }
        })?;
        Ok(Self { archetype, raw })
    }
}

impl<A: Archetype> FromStr for Id<A> {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        let (name, raw) = split(text)?;
        let id = is_called(A::LABEL, name).then_some(Self::new(raw));
        id.ok_or_else(|| ParseIdError::not_of(text, &A::LABEL.name()))
    }
}

/// Whether a printed id of the archetype can begin with this name.
pub(crate) fn is_called(archetype: TypeLabel, name: &str) -> bool {
    name == archetype.name() || printed_hash(name).unwrap_or_else(|| hash(name)) == archetype.tag()
}
