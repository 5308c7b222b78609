//! Row order: groups, the regroup steps that the planner inserts, cleanup and compaction.

use ecs::prelude::*;

use crate::stages;

#[derive(Archetype)]
struct Bee {
    number: u32,
}

#[derive(Archetype)]
struct Hive {
    #[ecs(link)]
    neighbour: Option<Id<Hive>>,
}

subscription! {
    struct Fast;
    struct Tired;
    struct Ungrouped;
}

world! {
    struct Sim { archetypes: [Bee(Fast, Tired, Ungrouped), Hive], groups: [Bee: Fast, Bee: Tired] }
}

fn swarm(count: u32) -> (Sim, Vec<Id<Bee>>) {
    let mut sim = Sim::new();
    let tags = |n: u32| (n.is_multiple_of(2).then_some(Fast), n.is_multiple_of(3).then_some(Tired));
    let ids = sim.spawn_batch_with((0..count).map(|number| (Bee { number }, tags(number))));
    (sim, ids)
}

fn runs(sim: &Sim) -> Vec<usize> {
    sim.schema().tables[0].groups.iter().map(|group| group.runs).collect()
}

fn order(sim: &Sim) -> Vec<u32> {
    sim.query::<query!(Bee { number })>().iter().copied().collect()
}

#[system]
fn toggle<S: Tag>(
    mut bees: query!(Bee { number }, entry S),
    one_in: Config<u32>,
    mut round: Local<u32>,
) {
    *round += 1;
    bees.for_each(|(number, mut member)| {
        let flips = (number ^ *round).wrapping_mul(2_654_435_761) >> 8;
        member.set(member.is_subscribed() ^ flips.wrapping_mul(*round | 1).is_multiple_of(*one_in));
    });
}

#[system]
fn look(_bees: query!(Bee { number }, with Fast)) {}

#[test]
fn two_overlapping_groups_are_one_run_each() {
    let (mut sim, _) = swarm(600);
    sim.regroup();
    assert_eq!((runs(&sim), sim.group_len::<Bee, (Fast, Tired)>()), (vec![1, 1], 100));
}

#[test]
fn a_regroup_moves_only_the_misplaced() {
    let (mut sim, ids) = swarm(600);
    sim.regroup_set::<Bee>();
    let before = order(&sim);
    sim.subscribe(ids[599], Tired);
    sim.regroup_set::<Bee>();
    let moved = before.iter().zip(order(&sim)).filter(|(old, new)| *old != new).count();
    assert!((1..=2).contains(&moved) && runs(&sim) == [1, 1], "{moved} moved");
}

#[test]
fn regroup_steps_go_at_the_start_and_after_the_last_change() {
    let tick = workload![
        toggle::<Fast>.with(9_u32),
        toggle::<Tired>.with(9_u32),
        toggle::<Ungrouped>.with(9_u32),
        look
    ];
    let wanted = [
        &["regroup Bee"][..],
        &["toggle<Fast>", "toggle<Tired>"],
        &["regroup Bee"],
        &["toggle<Ungrouped>", "look"],
        &["cleanup"],
    ];
    assert_eq!(stages::<Sim>(&tick), wanted);
    assert_eq!(stages::<Sim>(&workload![look]), [["regroup Bee"], ["look"], ["cleanup"]]);
}

#[test]
fn a_bulk_spawn_is_regrouped_before_the_first_system() {
    let (mut sim, _) = swarm(5000);
    workload![|fast: query!(Bee { number }, with Fast)| assert_eq!(fast.runs().count(), 1)]
        .run(&mut sim);
}

#[test]
fn an_inserted_regroup_waits_until_it_pays() {
    let (mut sim, ids) = swarm(20_000);
    let mut tick = workload![look];
    tick.run(&mut sim);
    ids.iter().step_by(50).for_each(|&id| _ = sim.unsubscribe::<Fast>(id));
    let waited = (1..100).find(|_| {
        tick.run(&mut sim);
        runs(&sim) == [1, 1]
    });
    assert!(matches!(waited, Some(3..50)), "{waited:?}");
}

#[test]
fn under_heavy_churn_it_never_pays() {
    let (mut sim, _) = swarm(5000);
    sim.regroup();
    let (before, mut tick) = (order(&sim), workload![toggle::<Fast>.with(5_u32)]);
    (0..200).for_each(|_| tick.run(&mut sim));
    assert_eq!(order(&sim), before);
}

#[test]
fn a_read_only_system_changes_no_row_order() {
    let outcome = |mut tick: Workload<Sim>| {
        let (mut sim, _) = swarm(20_000);
        sim.regroup();
        let before = order(&sim);
        (0..60).for_each(|_| tick.run(&mut sim));
        assert_ne!(order(&sim), before);
        order(&sim)
    };
    let churn = || workload![toggle::<Fast>.with(1999_u32)];
    assert_eq!(outcome(churn()), outcome(workload![look, churn(), look]));
}

#[test]
fn compaction_orders_by_group_then_subscription_then_key() {
    let (mut sim, ids) = swarm(12);
    sim.subscribe(ids[5], Ungrouped);
    sim.despawn(ids[4]);
    workload![Sim::compact::<Bee>.every(5)].run(&mut sim);
    assert!(order(&sim)[7..].starts_with(&[5]));
    sim.compact_by_key::<Bee, _>(|bee| std::cmp::Reverse(*bee.number));
    assert_eq!(order(&sim), [10, 8, 2, 6, 0, 9, 3, 5, 11, 7, 1]);
}

#[test]
fn cleanup_of_a_linked_table_waits_for_enough_dead_or_enough_runs() {
    let (mut sim, bees) = swarm(2000);
    let hives = sim.spawn_batch((0..2560).map(|_| Hive { neighbour: None }));
    let mut tick = workload![];
    let mut dead_after = |runs, despawn: &[AnyId]| {
        despawn.iter().for_each(|&id| assert!(sim.despawn(id)));
        (0..runs).for_each(|_| tick.run(&mut sim));
        sim.schema().tables.iter().map(|table| table.dead).collect::<Vec<_>>()
    };
    assert_eq!(dead_after(1, &[]), [0, 0]);
    assert_eq!(dead_after(1, &[bees[0].into(), hives[0].into()]), [0, 1]);
    assert_eq!(dead_after(62, &[]), [0, 1]);
    assert_eq!(dead_after(1, &[]), [0, 0]);
    assert_eq!(dead_after(1, &Vec::from_iter(hives[1..11].iter().map(|&id| id.into()))), [0, 0]);
}

#[test]
fn two_sets_that_rarely_meet_are_found_wherever_they_do() {
    #[derive(Archetype)]
    struct Tile {
        number: usize,
    }
    subscription! { struct Even; struct Odd; }
    world! { struct Floor { archetypes: [Tile(Even, Odd)] } }

    let both = [63, 512, 1535, 1600, 4095, 4096, 8191 + 512, 12_799, 12_999];
    let mut floor = Floor::new();
    floor.spawn_batch_with((0..13_000).map(|number| {
        let is_in = |parity| number % 2 == parity || both.contains(&number);
        (Tile { number }, (is_in(0).then_some(Even), is_in(1).then_some(Odd)))
    }));
    let met = floor.query::<query!(Tile { number }, with Even, with Odd)>();
    assert!(met.iter().eq(&both));
    assert_eq!((met.len(), met.iter().sum::<usize>()), (both.len(), both.iter().sum()));
}
