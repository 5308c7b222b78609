//! Workloads: systems in a declared order, planned into stages.

mod audit;
mod auditor;
mod conflict;
mod each_step;
mod error;
mod names;
mod node;
mod observer;
mod outline;
mod plan;
mod planner;
mod stage;
mod step;
mod tiles;
mod timings;
#[expect(clippy::module_inception, reason = "named for the type that it defines")]
mod workload;

pub use audit::{Audit, ColumnAudit, Finding, SystemAudit};
pub use error::RunError;
pub use names::{Listing, Spelling};
pub use plan::{Plan, PlannedStep, PlannedTiles};
pub use stage::Parallelism;
pub(crate) use step::StepIn;
pub use step::{IntoStep, Steps, step_aliasing};
pub use timings::{StepTiming, Timings};
pub use workload::Workload;
