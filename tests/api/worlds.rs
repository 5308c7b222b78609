//! Lives and deaths outside workloads, and the memory that they take.

use ecs::prelude::*;

#[derive(Archetype)]
struct Cell {
    size: u64,
}

subscription! {
    #[derive(Debug, PartialEq)]
    struct Sick { days: u64 }
}

world! {
    struct Sim { archetypes: [Cell(Sick)], groups: [Cell: Sick], events: [u8] }
}

fn bytes(sim: &Sim) -> usize {
    sim.schema().tables[0].bytes
}

#[test]
fn an_old_id_cannot_touch_the_new_owner_of_its_index() {
    let mut sim = Sim::new();
    let old = sim.spawn_with(Cell { size: 1 }, Sick { days: 1 });
    assert!(sim.despawn(old));
    let new = sim.spawn(Cell { size: 2 });
    assert_eq!(old.to_bits() as u32, new.to_bits() as u32);
    assert!(
        !sim.despawn(old) && !sim.subscribe(old, Sick { days: 9 }) && sim.get_mut(old).is_none()
    );
    assert_eq!(sim.unsubscribe::<Sick>(old), None);
    assert_eq!((sim.get(new).unwrap().size, sim.is_subscribed::<Sick>(new)), (&2, false));
}

#[test]
fn a_payload_is_replaced_written_and_returned() {
    let mut sim = Sim::new();
    let id = sim.spawn_with(Cell { size: 1 }, Sick { days: 1 });
    assert!(sim.subscribe(id, Sick { days: 2 }));
    *sim.payload_mut::<Sick>(id).unwrap().days += 5;
    assert_eq!([sim.unsubscribe(id), sim.unsubscribe(id)], [Some(Sick { days: 7 }), None]);
}

#[test]
fn no_id_comes_back_after_clear_or_from_another_world() {
    let mut sim = Sim::new();
    let ids = sim.spawn_batch((0..10).map(|size| Cell { size }));
    assert!(Sim::new().get(ids[9]).is_none());
    sim.clear();
    sim.shrink_to_fit();
    sim.spawn_batch((0..20).map(|size| Cell { size }));
    assert!(ids.iter().all(|&id| !sim.contains(id)));
}

#[test]
fn churn_without_a_workload_keeps_memory_bounded() {
    let mut sim = Sim::new();
    for size in 0..50_000 {
        let id = sim.spawn_with(Cell { size }, Sick { days: size });
        sim.despawn(id);
    }
    assert!(bytes(&sim) < 10_000, "{}", sim.schema());
}

#[test]
fn memory_is_reserved_and_given_back() {
    let mut sim = Sim::new();
    sim.reserve::<Cell>(10_000);
    let reserved = sim.schema().tables[0].columns[0].bytes;
    let ids = sim.spawn_batch_with((0..10_000).map(|size| (Cell { size }, Sick { days: size })));
    assert_eq!((reserved, sim.schema().tables[0].columns[0].bytes), (80_000, 80_000));
    ids[10..].iter().for_each(|&id| assert!(sim.despawn(id)));
    sim.shrink_to_fit();
    let table = &sim.schema().tables[0];
    assert_eq!(table.columns[0].bytes, 80);
    assert!(table.subscriptions[0].bytes < 400, "{}", sim.schema());
}

#[test]
fn the_schema_prints_as_a_table() {
    let mut sim = Sim::new();
    sim.spawn_batch_with(
        (0..4).map(|size| (Cell { size }, (size % 2 == 0).then_some(Sick { days: 0 }))),
    );
    sim.send(7_u8);
    sim.shrink_to_fit();
    let wanted = "                              len        bytes
Cell                            4          360
  size: u64                                 32
  subscription Sick             2          280
    days: u64                              264
  group Sick (runs: 2)          2
event u8                        1            1
";
    assert_eq!(sim.schema().to_string(), wanted);
}

#[test]
fn a_batch_does_what_its_calls_would() {
    #[derive(Archetype)]
    struct Seed {
        number: u32,
    }
    subscription! { struct Sown { by: Id<Seed> } struct Wet; }
    world! { struct Bed { archetypes: [Seed(Sown, Wet)], events: [Unsubscribed<Seed, Sown>] } }

    // The first has no size hint, so its columns fill up on the way.
    let (mut batched, mut single) = (Bed::new(), Bed::new());
    let ids = batched.spawn_batch((0..1024).filter(|_| true).map(|number| Seed { number }));
    assert!((0..1024).map(|number| single.spawn(Seed { number })).eq(ids.iter().copied()));
    let some = |step: usize, count| (0..count).map(move |n| n * step % 1024).map(|n| ids[n]);

    assert_eq!(batched.despawn_batch(some(6, 600)), 512);
    assert_eq!(batched.subscribe_batch(some(3, 512), |by| Sown { by }), 256);
    let discarded = batched.discard_batch::<Sown>(some(5, 300));
    some(6, 600).for_each(|id| _ = single.despawn(id));
    some(3, 512).for_each(|by| _ = single.subscribe(by, Sown { by }));
    assert_eq!(some(5, 300).filter(|&id| single.discard::<Sown>(id)).count(), discarded);

    assert_eq!(batched.subscribe_batch(some(7, 700), |_| Wet), 350);
    some(7, 700).for_each(|id| _ = single.subscribe(id, Wet));
    let dried = some(9, 400).filter(|&id| single.discard::<Wet>(id)).count();
    assert_eq!(batched.discard_batch::<Wet>(some(9, 400)), dried);
    let wet = |bed: &Bed| bed.query::<query!(Seed { @id }, with Wet)>().iter().collect::<Vec<_>>();
    assert!(dried > 0 && wet(&batched) == wet(&single));

    let state = |bed: &mut Bed| {
        let left: Vec<_> = bed.read_events::<Unsubscribed<Seed, Sown>>().map(|it| it.id).collect();
        let seeds = bed.query::<query!(Seed { number }, maybe Sown { by })>();
        (left, seeds.iter().map(|(&number, by)| (number, by.copied())).collect::<Vec<_>>())
    };
    assert!(discarded > 0 && state(&mut batched) == state(&mut single));
}

#[test]
fn a_lone_row_can_be_picked_and_its_timer_run_out() {
    #[derive(Archetype)]
    struct Knight {
        health: u8,
    }
    subscription! { struct Dazed { turns: u8 } }
    world! { #[derive(Debug)] struct Keep { archetypes: [Knight(Dazed)] } }

    #[system]
    fn recover(mut dazed: query!(Knight { @id, mut health }, entry Dazed, with Dazed)) {
        // An id may be named after a term.
        let Some((dazed, health, mut entry)) = dazed.single_mut() else { return };
        let is_over = entry.retain(|daze| {
            *daze.turns -= 1;
            *daze.turns > 0
        });
        *health += u8::from(is_over && dazed.to_bits() > 0);
    }

    let mut keep = Keep::new();
    let knight = keep.spawn_with(Knight { health: 0 }, Dazed { turns: 2 });
    keep.spawn(Knight { health: 9 });
    assert_eq!(keep.query::<query!(Knight { health })>().single(), None);
    assert_eq!(keep.query::<query!(Knight { health }, without Dazed)>().single(), Some(&9));
    workload![recover, recover, recover].run(&mut keep);
    let row = keep.get(knight).unwrap();
    assert_eq!([row, row].map(|row| *row.health), [1, 1]);
    assert_eq!(
        (keep.is_subscribed::<Dazed>(knight), format!("{keep:?}")),
        (false, "Keep({Knight: 2})".into())
    );
}
