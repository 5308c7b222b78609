//! A world: the tables, resources and event queues that `world!` lists.

mod api;
mod batch;
mod bundle;
mod children;
mod cursors;
mod despawn;
mod events;
mod inventory;
mod layout;
mod lifecycle;
mod place;
mod registry;
mod reorder;
mod schema;
mod settle;
mod spawn;
mod state;

pub use api::World;
pub use bundle::{Bundle, Group, Inherit, Listed, SubscriptionList};
pub(crate) use cursors::{Cursor, Cursors, Roster, Ticket};
pub use despawn::EntityIn;
pub use events::Events;
pub(crate) use events::Marks;
pub use inventory::{ColumnOf, ColumnsOf, Inventory, Places, QueueOf, ResourceOf};
pub use layout::{HasArchetype, HasEvent, HasResource, HasSubscription, Layout, MemberIn};
pub use lifecycle::{
    Despawned, EventProbe, LinkBroken, PlainEvent, Spawned, Subscribed, Unsubscribed,
};
pub use place::{
    ColumnIn, ColumnName, FieldOf, IndexedLink, Own, PayloadOf, PlaceIn, Target, TrackedColumn,
};
#[cfg(feature = "persist")]
pub(crate) use registry::RecordEntry;
pub use registry::Registry;
pub(crate) use registry::Subject;
pub(crate) use reorder::Order;
pub use schema::{ColumnSchema, GroupSchema, QueueSchema, Schema, SubscriptionSchema, TableSchema};
pub(crate) use settle::Unsettled;
pub(crate) use state::defaults;
pub use state::{Lending, State};
