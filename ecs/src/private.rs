//! What the macros expand to. It is not part of the API, and changes without notice.

pub use ecs_derive::{Subscription, field, query, workload, world};

pub use crate::label::TypeLabel;
pub use crate::query::{
    AnyIdOf, Changed, Either, EntryOf, Filtered, Has, IdOf, Maybe, Read, Select, SlotOf, Tick,
    With, Without, Write,
};
pub use crate::simd::narrow_simd;
pub use crate::storage::{Dense, LazyLoan, Loan, Paged};
pub use crate::system::{Differ, Named, Param, Same, aliasing, resource_aliasing};
pub use crate::table::{
    At, Column, ColumnLoan, Field, FieldInfo, Fields, IndexedField, Kind, Lasting, Link, Pinned,
    Plain, Record, RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop, Tracked, TrackedField,
    Transient,
};
pub use crate::workload::{Steps, step_aliasing};
pub use crate::world::{
    EventProbe, Events, FieldOf, Inventory, Layout, Own, PayloadOf, PlainEvent, QueueOf, Registry,
    ResourceOf, State, SubscriptionList, ValueInfo,
};

/// An associated type of a public struct may not mention a private type, but it may be a parameter
/// that a `where` clause sets to one through this.
pub trait Identity {
    type Same;
}

impl<T> Identity for T {
    type Same = T;
}
