//! Creatures into a new world, with the ids kept. Allocating room is timed; making the empty world
//! and dropping the previous one are not.

use std::hint::black_box;
use std::rc::Rc;

use crate::contenders::{ForAll, Population, enter_all};
use crate::creature::{Creature, creatures};
use crate::race::{Contender, Race};
use crate::rng::hash;

#[derive(Clone, Copy)]
pub enum Calls {
    /// As few as the library allows.
    Batch,
    /// One for each creature.
    Each,
}

pub struct Scene(Rc<[Creature]>, Calls);

impl ForAll for Scene {
    fn contender<W: Population>(&self, empty: fn() -> W) -> Contender {
        let all = Rc::clone(&self.0);
        let spawn = match self.1 {
            Calls::Batch => W::populate,
            Calls::Each => W::spawn_each,
        };
        Contender::prepared(
            (empty(), Vec::new()),
            move |state| *state = (empty(), Vec::new()),
            move |(world, ids)| *ids = spawn(world, &all),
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

pub fn race(race: Race, count: usize, calls: Calls) -> (Race, Scene) {
    keep_freed_memory();
    let scene = Scene(creatures(count * race.scale()).collect(), calls);
    (enter_all(race, &scene), scene)
}
