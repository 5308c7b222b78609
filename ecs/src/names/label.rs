//! Names and keys for types and fields, usable in constants.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::ops::Deref;

/// The number that stands for a field's name in a bound such as [`HasField`](crate::HasField).
#[must_use]
pub const fn field_key(name: &str) -> u64 {
    hash(name)
}

/// FNV-1a. `ecs-derive` computes the same value, and `AnyId::to_bits` exposes it.
pub(crate) const fn hash(text: &str) -> u64 {
    let mut hash = EMPTY_HASH;
    let mut i = 0;
    while i < text.len() {
        hash = hash_byte(hash, text.as_bytes()[i]);
        i += 1;
    }
    hash
}

/// The `hash` of some lines, with a line break between each two.
pub(crate) fn hash_lines(lines: impl Iterator<Item = impl AsRef<str>>) -> u64 {
    let add = |before: Option<u64>, line: &str| {
        line.bytes().fold(before.map_or(EMPTY_HASH, |it| hash_byte(it, b'\n')), hash_byte)
    };
    lines.fold(None, |before, line| Some(add(before, line.as_ref()))).unwrap_or(EMPTY_HASH)
}

const EMPTY_HASH: u64 = 0xcbf2_9ce4_8422_2325;

const fn hash_byte(hash: u64, byte: u8) -> u64 {
    (hash ^ byte as u64).wrapping_mul(0x0100_0000_01b3)
}

/// The hash of a type's name [`without_paths`], with no allocation.
#[inline]
fn hash_without_paths(name: &str) -> u64 {
    let (mut hash, mut before_path) = (EMPTY_HASH, EMPTY_HASH);
    for byte in name.bytes() {
        hash = if byte == b':' { before_path } else { hash_byte(hash, byte) };
        if byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_{}:".contains(&byte) {
            before_path = hash;
        }
    }
    hash
}

/// The keys of a record's fields, or of the fields of each member of a family.
#[doc(hidden)]
pub enum Keys {
    None,
    One(u64),
    Member(&'static str, &'static Self),
    Both(&'static Self, &'static Self),
}

impl Keys {
    pub(crate) const fn contains(&self, key: u64) -> bool {
        match *self {
            Self::None => false,
            Self::One(own) => own == key,
            Self::Member(_, fields) => fields.contains(key),
            Self::Both(left, right) => left.contains(key) || right.contains(key),
        }
    }

    pub(crate) const fn member_without(&self, key: u64) -> Option<&'static str> {
        match *self {
            Self::Member(name, fields) if !fields.contains(key) => Some(name),
            Self::Both(left, right) => match left.member_without(key) {
                None => right.member_without(key),
                found => found,
            },
            _ => None,
        }
    }
}

/// Identifies a type at run time and, where it can, during constant evaluation.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct TypeLabel(pub &'static TypeFacts);

/// What a label points to. Accesses are copied often, and hold two labels each.
#[doc(hidden)]
pub struct TypeFacts {
    pub(crate) id: TypeId,
    /// `TypeId`s cannot be compared in constants. Resources and generic records have no key.
    pub(crate) key: Option<u64>,
    /// The declared name without arguments, for compile errors. Empty if no macro saw the type.
    pub(crate) ident: &'static str,
    /// The type's name outside the program, and that name's hash. Only a type with a key has one.
    saved: Option<(&'static str, u64)>,
    pub(crate) full_name: fn() -> &'static str,
    short_name: fn() -> String,
}

impl TypeLabel {
    pub(crate) const fn of<T: 'static>() -> Self {
        Self(const { &TypeFacts::named::<T>(short_name::<T>) })
    }
}

impl Deref for TypeLabel {
    type Target = TypeFacts;

    #[inline]
    fn deref(&self) -> &TypeFacts {
        self.0
    }
}

impl TypeFacts {
    pub(crate) const fn named<T: 'static>(short_name: fn() -> String) -> Self {
        let (id, full_name) = (TypeId::of::<T>(), type_name::<T>);
        Self { id, key: None, ident: "", saved: None, full_name, short_name }
    }

    /// `path` must be unique to the type, so a generic type has none.
    #[must_use]
    pub const fn declared<T: 'static>(ident: &'static str, path: Option<&str>) -> Self {
        let plain = Self { ident, ..Self::named::<T>(short_name::<T>) };
        let Some(path) = path else { return plain };
        Self { key: Some(hash(path)), ..plain }.saved_as(Some(ident))
    }

    /// Replaces the saved name, if `name` is given.
    #[must_use]
    pub const fn saved_as(self, name: Option<&'static str>) -> Self {
        let Some(name) = name else { return self };
        Self { saved: Some((name, hash(name))), ..self }
    }

    /// The type's name in a file. No macro sees the arguments of a generic type, so such a type
    /// gets the compiler's name.
    pub(crate) fn saved_name(&self) -> String {
        self.saved.map_or_else(|| self.name(), |(name, _)| name.to_owned())
    }

    /// What an `AnyId` stores to tell archetypes apart: the hash of the saved name.
    #[inline]
    pub(crate) fn tag(&self) -> u64 {
        self.saved.map_or_else(|| hash_without_paths((self.full_name)()), |(_, tag)| tag)
    }

    /// The type's name for messages.
    pub(crate) fn name(&self) -> String {
        (self.short_name)()
    }
}

impl PartialEq for TypeLabel {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

pub(crate) fn short_name<T: ?Sized>() -> String {
    without_paths(type_name::<T>()).into_owned()
}

/// Turns `game::forage<game::Wolf>` into `forage<Wolf>`.
pub(crate) fn without_paths(name: &str) -> Cow<'_, str> {
    let is_in_path = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b':');
    // Without an early exit the loop is vectorised.
    if name.bytes().fold(true, |all, byte| all & is_in_path(byte)) {
        return name[name.bytes().rposition(|it| it == b':').map_or(0, |colon| colon + 1)..].into();
    }
    let mut short = String::new();
    for (i, segment) in name.split("::").enumerate() {
        // A closure has no name but the name of the function around it.
        if i > 0 && segment.starts_with("{{") {
            short.push_str("::");
        } else if short.starts_with('<') && short.ends_with('>') {
            short.clear();
        } else {
            let is_in_path = |c: char| c.is_alphanumeric() || "_{}:".contains(c);
            short.truncate(short.trim_end_matches(is_in_path).len());
        }
        short.push_str(segment);
    }
    short.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_dropped() {
        assert_eq!(without_paths("a::forage<a::b::Wolf, [f32; 2]>"), "forage<Wolf, [f32; 2]>");
        assert_eq!(without_paths("a::main::{{closure}}"), "main::{{closure}}");
        assert_eq!(without_paths("a::main::{{closure}}::Ant"), "Ant");
        assert_eq!(without_paths("<a::Sim as ecs::World>::compact<a::Ant>"), "compact<Ant>");
    }

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(hash("foobar"), 0x8594_4171_f739_67e8);
        assert_eq!(hash_lines(["", "foo", "bar"].iter()), hash("\nfoo\nbar"));
        for name in ["a::Ant<a::b::Wolf, [f32; 2]>", "a::main::{{closure}}::Ant<é::Été>"] {
            assert_eq!(hash_without_paths(name), hash(&without_paths(name)));
        }
    }
}
