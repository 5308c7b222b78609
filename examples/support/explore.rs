//! `--explore`, which works only with the feature of that name.

use ecs::Workload;
#[cfg(not(feature = "explore"))]
pub use ecs::World as Explorable;
#[cfg(feature = "explore")]
pub use ecs::explore::Explorable;
use rayon::ThreadPool;

use super::Outcome;

/// Runs ticks until the program is stopped.
#[cfg(feature = "explore")]
pub fn run<W: Explorable + Send>(
    pool: &ThreadPool,
    world: &mut W,
    tick: &mut Workload<W>,
) -> Outcome {
    let mut explorer = ecs::explore::Explorer::serve()?.allow_changes().ticks_per_second(60.0);
    pool.install(|| explorer.run(world, tick));
    Ok(())
}

#[cfg(not(feature = "explore"))]
pub fn run<W: Explorable>(_: &ThreadPool, _: &mut W, _: &mut Workload<W>) -> Outcome {
    Err("the explorer is not built in: add `--features explore`".into())
}
