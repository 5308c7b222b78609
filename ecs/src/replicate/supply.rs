//! Where a field gets its value: from the network, or from its default.

use super::values::{Codec, Format, Ids};
use crate::names::id::RawId;
use crate::table::replication::{Declared, Exact, Linked, OfType, Required, Stepped, Withheld};
use crate::table::{Identifier, LinkValue};

/// What a packet has for a field.
pub enum Given<'a> {
    /// Bytes that were checked by decoding them once.
    Bytes(&'a [u8], &'a Format, Ids<'a>),
    /// The target's position in the link's family, and its id.
    Link(usize, RawId),
    Nothing,
}

pub(super) type Assign<W> = fn(&mut W, RawId, Given);

/// `Default`, with an error that says why it is needed.
#[diagnostic::on_unimplemented(
    message = "a mirror has no value for a field of type `{Self}`",
    label = "this needs a default for each field that is not replicated, only to its owner, or as an input",
    note = "implement `Default` for it, give the field `#[ecs(default = value)]`, or leave the field \
            out of the client's struct"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

/// Where a field of a mirror gets its value: from the packet by the field's codec, or from its fallback.
pub trait Supplies<T> {
    /// `declared` is the field's `#[ecs(default)]`.
    fn supply(given: Given, declared: Option<fn() -> T>) -> Option<T>;
}

impl<T> Supplies<T> for Required {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        None
    }
}

impl<T: HasDefault> Supplies<T> for OfType {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        Some(T::default())
    }
}

impl<T> Supplies<T> for Declared {
    fn supply(_: Given, declared: Option<fn() -> T>) -> Option<T> {
        declared.map(|default| default())
    }
}

impl<T> Supplies<T> for Withheld {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        None
    }
}

impl<V: LinkValue> Supplies<V> for Linked {
    fn supply(given: Given, _: Option<fn() -> V>) -> Option<V> {
        let Given::Link(member, id) = given else { return Some(V::from_id(None)) };
        Some(V::from_id(Some(V::Id::from_parts(member, id))))
    }
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<T, $($generics)*> Supplies<T> for $codec
        where
            Self: Codec<T>,
        {
            #[inline(always)]
            fn supply(given: Given, _: Option<fn() -> T>) -> Option<T> {
                let Given::Bytes(bytes, format, ids) = given else { return None };
                // A type may refuse some ids, but the check has shown that it accepts ids that name
                // nothing.
                match Self::decode(bytes, format, ids) {
                    Ok((value, _)) => Some(value),
                    Err(_) => Some(Self::decode(bytes, format, Ids::unseen(ids.limit)).ok()?.0),
                }
            }
        }
    )*};
}

by_value!([] Exact, [const STEP: u64] Stepped<STEP>);

/// A field's value, from the codec `C` or else from the fallback `F`.
#[inline(always)]
pub(super) fn value<T, C: Supplies<T>, F: Supplies<T>>(
    given: Given,
    declared: Option<fn() -> T>,
) -> T {
    let value = C::supply(given, declared).or_else(|| F::supply(Given::Nothing, declared));
    value.expect("the record was whole, and its values decode as they did before")
}
