//! Reading and changing any world by name, for tools that do not know its types.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::reflect::{Editor, Input, Reflection};
//!
//! #[derive(Archetype)]
//! struct Wolf { hp: u32 }
//! subscription! { struct Asleep { wake_at: u64 } }
//! world! { struct Wood { archetypes: [Wolf(Asleep)] } }
//!
//! let mut wood = Wood::new();
//! let mut editor = Editor::of(&mut wood);
//! let wolf = editor.spawn("Wolf", [("hp", Input::new(9_u32))])?;
//! editor.subscribe(wolf, "Asleep", [("wake_at", Input::new(7_u64))])?;
//! editor.set("Wolf#0v1".parse()?, "hp", Input::new(8_u32))?;
//!
//! let mut lines = Vec::new();
//! for archetype in Reflection::of(&wood).archetypes() {
//!     for entity in archetype.entities() {
//!         let fields = entity.fields();
//!         lines.extend(fields.map(|(column, value)| format!("{} {}: {value:?}", entity.id(), column.path())));
//!     }
//! }
//! assert_eq!(lines, ["Wolf#0v1 hp: 8", "Wolf#0v1 Asleep.wake_at: 7"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A world needs no bounds for this, and one that is never reflected compiles none of it. With the feature
//! `reflect-serde`, a value whose type has both of serde's traits can be read and written through those.
//!
//! Whatever takes a name takes the one that a file has, or else the type's without its path.

// Each uses only those before it.
mod error;
mod model;

mod value;

mod read;

mod edit;
#[cfg(feature = "reflect-serde")]
mod json_edit;
#[cfg(feature = "reflect-serde")]
mod through_serde;

pub use self::edit::{Editor, Input};
pub use self::error::{Error, ErrorKind};
#[cfg(feature = "reflect-serde")]
pub use self::json_edit::Edit;
#[doc(hidden)]
pub use self::model::Model;
pub use self::read::{
    ArchetypeRef, ColumnRef, EntityIter, EntityRef, Pair, Reflection, RelationRef, SubscriptionRef,
    TypedColumn,
};
pub use self::value::Value;
use crate::table::{Kind, Record};
use crate::world::ColumnName;

/// The type of a [`field!`](crate::field), as its struct declares it.
pub type ValueOf<F> = <<F as ColumnName>::Kind as Kind>::Value;

/// What a file calls an archetype or a subscription.
#[must_use]
pub fn name_of<R: Record>() -> String {
    R::LABEL.saved_name()
}

/// The name of an archetype's or a subscription's type, without its path.
#[must_use]
pub fn type_name_of<R: Record>() -> String {
    R::LABEL.name()
}

/// The [`path`](ColumnRef::path) of a [`field!`](crate::field).
#[must_use]
pub fn path_of<F: ColumnName>() -> String {
    model::path(F::SUBSCRIPTION, F::INFO.name)
}

/// Inside a world's `impl Layout`, with the abilities of each resource.
#[doc(hidden)]
#[macro_export]
macro_rules! __reflection {
    ($($abilities:expr),*) => {
        // So that it is compiled only where it is called.
        #[inline]
        fn reflection() -> &'static dyn ::core::any::Any {
            static MODEL: ::std::sync::OnceLock<$crate::reflect::Model> = ::std::sync::OnceLock::new();
            MODEL.get_or_init(|| $crate::reflect::Model::new::<Self>(&[$($abilities),*]))
        }
    };
}
