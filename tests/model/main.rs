//! Random sequences of operations, on a world and on a plain `HashMap` model of it.
//!
//! The seed is fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer or different.

mod compare;
mod interludes;
mod keeping;
mod loops;
mod model;
mod operations;
#[path = "../support/panic_of.rs"]
mod panic_of;
mod readers;
mod run;
mod schema;
#[path = "../support/seeded.rs"]
mod seeded;
mod swarm;
mod tiles;
mod token;
mod turns;
mod workloads;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::keeping::Carrier;
use crate::operations::{Operation, Step, calm_step, faulty_step};
use crate::run::Run;

/// What can be seen of the world after each step, if it is replaced before each by way of `carrier`.
fn course(steps: &[Step], carrier: Option<Carrier>) -> Vec<Vec<u64>> {
    let mut run = Run::new();
    let course = steps.iter().map(|step| {
        carrier.into_iter().for_each(|carrier| run.move_to_a_new_world(carrier));
        run.apply(step);
        compare::course(&run.world)
    });
    let course = course.collect();
    run.finish();
    course
}

proptest! {
    #![proptest_config(seeded::config(32))]

    #[test]
    fn a_world_matches_its_model_whatever_panics(steps in vec(faulty_step(), 1..70)) {
        let mut run = Run::new();
        steps.iter().for_each(|step| run.apply(step));
        run.finish();
    }

    #[test]
    fn and_so_does_one_that_regroups_after_every_operation(steps in vec(faulty_step(), 1..25)) {
        let mut run = Run::new();
        for step in steps {
            run.apply(&step);
            run.apply(&Step { operation: Operation::Regroup, ..step });
        }
        run.finish();
    }

    #[test]
    fn a_restored_or_loaded_world_takes_the_same_course(steps in vec(calm_step(), 1..30)) {
        let unbroken = course(&steps, None);
        for carrier in [Carrier::Snapshot, Carrier::File] {
            let differs_at = course(&steps, Some(carrier)).iter().zip(&unbroken).position(|(a, b)| a != b);
            prop_assert_eq!(differs_at, None, "{:?}", carrier);
        }
    }
}
