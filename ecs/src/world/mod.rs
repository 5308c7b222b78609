//! A world: the tables, resources and event queues that `world!` lists.

mod api;
mod batch;
mod bundle;
mod cursors;
mod despawn;
mod dying;
mod entities;
mod events;
mod field;
#[cfg(feature = "index")]
mod followers;
mod id_holders;
mod inventory;
mod layout;
mod lender;
mod lifecycle;
mod links;
mod membership;
mod observing;
mod register;
mod registry;
mod relations;
mod reorder;
mod roster;
mod row;
mod schema;
mod settle;
mod spawn;
mod state;

pub use api::World;
pub use bundle::{Bundle, Group, Inherit, SubscriptionList};
#[cfg(feature = "persist")]
pub(crate) use cursors::{Cursor, Standing};
pub(crate) use cursors::{
    CursorBook, CursorKind, CursorName, Cursors, Loss, Outline, Positions, Role, Wanted,
    WorkloadName,
};
pub use cursors::{CursorsAt, Position};
pub use despawn::EntityIn;
pub(crate) use dying::DeathPlan;
pub use dying::Dying;
#[cfg(feature = "sim")]
pub(crate) use dying::SharedSet;
#[cfg(any(feature = "sim", feature = "relation"))]
pub(crate) use dying::lock;
pub(crate) use entities::EntitySet;
pub use events::Events;
pub(crate) use events::{AnyQueue, QueueCounts};
pub(crate) use field::column_access;
pub use field::{
    ColumnIn, ColumnName, Columns, ColumnsIn, FieldOf, IndexedLink, Own, PayloadOf, Target,
    TrackedColumn,
};
#[cfg(feature = "index")]
pub use followers::Followers;
pub use inventory::{ColumnOf, ColumnsOf, Expand, Inventory, Parts, QueueOf, ResourceOf};
pub use layout::{
    HasArchetype, HasEvent, HasResource, HasSubscription, HasTrackedResource, Layout, ListedIn,
};
pub(crate) use lender::Stream;
pub use lender::{Commit, Lender, Phase, Shared};
pub(crate) use lifecycle::id_in;
pub use lifecycle::{
    Departed, Despawned, EventProbe, LinkBroken, PlainEvent, Spawned, Subscribed, Unsubscribed,
};
pub use membership::{MemberIn, SubscriptionAt};
pub(crate) use registry::{LastValues, RecordEntry, Subject};
pub use registry::{Registry, ValueInfo};
#[cfg(feature = "relation")]
pub use relations::AnyRelation;
#[cfg(any(feature = "relation", feature = "persist"))]
pub(crate) use relations::MAX_PAIRS;
#[cfg(any(feature = "relation", feature = "persist"))]
pub use relations::Pair;
pub use relations::RelationEntry;
#[cfg(feature = "sim")]
pub use roster::DeathWatch;
#[cfg(feature = "sim")]
pub(crate) use roster::Hidden;
#[cfg(any(feature = "sim", feature = "persist"))]
pub use roster::Roster;
pub use roster::{NoRoster, RosterProbe};
pub use schema::{
    ColumnSchema, GroupSchema, QueueSchema, RelationSchema, Schema, SubscriptionSchema, TableSchema,
};
pub use state::State;
pub(crate) use state::new_serial;
