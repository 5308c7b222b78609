//! Slotwise is an entity component system whose schema is known at compile time. It is for large
//! simulations and game servers: fast over a whole tick, the same bits at any thread count, and
//! compile errors where other libraries panic.
//!
//! ```
//! use ecs::prelude::*;
//!
//! #[derive(Archetype)]
//! struct Creature {
//!     pos: f32,
//!     vel: f32,
//! }
//!
//! subscription! {
//!     struct Asleep;
//! }
//!
//! world! {
//!     struct Sim {
//!         archetypes: [Creature(Asleep)],
//!     }
//! }
//!
//! #[system]
//! fn motion(creature: each!(Creature { mut pos, vel }, without Asleep)) {
//!     *creature.pos += creature.vel;
//! }
//!
//! let mut sim = Sim::new();
//! let walker = sim.spawn(Creature { pos: 0.0, vel: 2.0 });
//! let sleeper = sim.spawn_with(Creature { pos: 0.0, vel: 2.0 }, Asleep);
//!
//! workload![motion].run(&mut sim);
//! assert_eq!(*sim.get(walker).unwrap().pos, 2.0);
//! assert_eq!(*sim.get(sleeper).unwrap().pos, 0.0);
//! ```
//!
//! | to | see |
//! |---|---|
//! | declare data | [`Archetype`](macro@Archetype), [`subscription!`], [`family!`], [`world!`] |
//! | spawn, despawn and look up entities | [`World`] |
//! | loop over them | [`query!`], [`Query`] |
//! | write and run systems | [`system`](macro@system), [`each!`], [`workload!`], [`Workload`] |
//! | go back in time | [`Rollback`] |
//! | write an add-on | [`extend`], [`kit!`], [`SystemParam`](macro@SystemParam) |
//! | write generic code over worlds and queries | [`bounds`], [`QueryItem`] |
//!
//! # Features
//!
//! - `parallel` (default): tiles, stages and `par_` loops run on rayon.
//! - `spatial`: the module of that name, for searching by position.
//! - `glam`: `spatial`, with glam's vectors as positions.
//! - `index`: the module of that name, for finding entities by a value.
//! - `relation`: the module of that name, for many-to-many relations.
//! - `reflect`: the module of that name, for reading and changing any world by name.
//! - `reflect-serde`: `reflect` and `persist`, with values read and written through serde.
//! - `inspect`: the module of that name, for printing, copying and comparing entities.
//! - `persist`: the module of that name, for files, checksums and parcels, and serde for ids.
//! - `replicate`: the module of that name, for mirroring a server's world on its clients.
//! - `sim`: the module of that name, for turns, dice, lattices, fields and time.
//! - `paths`: the module of that name, for distances and shortest paths.
//! - `study`: the module of that name, for making a program of a model, with sweeps, tables and plots.
//! - `record`: the module of that name, for writing a run to Parquet.
//! - `explore`: the module of that name, for watching and steering a running world in a browser.
//! - `npz`: `persist`, with export to numpy.
//! - `tracing`: a span named `system` around every step, with the step's `name` as a field.

#![warn(missing_docs)]
// The core has no gates for what only some feature calls. With all of them on, nothing may be unused.
#![cfg_attr(
    not(all(
        feature = "index",
        feature = "npz",
        feature = "reflect-serde",
        feature = "relation",
        feature = "replicate",
        feature = "sim"
    )),
    allow(dead_code, unused_imports, unused_macros)
)]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Each layer uses only those before it.
mod names;
mod runtime;

mod sealed {
    /// A supertrait that no other crate can name, and so implement.
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

mod storage;

mod table;

mod world;

mod query;

mod system;

mod workload;

mod rollback;

// These reach through the layers from `table` to `query`.
pub mod family;
mod states;
mod turns;

mod macros;

#[cfg(feature = "persist")]
mod codec;
#[cfg(feature = "explore")]
pub mod explore;
#[cfg(feature = "index")]
pub mod index;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "paths")]
pub mod paths;
#[cfg(feature = "persist")]
pub mod persist;
#[cfg(feature = "record")]
pub mod record;
#[cfg(feature = "reflect")]
pub mod reflect;
#[cfg(feature = "relation")]
pub mod relation;
#[cfg(feature = "replicate")]
pub mod replicate;
#[cfg(feature = "sim")]
pub mod sim;
#[cfg(feature = "spatial")]
pub mod spatial;
#[cfg(feature = "study")]
pub mod study;

