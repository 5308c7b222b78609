//! Saving and loading values of any type, alone and inside each of serde's containers.

use std::fmt::Debug;

use ecs::persist::{Error, ErrorKind};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Archetype)]
pub struct Cat {}

#[derive(Archetype)]
#[ecs(name = "Hound")]
pub struct Dog {}

/// A world `Table`, whose rows have a `value` of the type.
macro_rules! table_of {
    ($ty:ty) => {
        #[derive(Archetype)]
        struct Row {
            value: $ty,
        }
        world! { struct Table { archetypes: [Row, crate::round_trip::Cat, crate::round_trip::Dog] } }
    };
}

/// The file for a column of the values.
macro_rules! save {
    ($ty:ty, $values:expr) => {{
        crate::round_trip::table_of!($ty);
        let (mut table, mut file) = (Table::new(), Vec::new());
        table.spawn_batch($values.into_iter().map(|value| Row { value }));
        table.save(&mut file).map(|()| file)
    }};
}

/// The column in a file.
macro_rules! load {
    ($ty:ty, $file:expr) => {{
        crate::round_trip::table_of!($ty);
        let mut table = Table::new();
        let loaded = table.load(&$file[..]);
        loaded
            .map(|()| table.query::<query!(Row { value })>().iter().cloned().collect::<Vec<$ty>>())
    }};
}

pub(crate) use {load, save, table_of};

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind")]
pub enum Internal<T> {
    Holds { inner: T },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind", content = "content")]
pub enum Adjacent<T> {
    Bare(T),
    Holds { inner: T },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(untagged)]
pub enum Untagged<T> {
    Holds { inner: T },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Holder<T> {
    pub inner: T,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Flattened<T> {
    pub outer: u8,
    #[serde(flatten)]
    pub rest: T,
}

/// A value in each place that serde treats in a way of its own.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Placed<T> {
    Alone(T),
    Adjacent(Adjacent<T>),
    Internal(Internal<T>),
    Untagged(Untagged<T>),
    Flattened(Flattened<Holder<T>>),
}

/// The first three are read directly, and the others from serde's buffer.
pub fn everywhere<T>(make: impl Fn() -> T) -> [Placed<T>; 6] {
    [
        Placed::Alone(make()),
        Placed::Adjacent(Adjacent::Bare(make())),
        Placed::Adjacent(Adjacent::Holds { inner: make() }),
        Placed::Internal(Internal::Holds { inner: make() }),
        Placed::Untagged(Untagged::Holds { inner: make() }),
        Placed::Flattened(Flattened { outer: 1, rest: Holder { inner: make() } }),
    ]
}

#[track_caller]
pub fn not_saved(result: Result<impl Debug, Error>, words: &str) {
    let error = result.expect_err("it should have been refused");
    assert_eq!((error.kind(), error.part()), (ErrorKind::Unsupported, Some("Row.value")));
    assert!(error.to_string().contains(words), "{error}");
}

/// The value loads as the second one, or as itself: in a column of its own, and in every place.
macro_rules! loads {
    ($ty:ty, $value:expr) => {{
        let value: $ty = $value;
        crate::round_trip::loads!($ty, value.clone(), value)
    }};
    ($ty:ty, $value:expr, $loaded:expr) => {{
        use crate::round_trip::{Placed, everywhere, load, save};
        let (value, loaded): ($ty, $ty) = ($value, $loaded);
        let file = save!($ty, vec![value.clone(); 3]).unwrap();
        assert_eq!(load!($ty, file).unwrap(), vec![loaded.clone(); 3]);
        let file = save!(Placed<$ty>, everywhere(|| value.clone())).unwrap();
        assert_eq!(load!(Placed<$ty>, file).unwrap(), everywhere(|| loaded.clone()));
    }};
}

pub(crate) use loads;
