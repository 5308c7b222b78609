//! One archetype's rows, columns, subscriptions and groups, and the remap that moves them.

mod abilities;
mod column;
mod edits;
mod fields;
mod groups;
mod history;
mod journal;
mod key;
mod kind;
mod link;
mod members;
mod order;
mod payload;
mod pinned;
mod record;
mod remap;
pub mod replication;
mod rows;
mod scope;
#[expect(clippy::module_inception, reason = "named for the type that it defines")]
mod table;
mod view;
mod watch;

pub use abilities::{Abilities, AbilityProbe, AsDebug, Unable};
pub use column::{AnyColumn, Binding, Column, ColumnLoan};
pub use edits::Edits;
pub use fields::{At, CanCopy, CloneFields, Fields};
pub(crate) use groups::{Groups, MAX_GROUPS, Scan};
pub use history::History;
pub use journal::Journal;
pub use key::{Handle, Key, Overlaps};
pub use kind::{CloneKind, Kind, Mut, Plain, Tracked};
pub use link::{Link, LinkIndex, LinkKind, LinkMut, LinkValue};
pub(crate) use link::{LinkCells, LinkMap};
pub use members::Members;
pub(crate) use order::Order;
pub use payload::{ClonePayload, Movable, Payload, Taken};
pub use pinned::{Pinned, StableMut};
pub use record::{
    Archetype, Field, FieldInfo, HasColumn, HasField, HasTrackedField, IndexedField, KeyedField,
    Persistent, Record, Row, RowMut, RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop,
    Subscription, Tag, TrackedField, Transient, UniqueField,
};
pub use remap::Remap;
pub(crate) use rows::NONE;
pub use rows::Rows;
pub use scope::{ArchetypeOrFamily, Archetypes, First, Identifier, Member, Packing, Scope, SlotIn};
pub use table::Table;
pub use view::{ColumnRead, ColumnWrite, ReadRun, Steps, WriteRun};
pub use watch::Watch;
