//! What the macros expand to. It is not part of the API, and changes without notice.

pub use ecs_derive::{
    Family, Subscription, each, field, grid_source, kit, query, relation, workload, world,
};

pub use crate::family::{Across, AllList, FieldOver, SelectOver, parse_family};
pub use crate::macros::declared::{
    Checked, CommonValue, DeclaredStates, DeclaredSubscription, DerivesArchetype, Enterable,
    KindOf, PayloadValue, QueriedSubscription, SameType, ValueOf, lacking,
};
pub use crate::names::access::Accesses;
pub use crate::names::id::RawId;
pub use crate::names::label::{TypeFacts, TypeLabel};
pub use crate::query::{
    AnyIdOf, Changed, Either, EntityKey, EntryOf, Filtered, Has, IdOf, Late, Maybe, Read, Select,
    SlotOf, Tick, With, Without, Write,
};
pub use crate::runtime::simd::narrow_simd;
pub use crate::states::{
    Attach, Entered, Holds, Left, Listed, Lists, OfStates, RecordsOf, Right, Set, Sets, SetsOf,
};
pub use crate::storage::{Dense, LazyLoan, Loan, Paged};
pub use crate::system::{
    AnyWorld, Differ, Each, EachParam, ForEachEntity, Letters, Manner, Named, Param, ParamIn,
    Prerequisite, Same, Unanswered, WithName, aliasing, resource_aliasing,
};
pub use crate::table::replication;
pub use crate::table::{
    Abilities, AbilityProbe, Archetypes, At, Column, ColumnLoan, Field, FieldInfo, Fields, First,
    HasColumn, IndexedField, KeyedField, Kind, Link, Member, NoAbilities, Overlaps, Persistent,
    Pinned, Plain, Record, RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop, Tracked,
    TrackedField, Transient, UniqueField,
};
pub use crate::turns::{OwnRow, Turns};
pub use crate::workload::{Listing, Spelling, Steps, step_aliasing};
pub use crate::world::{
    Commit, EventProbe, Events, FieldOf, Inventory, Layout, Lender, NoRoster, Own, PayloadOf,
    PlainEvent, QueueOf, Registry, ResourceOf, RosterProbe, SortsRows, State, SubscriptionAt,
    SubscriptionList, ValueInfo, id_in,
};

/// An associated type of a public struct may not mention a private type. But it may be a type
/// parameter, which a `where` clause sets to the private type through this trait.
pub trait Identity {
    type Same;
}

impl<T> Identity for T {
    type Same = T;
}

/// For `family!`, which cannot reach an id's field.
#[inline(always)]
#[must_use]
pub fn typed<A>(id: RawId) -> crate::Id<A> {
    crate::Id::new(id)
}

/// The inverse of [`typed`].
#[inline(always)]
#[must_use]
pub fn raw<A>(id: crate::Id<A>) -> RawId {
    id.raw
}
