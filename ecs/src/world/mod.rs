//! A world: the tables, resources and event queues that `world!` lists.

// Each imports only from those before it, except where a comment says otherwise.
// These name no world type.
mod cursors;
mod death_plan;
mod entities;
mod followers;
mod pairs;
mod queue;
mod shared_set;

mod death_log;
mod dying;

mod death_watch;

// `Layout`, `Registry` and `State` name each other.
mod layout;
mod memo;
mod registry;
mod state;

// What a world does without knowing the types of its parts.
mod commit;
mod death_listeners;
mod erased;
mod events;
mod links;
mod observing;
mod relations;
mod schema;
mod settle;

mod death_planner;
mod turn_plan;

// These bounds have `World` as their supertrait, so that generic code can call its methods.
mod has;

// Naming and borrowing the parts by their types.
mod entity_in;
mod field;
mod inventory;
mod lender;

mod columns;
mod membership;
mod roster;
mod row;

// Changing the rows.
mod batch;
mod bundle;
mod despawn;
mod reorder;
mod spawn;

// What `world!` and its user call.
mod api;
mod lifecycle;
mod register;

pub use api::World;
pub use bundle::{Bundle, Group, Inherit, SubscriptionList};
pub use columns::{Columns, ColumnsIn, IndexedLink, Target};
pub use commit::{Commit, Phase, SystemKey};
pub(crate) use cursors::Doubt;
pub(crate) use cursors::{
    ClaimStatus, Cursor, CursorList, CursorName, CursorRequest, CursorType, Cursors, Loss, Outline,
    Positions, Role, WorkloadName,
};
pub use cursors::{CursorsAt, Position};
pub(crate) use death_plan::DeathPlan;
pub use death_watch::DeathWatch;
pub use dying::Dying;
pub(crate) use entities::{Deaths, EntitySet};
pub use entity_in::EntityIn;
pub(crate) use erased::ErasedRegistry;
pub(crate) use field::column_access;
pub use field::{ColumnIn, ColumnName, FieldOf, Own, PayloadOf, TrackedColumn};
pub use followers::Followers;
pub use has::{HasArchetype, HasEvent, HasResource, HasSubscription, HasTrackedResource, ListedIn};
pub use inventory::{ColumnOf, ColumnsOf, Expand, Inventory, Parts, QueueOf, ResourceOf};
pub use layout::Layout;
pub use lender::{Lender, Shared};
pub use lifecycle::{
    Departed, Despawned, EventProbe, LinkBroken, PlainEvent, Spawned, Subscribed, Unsubscribed,
    id_in,
};
pub(crate) use lifecycle::{event, id_at};
pub use membership::{MemberIn, SubscriptionAt};
pub(crate) use pairs::MAX_PAIRS;
pub use pairs::{AnyRelation, Pair};
pub use queue::Events;
pub(crate) use queue::{AnyQueue, QueueCounts};
pub use register::SortsRows;
pub(crate) use registry::{LastValues, RecordEntry, Subject};
pub use registry::{Registry, RelationEntry, ValueInfo};
pub(crate) use relations::ends_of;
pub(crate) use roster::Prune;
pub use roster::{NoRoster, Roster, RosterProbe};
pub use schema::{
    ColumnSchema, GroupSchema, QueueSchema, RelationSchema, Schema, SubscriptionSchema, TableSchema,
};
pub(crate) use settle::Unsettled;
pub(crate) use shared_set::{Elders, SharedSet, lock, unshared};
pub use state::State;
pub(crate) use state::new_serial;
pub(crate) use turn_plan::TurnPlan;
