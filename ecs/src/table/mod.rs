//! One archetype's rows, columns, subscriptions and groups, and the remap that moves them.

// Each uses only those before it. These use nothing else here.
mod abilities;
mod edits;
mod field_info;
mod history;
mod journal;
mod packing;
pub mod replication;
mod run;

// A table: all that is known about an archetype's rows, but the values.
mod rows;

mod remap;

mod groups;
mod link_index;
mod members;
mod order;
mod watch;

#[expect(clippy::module_inception, reason = "named for the type that it defines")]
mod table;

mod sorting;

// Finding a row in one of several tables.
mod handle;
mod identifier;
mod scope;

// A column: the values of one field.
mod binding;
mod kind;
mod view;

mod column;
mod pinned;
mod plain;

// A record: the columns of one struct.
mod record;

mod field_bounds;
mod fields;
mod payload;
mod subscription;

// Naming an entity of an archetype or a family.
mod archetypes;
mod key;
mod link;

#[cfg(test)]
mod testing;

pub use abilities::{Abilities, AbilityProbe, AsDebug, NoAbilities};
pub use archetypes::{ArchetypeOrFamily, Archetypes, First, Member, SlotIn};
pub use binding::Binding;
pub use column::{AnyColumn, Column, ColumnLoan};
pub use edits::Edits;
pub use field_bounds::{
    HasColumn, HasField, HasTrackedField, IndexedField, KeyedField, TrackedField, UniqueField,
};
pub use field_info::{FieldInfo, Persistent, Transient};
pub use fields::{At, CanCopy, CloneFields};
pub(crate) use groups::{Groups, MAX_GROUPS, Scan};
pub use handle::Handle;
pub use history::History;
pub use identifier::Identifier;
pub use journal::Journal;
pub use key::{Key, Overlaps};
pub use kind::{CloneKind, Kind};
pub use link::{Link, LinkKind, LinkMut, LinkValue};
pub(crate) use link::{LinkCells, LinkMap};
pub use link_index::LinkIndex;
pub(crate) use link_index::Siblings;
pub use members::Members;
pub(crate) use order::Order;
pub(crate) use packing::NONE;
pub use packing::Packing;
pub use payload::{ClonePayload, Payload};
pub use pinned::{Pinned, StableMut};
pub use plain::{Mut, Plain, Tracked};
pub use record::{
    Archetype, Field, Fields, Record, Row, RowMut,
    RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop,
};
pub use remap::Remap;
pub use rows::Rows;
pub use run::{ReadRun, Steps, WriteRun};
pub use scope::Scope;
pub use sorting::SortedRow;
pub(crate) use sorting::Window;
pub use subscription::{Movable, Subscription, Tag, Taken};
pub use table::Table;
pub use view::{ColumnRead, ColumnStripe, ColumnWrite};
pub use watch::Watch;
