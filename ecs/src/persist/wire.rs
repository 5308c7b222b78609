//! The types that a file has for a world's values.

use std::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;
use super::section::Section;
use crate::codec::TypeNames;
use crate::names::id::RawId;
use crate::table::{Identifier, Kind, Link, LinkValue, NONE, Pinned, Plain, Tracked};

/// serde's traits, with an error that says why they are needed.
#[diagnostic::on_unimplemented(
    message = "saving this world would write a `{Self}`, which lacks serde's traits",
    label = "this needs `Serialize` and `Deserialize` on what it writes or reads",
    note = "derive both for it, or mark the field, resource or event that holds it `#[ecs(transient)]`"
)]
pub trait Serde: Serialize + DeserializeOwned + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> Serde for T {}

/// How to read a section into a boxed `Vec` of one type.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) type_id: TypeId,
    pub(super) type_name: &'static str,
    pub(super) read: fn(&mut Section) -> Result<Box<dyn Any>, Error>,
}

impl Reading {
    pub(super) fn of<T: Serialize + serde::Deserialize<'static> + 'static>() -> Self {
        let read =
            |section: &mut Section| Ok(Box::new(section.values::<T>(TypeNames::Checked)?) as _);
        Self { type_id: TypeId::of::<T>(), type_name: std::any::type_name::<T>(), read }
    }
}

/// A kind of column, with the type that a file has for its values.
pub trait SavedKind: Kind {
    type Wire: 'static;

    fn wire(stored: &Self::Stored) -> &Self::Wire;
    fn from_wire(wire: Self::Wire, home: &Self::Home) -> Self::Stored;
    fn from_default(value: Self::Value) -> Self::Wire;

    /// For a link: a boxed `Vec` of the field's values, from members and ids.
    fn from_links(_: Vec<Option<(usize, RawId)>>) -> Box<dyn Any> {
        unreachable!("it is no link")
    }
}

macro_rules! value_kinds {
    ($(impl[$($param:tt)*] $kind:ty, |$wire:ident, $home:pat_param| $store:expr;)*) => {$(
        impl<T: 'static, $($param)*> SavedKind for $kind {
            type Wire = T;

            #[inline(always)]
            fn wire(stored: &Self::Stored) -> &T {
                stored
            }

            #[inline(always)]
            fn from_wire($wire: T, $home: &Self::Home) -> Self::Stored {
                $store
            }

            fn from_default(value: T) -> T {
                value
            }
        }
    )*};
}

value_kinds! {
    impl[] Plain<T>, |value, _| value;
    impl[] Tracked<T>, |value, _| value;
    impl[const TRACKED: bool] Pinned<T, TRACKED>, |value, home| home.lodge(value);
}

impl<V: LinkValue, const WATCHED: bool> SavedKind for Link<V, WATCHED> {
    type Wire = u32;

    #[inline(always)]
    fn wire(slot: &u32) -> &u32 {
        slot
    }

    #[inline(always)]
    fn from_wire(slot: u32, (): &()) -> u32 {
        slot
    }

    fn from_default(_: V) -> u32 {
        NONE
    }

    fn from_links(links: Vec<Option<(usize, RawId)>>) -> Box<dyn Any> {
        let ids =
            links.into_iter().map(|link| link.map(|(member, id)| V::Id::from_parts(member, id)));
        Box::new(Vec::from_iter(ids.map(V::from_id)))
    }
}
