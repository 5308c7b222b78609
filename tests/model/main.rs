//! Random sequences of operations, on a world and on a plain `HashMap` model of it.
//!
//! The seed is fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer or different.

mod compare;
mod model;
mod operations;
mod schema;
#[path = "../support/seeded.rs"]
mod seeded;
mod workloads;

use proptest::prelude::*;

use crate::operations::{Operation, Run};

proptest! {
    #![proptest_config(seeded::config(48))]

    #[test]
    fn a_world_matches_its_model(operations in prop::collection::vec(operations::any(), 1..50)) {
        let mut run = Run::new();
        operations.iter().for_each(|operation| run.apply(operation));
        run.finish();
    }

    #[test]
    fn and_so_does_one_that_regroups_after_every_operation(
        operations in prop::collection::vec(operations::any(), 1..25),
    ) {
        let mut run = Run::new();
        for operation in &operations {
            run.apply(operation);
            run.apply(&Operation::Regroup);
        }
        run.finish();
    }
}
