//! A load and a restore drop the old values, and any number of those may panic.

use std::cell::Cell;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::panic_of::panic_of;
use crate::saved;

thread_local! {
    static DROPS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Serialize, Deserialize)]
struct Fuse;

impl Drop for Fuse {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
        std::panic::resume_unwind(Box::new("bang"));
    }
}

#[derive(Archetype)]
struct Bomb {
    fuse: Fuse,
}

subscription! { struct Spare { #[ecs(stable)] fuse: Fuse } }

struct Spark(Fuse);

world! {
    struct Depot { archetypes: [Bomb(Spare)], events: [Fuse, #[ecs(transient)] Spark] }
}

/// With 400 fuses. The payloads fill more than a page.
fn depot() -> Depot {
    let mut depot = Depot::new();
    for _ in 0..100 {
        depot.spawn_with(Bomb { fuse: Fuse }, Spare { fuse: Fuse });
        depot.send(Fuse);
        depot.send(Spark(Fuse));
    }
    depot
}

#[test]
fn a_load_is_finished_however_many_destructors_panic() {
    let (mut depot, before) = (depot(), DROPS.get());
    assert_eq!(panic_of(|| depot.load(&saved(&Depot::new())[..])), "bang");
    assert_eq!((DROPS.get() - before, depot.count::<Bomb>()), (400, 0));
}

#[test]
fn a_restore_gets_through_in_the_end_however_many_destructors_panic() {
    let (mut depot, empty, before) = (depot(), Depot::new().snapshot(), DROPS.get());
    while DROPS.get() - before < 400 {
        assert_eq!(panic_of(|| depot.restore(&empty)), "bang");
        assert_eq!(depot.count::<Bomb>(), 0);
    }
    depot.restore(&empty);
    assert_eq!(DROPS.get() - before, 400);
}
