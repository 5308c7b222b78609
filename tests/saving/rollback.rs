use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use ecs::prelude::*;
use ecs::spatial::{Search, Spatial};

use crate::farm::*;
use crate::saved;

#[test]
fn a_restored_world_takes_the_same_course() {
    let (mut farm, mut tick) = (Farm::with_cows(600), tick());
    let mut snapshot = farm.snapshot();
    for round in 0..12 {
        if round % 2 == 1 {
            farm.meddle();
        }
        farm.snapshot_into(&mut snapshot);
        let before = saved(&farm);
        let (course, after) = (run(&mut farm, &mut tick, 11), saved(&farm));
        run(&mut farm, &mut tick, round);

        farm.restore(&snapshot);
        // Before its first run the workload had no cursors, and it has none again.
        assert!(saved(&farm) == before);
        assert_eq!(run(&mut farm, &mut tick, 11), course);
        assert!(saved(&farm) == after);
    }
}

#[test]
fn another_world_and_workload_can_take_over() {
    let (mut farm, mut ours) = (Farm::with_cows(300), tick());
    run(&mut farm, &mut ours, 10);
    let (mut other, mut theirs) = (Farm::with_cows(5), tick());
    run(&mut other, &mut theirs, 3);
    other.restore(&farm.snapshot());
    assert_eq!(run(&mut other, &mut theirs, 30), run(&mut farm, &mut ours, 30));
}

#[test]
fn a_system_in_two_workloads_is_one_reader_across_restores() {
    world! { struct Inbox { resources: { read: Vec<u8> }, events: [u8] } }

    #[system]
    fn read(mut mail: EventReader<u8>, mut read: ResMut<Vec<u8>>) {
        read.extend(mail.read().chain(&[0]));
    }

    let mut inbox = Inbox::new(InboxResources { read: Vec::new() });
    let (mut early, mut late) = (workload![read], workload![read]);
    inbox.send(7_u8);
    early.run(&mut inbox);
    let snapshot = inbox.snapshot();
    for _ in 0..3 {
        late.run(&mut inbox);
        early.run(&mut inbox);
        assert_eq!(*inbox.resource::<Vec<u8>>(), [7, 0, 0, 0]);
        inbox.restore(&snapshot);
    }
}

#[test]
fn a_grid_is_not_taken_for_fresh_after_a_restore() {
    let mut farm = Farm::empty();
    let empty = farm.snapshot();
    farm.spawn(Cow { pos: [1.0, 1.0], ..cow(0, None) });
    assert!(farm.near::<Herd>().nearest([1.0, 1.0], 1.0).is_some());
    farm.restore(&empty);
    farm.spawn(Cow { pos: [20.0, 20.0], ..cow(0, None) });
    assert!(farm.near::<Herd>().nearest([1.0, 1.0], 1.0).is_none());
}

#[test]
fn what_is_transient_is_reset_dropped_or_kept() {
    let mut farm = Farm::with_cows(4);
    farm.send(Bell);
    let snapshot = farm.snapshot();
    farm.resource_mut::<Socket>().0 = 80;
    farm.restore(&snapshot);
    assert!(farm.query::<query!(Cow { scratch })>().iter().eq(&[7; 4]));
    assert!(farm.query::<query!(Cow, Tethered { knots })>().iter().map(Vec::len).eq([0, 0]));
    assert_eq!(farm.read_events::<Bell>().len(), 0);
    assert_eq!(farm.resource::<Socket>().0, 80);
}

/// Its clone panics once the shared count has run out.
struct Brittle(Rc<Cell<u32>>);

impl Clone for Brittle {
    fn clone(&self) -> Self {
        self.0.set(self.0.get().checked_sub(1).expect("no clones are left"));
        Self(Rc::clone(&self.0))
    }
}

#[derive(Archetype)]
struct Vase {
    #[ecs(tracked)]
    clay: Brittle,
    #[ecs(link(index))]
    twin: Option<Id<Vase>>,
}

subscription! {
    struct Glazed { #[ecs(stable)] glaze: Brittle }
}

world! {
    struct Shelf { archetypes: [Vase(Glazed)], resources: { kiln: Brittle } }
}

#[test]
fn a_panic_in_any_clone_leaves_a_usable_world_and_leaks_nothing() {
    for clones in 0..7 {
        let count = Rc::new(Cell::new(u32::MAX));
        let brittle = || Brittle(Rc::clone(&count));
        let mut shelf = Shelf::new(ShelfResources { kiln: brittle() });
        let mut twin = None;
        for _ in 0..3 {
            twin =
                Some(shelf.spawn_with(Vase { clay: brittle(), twin }, Glazed { glaze: brittle() }));
        }
        let (whole, mut broken) = (shelf.snapshot(), shelf.snapshot());

        count.set(clones);
        assert!(catch_unwind(AssertUnwindSafe(|| shelf.snapshot_into(&mut broken))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| shelf.restore(&broken))).is_err());
        assert_eq!(shelf.count::<Vase>(), 3);

        count.set(clones);
        assert!(catch_unwind(AssertUnwindSafe(|| shelf.restore(&whole))).is_err());
        let fresh = shelf.spawn_with(Vase { clay: brittle(), twin }, Glazed { glaze: brittle() });
        assert_eq!((shelf.count::<Vase>(), shelf.get(fresh).unwrap().twin), (1, None));

        count.set(u32::MAX);
        shelf.restore(&whole);
        assert_eq!(shelf.group_len::<Vase, Glazed>(), 3);
        drop((shelf, whole, broken));
        assert_eq!(Rc::strong_count(&count), 1);
    }
}

#[test]
fn plain_data_goes_both_ways_without_allocating() {
    #[derive(Archetype)]
    struct Dot {
        #[ecs(tracked)]
        x: f32,
        #[ecs(link(index))]
        next: Option<Id<Dot>>,
    }
    subscription! { struct Lit { glow: u8 } }
    world! { struct Screen { archetypes: [Dot(Lit)], groups: [Dot: Lit], events: [u32] } }

    let mut screen = Screen::new();
    let mut next = None;
    for n in 0..500 {
        next =
            Some(screen.spawn_with(Dot { x: 0.0, next }, (n % 3 == 0).then_some(Lit { glow: 1 })));
        screen.send::<u32>(n);
    }
    let mut tick = workload![|_: EventReader<u32>| {}];
    tick.run(&mut screen);
    let mut snapshot = screen.snapshot();
    let counted = allocation_counter::measure(|| {
        screen.snapshot_into(&mut snapshot);
        screen.restore(&snapshot);
    });
    assert_eq!(counted.count_total, 0);
}
