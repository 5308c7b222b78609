//! Nothing depends on the destructor of a guard, an entry or an iterator.

use std::mem::forget;
use std::sync::Arc;

use ecs::Book;
use ecs::prelude::*;

#[derive(Archetype)]
struct Buoy {
    #[ecs(tracked)]
    depth: u32,
    #[ecs(stable, tracked)]
    bell: u32,
    #[ecs(link(index))]
    anchor: Option<Id<Buoy>>,
}

subscription! {
    struct Lit;
    struct Flag { color: u32 }
}

world! {
    struct Bay {
        archetypes: [Buoy(Lit, Flag)],
        groups: [Buoy: Lit],
        resources: { counts: [usize; 2] },
        events: [Subscribed<Buoy, Lit>],
    }
}

type Everything<'w> = query!('w, Buoy { mut depth, mut bell, mut anchor }, entry Lit, entry Flag);

/// Changes all that a row has, and drops none of its guards.
macro_rules! change {
    ($item:expr, $anchor:expr) => {{
        let (mut depth, mut bell, mut anchor, mut lit, mut flag) = $item;
        (*depth, *bell) = (1, 1);
        anchor.set($anchor);
        lit.set(true);
        flag.insert(Flag { color: 1 });
        forget((depth, bell, anchor, lit, flag));
    }};
}

#[system]
fn count(
    depths: query!(Buoy, changed depth),
    bells: query!(Buoy, changed bell),
    mut counts: ResMut<[usize; 2]>,
) {
    *counts = [depths.len(), bells.len()];
}

/// `write` must change the first `rows` of 200, and anchor them to the buoy that it is given.
#[track_caller]
fn assert_seen(rows: usize, write: impl FnOnce(&mut Bay, Id<Buoy>)) {
    let mut bay = Bay::new(BayResources { counts: [0; 2] });
    let ids = bay.spawn_batch((0..200).map(|_| Buoy { depth: 0, bell: 0, anchor: None }));
    let mut count = workload![count];
    count.run(&mut bay);
    write(&mut bay, ids[0]);

    let changed = || ids[..rows].iter().copied();
    let flagged = bay.query::<query!(Buoy { @id }, with Lit, with Flag)>();
    assert!(flagged.iter().eq(changed()));
    assert!(ids.iter().copied().filter(|&id| bay.is_subscribed::<Flag>(id)).eq(changed()));
    assert!(bay.children::<field!(Buoy.anchor)>(ids[0]).eq(changed()));
    assert!(bay.read_events::<Subscribed<Buoy, Lit>>().map(|event| event.id).eq(changed()));
    count.run(&mut bay);
    assert_eq!(*bay.resource::<[usize; 2]>(), [rows; 2]);
}

#[test]
#[expect(clippy::forget_non_drop, reason = "this must still hold if they gain destructors")]
fn writes_through_forgotten_guards_iterators_and_queries_are_seen() {
    assert_seen(200, |bay, first| {
        bay.query_mut::<Everything>().for_each(|item| change!(item, first));
    });
    assert_seen(70, |bay, first| {
        let mut buoys = bay.query_mut::<Everything>();
        let mut items = buoys.iter_mut();
        items.by_ref().take(70).for_each(|item| change!(item, first));
        forget(items);
        forget(buoys);
    });
    assert_seen(1, |bay, first| {
        let step = move |mut buoys: Everything| {
            change!(buoys.get_mut(first).unwrap(), first);
            forget(buoys.runs());
            forget(buoys);
        };
        workload![step].run(bay);
    });
    assert_seen(1, |bay, first| {
        bay.subscribe(first, Lit);
        bay.subscribe(first, Flag { color: 1 });
        let mut row = bay.get_mut(first).unwrap();
        (*row.depth, *row.bell) = (1, 1);
        row.anchor.set(first);
        forget(row);
    });
}

#[test]
fn forgotten_parameters_and_outputs_take_effect_once() {
    #[system]
    fn replace_two(
        buoys: query!(Buoy { @id }),
        mut workers: Local<Workers<Id<Buoy>>>,
        mut born: Spawner<Buoy>,
        mut dead: Despawner<Buoy>,
    ) {
        let mut all = buoys.par_collect(&mut workers, |id, (), all| all.push(id));
        for id in all.by_ref().take(2) {
            assert!(dead.despawn(id));
            born.spawn(Buoy { depth: 1, bell: 0, anchor: None });
        }
        forget((all, born, dead));
    }

    let mut bay = Bay::new(BayResources { counts: [0; 2] });
    bay.spawn_batch((0..200).map(|_| Buoy { depth: 0, bell: 0, anchor: None }));
    let mut tick = workload![replace_two];
    for _ in 0..3 {
        let before: Vec<_> = bay.query::<query!(Buoy { @id })>().iter().collect();
        tick.run(&mut bay);
        assert_eq!(before.into_iter().filter(|&id| bay.contains(id)).count(), 198);
        assert_eq!(bay.count::<Buoy>(), 200);
    }
}

#[test]
fn a_book_outlasts_its_forgotten_iterators() {
    let (mut book, token) = (Book::<Arc<()>, 8>::new(), Arc::new(()));
    let handles: Vec<_> = (0..20).map(|_| book.insert(Arc::clone(&token))).collect();
    let mut values = book.iter_mut();
    values.nth(10);
    forget(values);
    assert!(handles.iter().all(|&handle| book.get(handle).is_some()) && book.iter().count() == 20);
    drop(book);
    assert_eq!(Arc::strong_count(&token), 1);
}
