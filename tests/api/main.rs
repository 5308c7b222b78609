//! The library through its public API, a module to a topic.

mod add_ons;
mod allocations;
mod archetypes;
mod audit;
mod auto_traits;
mod book;
mod bounds;
mod each;
mod events;
mod failures;
mod families;
mod forgetting;
mod groups;
mod hand_written;
mod hierarchy;
mod hygiene;
mod ids;
mod indexes;
mod inspecting;
mod limits;
mod lints;
mod loops;
#[path = "../support/panic_of.rs"]
mod panic_of;
mod panics;
mod payloads;
mod reflection;
mod relations;
#[path = "../support/seeded.rs"]
mod seeded;
mod stable;
mod states;
mod systems;
mod threads;
mod tracking;
mod tuple_structs;
mod upkeep;
mod workloads;
mod worlds;

use self::panic_of::panic_of;

/// The names in each stage of a workload's plan.
fn stages<W: ecs::World>(workload: &ecs::Workload<W>) -> Vec<Vec<String>> {
    let names = |stage: Vec<ecs::PlannedStep>| stage.into_iter().map(|step| step.name).collect();
    workload.plan().stages.into_iter().map(names).collect()
}
