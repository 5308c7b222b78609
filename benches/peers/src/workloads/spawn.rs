//! A batch of 10,000 into a new world, with the ids kept. Allocating room is timed; making the empty
//! world and dropping the previous one are not.

use std::hint::black_box;
use std::rc::Rc;

use crate::contenders::{ForAll, Population};
use crate::creature::{Creature, creatures};
use crate::race::Race;
use crate::rng::hash;

struct Batch(Rc<[Creature]>);

impl ForAll for Batch {
    fn enter<W: Population>(&self, race: Race, name: &'static str, empty: fn() -> W) -> Race {
        let batch = Rc::clone(&self.0);
        race.enter_prepared(
            name,
            (empty(), Vec::new()),
            move |state| *state = (empty(), Vec::new()),
            move |(world, ids)| *ids = world.populate(&batch),
            // Despawning by them shows that the ids are the right ones.
            |(world, ids)| {
                let full = world.checksum();
                world.replace(&ids[..ids.len() / 2], &Vec::from_iter(creatures(1)));
                hash([full, world.checksum()])
            },
        )
    }
}

/// glibc hands freed memory back to the kernel until it has seen a large block freed. Without this,
/// the time would be that of page faults, or not, depending on the workloads that ran earlier.
fn keep_freed_memory() {
    drop(black_box(Vec::<u8>::with_capacity(31 << 20)));
}

pub fn race(scale: usize) -> Race {
    keep_freed_memory();
    Batch(creatures(10_000 * scale).collect()).enter_all(Race::new(1))
}
