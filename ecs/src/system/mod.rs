//! Systems: functions whose parameters say what they borrow.

// Each uses only those before it.
mod check;
mod erased;
mod links;

mod descent;
mod param;

mod each_param;

mod clear;
mod each;
mod earliest;
mod function;

mod after;
mod children;
mod despawner;
mod entities;
mod events;
mod hook;
mod pinned_name;
mod resources;
mod spawner;
mod total;

pub use after::{After, Check};
pub use check::{AnyWorld, Differ, Manner, Message, Named, Same, aliasing, resource_aliasing};
pub(crate) use check::{aliasing_at_run_time, instance_aliasing};
pub use children::Children;
pub use clear::Clear;
pub use despawner::Despawner;
pub use each::{Chunks, Each, EachSystem, ForEachEntity, TileJob, TiledSystem};
pub(crate) use each_param::shared;
pub use each_param::{EachParam, Unanswered};
pub(crate) use earliest::Earliest;
pub use entities::Entities;
pub(crate) use erased::Job;
pub use erased::{Borrower, Prerequisite, System, SystemError};
pub use events::{EventReader, EventWriter};
pub use function::{FnSystem, Outcome, SystemFn};
pub use hook::{Before, EntityHook, Hook};
pub use param::{Acting, Kept, Param, ParamIn};
pub use pinned_name::{Letters, WithName};
pub use resources::{
    Config, Configurable, Given, Local, NotGiven, Res, ResChanged, ResMut, Scratch,
};
pub use spawner::Spawner;
pub use total::Total;
