//! The most that is allowed, and the panic past it. `tests/ui/limits.rs` has the compile errors.

use ecs::prelude::*;

use crate::panic_of;

#[derive(Archetype)]
struct Dot;

subscription! { struct A; struct B; struct C; struct D; struct E; }

world! {
    struct Sheet {
        archetypes: [Dot(A, B, C, D, E)],
        groups: [
            Dot: A, Dot: B, Dot: C, Dot: D, Dot: E,
            Dot: A + B, Dot: A + C, Dot: A + D, Dot: A + E, Dot: B + C, Dot: B + D, Dot: B + E,
            Dot: C + D, Dot: C + E, Dot: D + E, Dot: A + B + C,
        ],
    }
}

#[test]
fn too_many_entities_are_refused_before_any_memory_is_taken() {
    let mut sheet = Sheet::new();
    sheet.spawn(Dot);
    let attempts: [fn(&mut Sheet); 4] = [
        |sheet| sheet.reserve::<Dot>(u32::MAX as usize),
        |sheet| sheet.reserve::<Dot>(usize::MAX),
        |sheet| _ = sheet.spawn_batch((0..u32::MAX).map(|_| Dot)),
        |sheet| _ = sheet.spawn_batch_with((0..u32::MAX).map(|_| (Dot, A))),
    ];
    for attempt in attempts {
        assert_eq!(
            panic_of(|| attempt(&mut sheet)),
            "an archetype holds at most 4294967295 entities"
        );
        assert!(sheet.count::<Dot>() == 1 && sheet.schema().tables[0].bytes < 1000);
    }
}

#[test]
fn sixteen_groups_put_rows_with_the_same_subscriptions_together() {
    let mut sheet = Sheet::new();
    sheet.spawn_batch_with((0..320).map(|n| {
        let has = |bit: u32| n >> bit & 1 == 1;
        let (a, b, c) = (has(0).then_some(A), has(1).then_some(B), has(2).then_some(C));
        (Dot, (a, b, c, has(3).then_some(D), has(4).then_some(E)))
    }));
    sheet.regroup();
    let dots = sheet.query::<query!(Dot, maybe A, maybe B, maybe C, maybe D, maybe E)>();
    let mut kinds: Vec<_> = dots.iter().collect();
    kinds.dedup();
    assert_eq!((kinds.len(), sheet.group_len::<Dot, (A, B, C)>()), (32, 40));
}