pub mod bounds;
pub mod extend;

#[doc(hidden)]
#[path = "macros/private.rs"]
pub mod __private;
#[cfg(not(feature = "explore"))]
#[doc(hidden)]
pub use __nothing as __explored;
#[cfg(not(feature = "persist"))]
#[doc(hidden)]
pub use __nothing as __family_serde;
#[cfg(not(feature = "reflect"))]
#[doc(hidden)]
pub use __nothing as __reflection;
#[cfg(not(feature = "study"))]
#[doc(hidden)]
pub use __nothing as __studied;

/// # Example
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Wolf {
///     pos: [f32; 2],
///     #[ecs(tracked)]
///     health: u32,
///     #[ecs(link)]
///     leader: Option<Id<Wolf>>,
/// }
/// ```
///
pub use ecs_derive::Archetype;
/// # Example
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Wolf { hunger: f32 }
/// # struct Clock { dt: f32 }
/// #[derive(SystemParam)]
/// struct Pack<'w> {
///     wolves: query!('w, Wolf { mut hunger }),
///     clock: Res<'w, Clock>,
/// }
///
/// #[system]
/// fn starve(mut pack: Pack) {
///     pack.wolves.for_each(|hunger| *hunger += pack.clock.dt);
/// }
/// ```
///
pub use ecs_derive::SystemParam;
/// # Example
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Wolf { hunger: f32 }
/// # struct Clock { dt: f32 }
/// #[system]
/// fn starve(wolf: each!(Wolf { mut hunger }), clock: Res<Clock>) {
///     *wolf.hunger += clock.dt;
/// }
/// ```
///
pub use ecs_derive::system;

pub use crate::names::id::{AnyId, Id, Slot};
pub use crate::names::id_text::ParseIdError;
pub use crate::names::label::field_key;
pub use crate::query::{
    Collected, DisjointError, Entry, Iter, Query, QueryItem, Queryable, Runs, Workers,
};
pub use crate::rollback::{CanRestore, Rollback, Snapshot};
pub use crate::states::{StateEntry, States};
pub use crate::storage::{Book, BookHandle, Stable};
pub use crate::system::{
    Children, Clear, Config, Despawner, EventReader, EventWriter, Local, Res, ResChanged, ResMut,
    Scratch, Spawner, Total,
};
pub use crate::table::{
    Archetype, HasField, HasTrackedField, Key, LinkMut, Movable, Mut, Row, RowMut, StableMut,
    Subscription, Tag,
};
pub use crate::turns::Others;
pub use crate::workload::{
    Audit, ColumnAudit, Finding, IntoStep, Parallelism, Plan, PlannedStep, PlannedTiles, RunError,
    StepTiming, SystemAudit, Timings, Workload,
};
pub use crate::world::{
    Bundle, ColumnSchema, Departed, Despawned, GroupSchema, HasArchetype, HasEvent, HasResource,
    HasSubscription, Inherit, LinkBroken, QueueSchema, RelationSchema, Schema, Spawned, Subscribed,
    SubscriptionSchema, TableSchema, Unsubscribed, World,
};

/// What most programs need: `use ecs::prelude::*`.
pub mod prelude {
    #[cfg(feature = "persist")]
    pub use crate::persist::Persist;
    pub use crate::{
        AnyId, Archetype, Children, Config, Departed, Despawned, Despawner, EventReader,
        EventWriter, HasArchetype, HasEvent, HasResource, HasSubscription, Id, Inherit, IntoStep,
        LinkBroken, Local, Others, Queryable, Res, ResMut, Rollback, Row, RowMut, Scratch, Slot,
        Spawned, Spawner, Subscribed, Subscription, SystemParam, Tag, Total, Unsubscribed, Workers,
        Workload, World,
    };
    pub use crate::{each, field, query, subscription, system, workload, world};
}
