//! What the encoder and the decoder know about a type.

use crate::codec::shape::{Holder, Shape};
use crate::codec::{
    ARCHETYPE_HASH, Fault, FaultKind, MAX_DEPTH, NO_ARCHETYPE, Names, archetype_in_id,
};
use crate::replicate::wire::MAX_ENTITY;

/// The path and the tag of each of a world's archetypes.
pub type Archetypes = [(&'static str, u64)];

/// serde's types. In a described value, each item begins with its type.
#[derive(Clone, Copy, Debug)]
pub(super) enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
    Option,
    Unit,
    Sequence,
    Map,
    Tuple,
    Struct,
    Enum,
    Id,
}

#[derive(Clone, Default)]
pub struct Format {
    /// The type's shape as text, which must be the same on both sides.
    pub shape: String,
    /// The path to each id in the type, and the tag of the id's archetype if that is fixed.
    pub ids: Vec<(String, Option<u64>)>,
    /// Why no value of the type can be sent.
    pub refusal: Option<&'static str>,
    /// Whether each value spells out its types and names, because the shape is incomplete.
    pub(super) is_described: bool,
    holders: Vec<(Holder, Names)>,
    archetypes: Vec<(&'static str, u64)>,
}

impl Format {
    pub fn plain(shape: impl Into<String>) -> Self {
        Self { shape: shape.into(), ..Self::default() }
    }

    pub(super) fn new(traced: Result<Shape, &'static str>, archetypes: &Archetypes) -> Self {
        let Shape { lines, newtypes, holders, is_partial } = match traced {
            Ok(shape) => shape,
            Err(why) => return Self { refusal: Some(why), ..Self::plain("refused") },
        };
        let holders = Vec::from_iter(holders);
        let has_namesakes = holders.array_windows().any(|[a, b]| a.0 == b.0);
        let is_described = is_partial || has_namesakes;
        let lines = lines.into_iter().chain(is_described.then(|| "described".to_owned()));
        let shape = Vec::from_iter(lines).join("\n");
        let archetypes = archetypes.to_vec();
        let mut format = Self { is_described, holders, archetypes, ..Self::plain(shape) };
        for (path, name) in newtypes {
            let tag = format.archetype_of_id(name);
            format.ids.extend((tag.is_some() || name == ARCHETYPE_HASH).then_some((path, tag)));
        }
        format
    }

    pub fn may_hold_ids(&self) -> bool {
        self.is_described || !self.ids.is_empty()
    }

    /// The tag of `A`, if the newtype of this name is an `Id<A>`.
    #[inline]
    pub(super) fn archetype_of_id(&self, newtype: &str) -> Option<u64> {
        let path = archetype_in_id(newtype)?;
        Some(self.archetypes.iter().find(|it| it.0 == path).map_or(NO_ARCHETYPE, |it| it.1))
    }

    /// The fields or variants that the type's `Deserialize` knows. A packet names them by position.
    pub(super) fn names(&self, holder: Holder) -> Result<Names, Fault> {
        let (Holder::Struct(name) | Holder::Enum(name) | Holder::Variant(_, name)) = holder;
        self.holders.iter().find(|it| it.0 == holder).map(|it| it.1).ok_or_else(|| unread(name))
    }
}

pub(super) fn unread(name: &str) -> Fault {
    Fault::unsupported(format_args!("it writes `{name}`, which its `Deserialize` does not read"))
}

pub(super) fn too_deep() -> Fault {
    Fault::unsupported(format_args!("it nests more than {MAX_DEPTH} deep"))
}

pub fn too_large() -> Fault {
    let most = MAX_ENTITY >> 10;
    Fault::new(
        FaultKind::TooLarge,
        format_args!("an entity or a resource replicates at most {most} KiB"),
    )
}
