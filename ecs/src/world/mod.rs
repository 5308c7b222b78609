//! A world: the tables, resources and event queues that `world!` lists.

mod api;
mod batch;
mod bundle;
mod cursors;
mod death_watch;
mod despawn;
mod dying;
mod entities;
mod events;
mod field;
mod followers;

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
pub(crate) use cursors::{Cursor, Standing};
pub(crate) use cursors::{
    CursorBook, CursorKind, CursorName, Cursors, Loss, Outline, Positions, Role, Wanted,
    WorkloadName,
};
pub use cursors::{CursorsAt, Position};
pub use death_watch::DeathWatch;
pub(crate) use despawn::Deaths;
pub use despawn::EntityIn;
pub(crate) use dying::DeathPlan;
pub use dying::Dying;
pub(crate) use dying::SharedSet;
pub(crate) use dying::lock;
pub(crate) use entities::EntitySet;
pub use events::Events;
pub(crate) use events::{AnyQueue, QueueCounts};
pub(crate) use field::column_access;
pub use field::{
    ColumnIn, ColumnName, Columns, ColumnsIn, FieldOf, IndexedLink, Own, PayloadOf, Target,
    TrackedColumn,
};
pub use followers::Followers;
pub use inventory::{ColumnOf, ColumnsOf, Expand, Inventory, Parts, QueueOf, ResourceOf};
pub use layout::{
    HasArchetype, HasEvent, HasResource, HasSubscription, HasTrackedResource, Layout, ListedIn,
};
pub use lender::SystemKey;
pub use lender::{Commit, Lender, Phase, Shared};
pub use lifecycle::id_in;
pub use lifecycle::{
    Departed, Despawned, EventProbe, LinkBroken, PlainEvent, Spawned, Subscribed, Unsubscribed,
};
pub(crate) use lifecycle::{event, id_at};
pub use membership::{MemberIn, SubscriptionAt};
pub(crate) use registry::{LastValues, RecordEntry, Subject};
pub use registry::{Registry, ValueInfo};
pub use relations::{AnyRelation, Pair, RelationEntry};
pub(crate) use relations::{MAX_PAIRS, ends_of};
pub(crate) use roster::Mend;
pub use roster::{NoRoster, Roster, RosterProbe};
pub use schema::{
    ColumnSchema, GroupSchema, QueueSchema, RelationSchema, Schema, SubscriptionSchema, TableSchema,
};
pub use state::State;
pub(crate) use state::new_serial;
