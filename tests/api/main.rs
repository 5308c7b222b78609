//! The library through its public API, a module to a topic.

mod allocations;
mod archetypes;
mod audit;
mod book;
mod events;
mod groups;
mod hierarchy;
mod hygiene;
mod panics;
mod queries;
#[path = "../support/seeded.rs"]
mod seeded;
mod stable;
mod systems;
mod threads;
mod tracking;
mod workloads;
mod worlds;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The message of the panic that `work` must end in.
#[track_caller]
fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(work)).err().expect("a panic");
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).expect("a message").to_owned()
}

/// The names in each stage of a workload's plan.
fn stages<W: ecs::World>(workload: &ecs::Workload<W>) -> Vec<Vec<String>> {
    let names = |stage: Vec<ecs::PlannedStep>| stage.into_iter().map(|step| step.name).collect();
    workload.plan().stages.into_iter().map(names).collect()
}
