//! Upkeep follows the work, as far as counts can show it. The benchmarks have the times.

use ecs::prelude::*;

#[derive(Archetype)]
struct Hive;

#[derive(Archetype)]
struct Bee {
    #[ecs(link(index))]
    hive: Option<Id<Hive>>,
}

subscription! { struct Swarming; }

world! {
    struct Apiary { archetypes: [Hive(Swarming), Bee], groups: [Hive: Swarming] }
}

fn apiary(hives: usize, bees: usize) -> (Apiary, Vec<Id<Hive>>, Vec<Id<Bee>>) {
    let mut apiary = Apiary::new();
    let hives = apiary.spawn_batch((0..hives).map(|_| Hive));
    let bees =
        (0..bees).map(|n| apiary.spawn(Bee { hive: Some(hives[n % hives.len()]) })).collect();
    (apiary, hives, bees)
}

#[test]
fn one_death_among_few_targets_does_not_rewrite_many_links_at_once() {
    for (bees, runs_with_dead) in [(200, 0), (20_000, 63)] {
        let ((mut apiary, hives, _), mut tick) = (apiary(200, bees), workload![]);
        tick.run(&mut apiary);
        apiary.despawn(hives[0]);
        let mut still_dead = || {
            tick.run(&mut apiary);
            apiary.schema().tables[0].dead == 1
        };
        assert_eq!((0..100).take_while(|_| still_dead()).count(), runs_with_dead);
    }
}

#[test]
fn nor_does_a_regroup_of_them() {
    for (bees, is_moved) in [(200, true), (20_000, false)] {
        let ((mut apiary, hives, _), mut tick) = (apiary(200, bees), workload![]);
        tick.run(&mut apiary);
        apiary.subscribe(hives[150], Swarming);
        (0..3).for_each(|_| tick.run(&mut apiary));
        apiary.subscribe(hives[70], Swarming);
        (0..20).for_each(|_| tick.run(&mut apiary));
        assert_eq!(apiary.schema().tables[0].groups[0].runs == 1, is_moved);
    }
}

#[test]
fn a_reverse_index_takes_what_is_documented_and_shrinks() {
    let (mut apiary, hives, bees) = apiary(1, 33_000);
    // Four bytes are the link itself.
    let column_bytes = |apiary: &mut Apiary| {
        apiary.shrink_to_fit();
        apiary.schema().tables[1].columns[0].bytes
    };
    assert!(column_bytes(&mut apiary) < (4 + 16) * 33_000);
    apiary.despawn_batch(bees[..32_000].iter().copied());
    assert!(column_bytes(&mut apiary) < 2 * (4 + 16) * 1000);
    assert!(apiary.children::<field!(Bee.hive)>(hives[0]).eq(bees[32_000..].iter().copied()));
}
