//! Systems: functions whose parameters say what they borrow.

mod check;
mod children;
mod despawner;
mod events;
mod function;
mod param;
mod resources;
mod spawner;

pub(crate) use check::first_alias;
pub use check::{Differ, Named, Same, aliasing, resource_aliasing, step_aliasing};
pub use children::Children;
pub use despawner::Despawner;
pub use events::{EventReader, EventWriter};
#[cfg(feature = "spatial")]
pub(crate) use function::Job;
pub use function::{FnSystem, Outcome, System, SystemError, SystemFn};
pub use param::{Param, ParamIn, Prerequisite};
pub use resources::{Config, Given, Local, NotGiven, Res, ResMut};
pub use spawner::Spawner;
