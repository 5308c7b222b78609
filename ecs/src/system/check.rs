//! Finding aliased parameters: during constant evaluation where the types allow, else at run time.
//!
//! The macros panic with the message themselves, so that the error points at the user's token.

use std::marker::PhantomData;

use crate::names::access::{Access, Accesses, Evidence, Part, Side, first_alias};

/// A parameter's name and accesses.
#[doc(hidden)]
pub type Named = (&'static str, &'static Accesses);

/// How a system's body is called.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Manner {
    Once,
    InTiles,
    InTurns,
}

pub struct Message {
    bytes: [u8; 1024],
    len: usize,
}

impl Message {
    pub(crate) const fn new(parts: &[&str]) -> Self {
        let mut message = Self { bytes: [0; 1024], len: 0 };
        message.push(parts);
        message
    }

    /// A part that does not fit is left out whole, so the text stays UTF-8.
    const fn push(&mut self, mut parts: &[&str]) {
        while let [part, rest @ ..] = parts {
            let (_, free) = self.bytes.split_at_mut(self.len);
            if let Some((room, _)) = free.split_at_mut_checked(part.len()) {
                room.copy_from_slice(part.as_bytes());
                self.len += part.len();
            }
            parts = rest;
        }
    }

    #[must_use]
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

const fn advice(part: Part, manner: Manner) -> &'static str {
    match part {
        Part::Values | Part::Members if matches!(manner, Manner::InTurns) => {
            "Reach the other entities through `Others<query!(..)>`, and keep what is written in one \
             of those."
        }
        Part::Values if matches!(manner, Manner::InTiles) => {
            "Other entities are writing theirs at the same time. Write the result to a second column \
             and copy it back in the next system, or read the old values from a grid that carries them."
        }
        Part::Values => {
            "Filters do not keep two queries apart. Keep the column in one query and reach its \
             other rows with `get`, `get_mut` or `get_disjoint_mut`; a second query can supply \
             their `@slot`s. For turns in which each row reads the others, write a \
             `#[system(turns)]`, of the feature `sim`."
        }
        Part::Members => {
            "An `entry` borrows the whole subscription. Use the entry to read it too (it has \
             `is_subscribed`, `get` and `get_mut`), or split the system in two."
        }
        Part::Births => "Use one `Spawner`; its subscriptions can be a tuple of `Option`s.",
        Part::Deaths => "Use one `Despawner`.",
        Part::Pairs => "Keep the `PairsMut` alone, and read through it.",
        _ => "Keep the one that writes, and read through it.",
    }
}

const fn describe((system, manner): (&str, Manner), access: &Access, location: &[&str]) -> Message {
    let mut message = Message::new(&["system `", system, "` "]);
    message.push(&[verb(access.part), access.owner.0.ident]);
    if let Some(subscription) = access.subscription {
        message.push(&["(", subscription.0.ident, ")"]);
    }
    if !access.column.is_empty() {
        message.push(&[".", access.column]);
    }
    message.push(&[how(access.part)]);
    message.push(location);
    message.push(&[". ", advice(access.part, manner)]);
    message
}

const fn verb(part: Part) -> &'static str {
    match part {
        Part::Births => "has two spawners for `",
        Part::Deaths => "has two despawners for `",
        _ => "borrows `",
    }
}

const fn how(part: Part) -> &'static str {
    if matches!(part, Part::Births | Part::Deaths) { "`" } else { "` twice, at least once mutably" }
}

/// Checks one parameter against itself and the parameters before it.
#[must_use]
#[doc(hidden)]
pub const fn aliasing(
    system: &str,
    manner: Manner,
    mut earlier: &[Named],
    (name, ours): Named,
) -> Option<Message> {
    if let Some(message) = misplaced(system, manner, earlier, (name, ours)) {
        return Some(message);
    }
    let system = (system, manner);
    while let [(other, theirs), rest @ ..] = earlier {
        if let Some(access) = theirs.alias_with(ours, Evidence::Sure) {
            return Some(describe(system, &access, &[": in `", other, "` and in `", name, "`"]));
        }
        earlier = rest;
    }
    match ours.alias_within(Evidence::Sure) {
        Some(access) => Some(describe(system, &access, &[", in `", name, "`"])),
        None => None,
    }
}

const IN_TURNS_ONLY: &str = "is for the entity whose turn it is: give the system \
    `#[system(turns)]` and an `each!`";

/// Checks a parameter that only a system of turns can take. There the `each!` comes first.
const fn misplaced(
    system: &str,
    manner: Manner,
    earlier: &[Named],
    (name, ours): Named,
) -> Option<Message> {
    let actors = ours.on_side(Side::Actor);
    if !matches!(manner, Manner::InTurns) {
        let is_for_turns = actors.is_some()
            || ours.on_side(Side::Rest).is_some()
            || ours.on_side(Side::Between).is_some();
        if is_for_turns {
            return Some(Message::new(&["`", name, "` in `", system, "` ", IN_TURNS_ONLY]));
        }
    } else if let (Some(actors), [(_, each), ..]) = (actors, earlier)
        && let Some(acting) = each.on_side(Side::Own)
        && let Some(stranger) = acting.rows_not_in(actors)
    {
        return Some(Message::new(&[
            "`",
            name,
            "` is for the entity whose turn it is, but has no place for a `",
            stranger.0.ident,
            "`: to reach a lattice of other agents, take `Res` or `Live`",
        ]));
    }
    None
}

/// Checks all the parameters of an instance of a generic system.
pub(crate) const fn instance_aliasing(
    system: &str,
    params: &'static [&Accesses],
) -> Option<Message> {
    match Accesses::All(params).alias_within(Evidence::Sure) {
        Some(access) => Some(describe((system, Manner::Once), &access, &[])),
        None => None,
    }
}

#[must_use]
#[doc(hidden)]
pub const fn resource_aliasing(system: &str, resource: &str, first: &str, second: &str) -> Message {
    let mut message = Message::new(&["system `", system, "` borrows `", resource]);
    message.push(&[how(Part::Resource), ": in `", first, "` and in `", second, "`. "]);
    message.push(&[advice(Part::Resource, Manner::Once)]);
    message
}

/// `Same::<A, B>::TYPE` finds the inherent constant if the types are the same, and [`Differ`]'s if
/// not.
#[doc(hidden)]
pub struct Same<A, B>(PhantomData<(A, B)>);

impl<T> Same<T, T> {
    pub const TYPE: bool = true;
}

/// Like [`Same`], for whether `T` is a world.
#[doc(hidden)]
pub struct AnyWorld<T: ?Sized>(PhantomData<T>);

impl<W: crate::World> AnyWorld<W> {
    pub const TYPE: bool = true;
}

/// What [`Same`] and [`AnyWorld`] fall back on.
#[doc(hidden)]
pub trait Differ {
    const TYPE: bool = false;
}

impl<A, B> Differ for Same<A, B> {}
impl<T: ?Sized> Differ for AnyWorld<T> {}

/// The run-time check, which sees through every generic.
pub(crate) fn aliasing_at_run_time(system: &str, accesses: &[Access]) -> Option<String> {
    let has = |side| accesses.iter().any(|access| access.side == Some(side));
    if has(Side::Actor) && !has(Side::Own) {
        return Some(format!("a parameter of `{system}` {IN_TURNS_ONLY}"));
    }
    let (part, name) = first_alias(accesses).map(|access| (access.part, access.name()))?;
    Some(format!(
        "system `{system}` {}{name}{}. {}",
        verb(part),
        how(part),
        advice(part, Manner::Once)
    ))
}
