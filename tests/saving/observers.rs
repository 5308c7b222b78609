//! Workloads that only watch.

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, Near, Search, grid};
use serde::{Deserialize, Serialize};

use crate::panic_of::panic_of;
use crate::saved;

#[derive(Archetype)]
struct Buoy {
    #[ecs(tracked)]
    pos: [f32; 2],
    #[ecs(link)]
    tied_to: Option<Id<Buoy>>,
}

subscription! { struct Lit; }

#[derive(Clone, Serialize, Deserialize)]
struct Horn(u32);

/// What the observer saw, and how many events it missed.
#[derive(Default)]
struct Log(Vec<u32>, u64);

type Chart = grid!(Buoy { pos });

world! {
    struct Bay {
        archetypes: [Buoy(Lit)],
        resources: { hour: u32, chart: Chart, #[ecs(transient)] log: Log },
        events: [Horn, Subscribed<Buoy, Lit>],
    }
}

fn bay(buoys: u16) -> (Bay, Vec<Id<Buoy>>) {
    let chart = Grid::new(GridLayout::bounded([0.0; 2], [1000.0; 2], 10.0).unwrap());
    let mut bay = Bay::new(BayResources { hour: 0, chart, log: Log::default() });
    let ids = bay.spawn_batch((0..buoys).map(|n| Buoy { pos: [n.into(), 0.0], tied_to: None }));
    (bay, ids)
}

fn log(bay: &mut Bay) -> (Vec<u32>, u64) {
    let Log(seen, missed) = std::mem::take(bay.resource_mut());
    (seen, missed)
}

#[system]
fn sound(mut hour: ResMut<u32>, mut horns: EventWriter<Horn>) {
    horns.send(Horn(*hour));
    *hour += 1;
}

#[system]
fn sink(buoys: query!(Buoy { @slot }), mut sunk: Despawner<Buoy>) {
    sunk.despawn(buoys.iter().next());
}

#[system]
fn listen(mut horns: EventReader<Horn>, mut log: ResMut<Log>) {
    log.1 += horns.missed();
    log.0.extend(horns.read().map(|horn| horn.0));
}

#[system]
fn plot(buoys: query!(Buoy { pos }, changed pos), mut log: ResMut<Log>) {
    log.0.extend(buoys.iter().map(|pos| pos[0] as u32));
}

#[test]
fn files_and_snapshots_are_the_same_with_and_without_an_observer() {
    let ((mut alone, _), (mut watched, _)) = (bay(3000), bay(3000));
    let (mut tick, mut watch) = (workload![sound, sink], workload![listen.every(7), plot]);
    for _ in 0..30 {
        tick.run(&mut alone);
        tick.run(&mut watched);
        watch.observe(&mut watched);
        assert!(saved(&watched) == saved(&alone));
        let (mut copy, _) = bay(0);
        copy.restore(&watched.snapshot());
        assert!(saved(&copy) == saved(&alone));
    }
}

#[test]
fn an_observer_sees_each_event_once_however_rarely_it_looks() {
    let ignore = |mut horns: EventReader<Horn>| _ = horns.read().count();
    let ((mut bay, _), mut tick, mut watch) = (bay(0), workload![sound, ignore], workload![listen]);
    watch.attach(&mut bay);
    for runs in [9, 0, 1, 20] {
        (0..runs).for_each(|_| tick.run(&mut bay));
        watch.observe(&mut bay);
    }
    assert_eq!(log(&mut bay), ((0..30).collect(), 0));
    (0..2).for_each(|_| tick.run(&mut bay));
    assert_eq!(bay.schema().events[0].len, 2, "being attached holds nothing back any more");
}

#[test]
fn it_sees_the_events_of_a_loop_that_is_not_settled_and_does_not_settle_it() {
    let (mut bay, ids) = bay(3);
    let mut watch = workload![|mut lit: EventReader<Subscribed<Buoy, Lit>>,
                               mut log: ResMut<Log>| {
        log.0.extend(lit.read().map(|event| event.id.to_bits() as u32));
    }];
    bay.query_mut::<query!(Buoy, entry Lit)>().get_mut(ids[2]).unwrap().set(true);
    let before = saved(&bay);
    watch.observe(&mut bay);
    assert!(saved(&bay) == before);
    assert_eq!(log(&mut bay).0, [2]);
    bay.subscribe(ids[0], Lit);
    watch.observe(&mut bay);
    assert_eq!((log(&mut bay).0, bay.read_events::<Subscribed<Buoy, Lit>>().len()), (vec![0], 2));
}

#[test]
fn it_follows_a_restore_and_a_load() {
    let ((mut bay, ids), mut tick) = (bay(2), workload![sound]);
    let mut watch = workload![plot, listen];
    *bay.resource_mut::<u32>() = 10;
    tick.run(&mut bay);
    let (snapshot, file) = (bay.snapshot(), saved(&bay));
    for from_file in [false, true] {
        bay.get_mut(ids[1]).unwrap().pos[0] = 5.0;
        (0..3).for_each(|_| tick.run(&mut bay));
        watch.observe(&mut bay);
        log(&mut bay);
        if from_file {
            bay.load(&file[..]).unwrap()
        } else {
            bay.restore(&snapshot)
        }
        tick.run(&mut bay);
        watch.observe(&mut bay);
        assert_eq!(log(&mut bay), (vec![0, 1, 11], 0));
    }
}

#[test]
fn its_grids_are_fresh() {
    let (mut bay, ids) = bay(2);
    let mut watch = workload![|chart: Near<Chart>, mut log: ResMut<Log>| {
        log.0.push(chart.nearest([500.0, 0.0], 1.0).is_some().into());
    }];
    watch.observe(&mut bay);
    bay.get_mut(ids[0]).unwrap().pos[0] = 500.0;
    watch.observe(&mut bay);
    assert_eq!(log(&mut bay).0, [0, 1]);
}

#[test]
fn any_other_write_is_refused_before_a_step_runs() {
    fn push(_: query!(Buoy { mut pos })) {}
    fn light(_: query!(Buoy, entry Lit)) {}
    fn launch(_: Spawner<Buoy>) {}
    fn honk(_: EventWriter<Horn>) {}
    fn wait(_: ResMut<u32>) -> bool {
        true
    }
    fn meddle(_: &mut Bay) {}

    let (mut bay, _) = bay(1);
    for (step, wanted) in [
        (workload![push], "`push` cannot observe: it writes `Buoy.pos`"),
        (workload![light], "`light` cannot observe: it writes `Buoy(Lit)`"),
        (workload![launch], "`launch` cannot observe: it spawns `Buoy`"),
        (workload![sink], "`sink` cannot observe: it despawns `Buoy`"),
        (workload![honk], "`honk` cannot observe: it sends `Horn`"),
        (workload![plot.run_if(wait)], "`wait` cannot observe: it writes `u32`"),
        (workload![meddle], "`meddle` cannot observe: it takes the whole world"),
    ] {
        let message = panic_of(|| workload![plot, step].observe(&mut bay));
        assert!(message.contains(wanted), "{message}");
        assert_eq!(log(&mut bay).0, [0; 0]);
    }
}
