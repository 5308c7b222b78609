//! Events, births and deaths, change tracking, indexes and sorting.

use ecs::index::Index;
use ecs::prelude::*;
use hashbrown::HashMap;

use crate::plain::{Key, Keys};
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("send_events", [200, 150_000], send_events),
    job("turnover", [800, 300_000], |size| turnover(size, false)),
    job("hear_turnover", [800, 300_000], |size| turnover(size, true)),
    job("track_changes", [1500, 800_000], track_changes),
    job("change_keys", [1500, 300_000], change_keys),
    job("sort_rows", [1500, 300_000], sort_rows),
];

#[derive(Archetype, Clone, Copy)]
struct Fly {
    days: u32,
    brood: u32,
}

#[derive(Archetype)]
struct Valve {
    #[ecs(tracked)]
    flow: u32,
    is_open: bool,
}

#[derive(Archetype)]
struct Clerk {
    #[ecs(index)]
    office: u32,
}

struct Buzz(Id<Fly>, u32);

world! { struct Room { archetypes: [Fly, Valve, Clerk], resources: { count: u64 }, events: [Buzz] } }
world! { struct Jar { archetypes: [Fly], resources: { count: u64 } } }
world! {
    struct Lab { archetypes: [Fly], resources: { count: u64 }, events: [Spawned<Fly>, Despawned<Fly>] }
}

fn room() -> Room {
    Room::new(RoomResources { count: 0 })
}

fn count<W: ecs::HasResource<u64>>(world: &W) -> u64 {
    *world.resource::<u64>()
}

fn flies(size: usize) -> impl Iterator<Item = Fly> {
    (0..size).map(|nth| Fly { days: scatter(nth, 12) as u32, brood: nth as u32 })
}

struct Flies {
    keys: Keys,
    days: Vec<u32>,
    broods: Vec<u32>,
    count: u64,
}

impl Flies {
    fn new(size: usize) -> Self {
        let (days, broods) = flies(size).map(|fly| (fly.days, fly.brood)).unzip();
        Self { keys: Keys::with_rows(size), days, broods, count: 0 }
    }
}

fn send_events(size: usize) -> [Side; 2] {
    #[system]
    fn buzz(fly: each!(Fly { @id, brood }), mut air: EventWriter<Buzz>) {
        air.send(Buzz(fly.id, *fly.brood));
    }
    #[system]
    fn listen(mut air: EventReader<Buzz>, mut count: ResMut<u64>) {
        *count = air.read().map(|Buzz(_id, brood)| u64::from(*brood)).sum();
    }
    let (mut world, mut air) = (room(), Vec::<(Key, u32)>::new());
    world.spawn_batch(flies(size));
    let plain = move |all: &mut Flies| {
        air.clear();
        for (row, &brood) in all.broods.iter().enumerate() {
            air.push((all.keys.key(row), brood));
        }
        all.count = air.iter().map(|it| u64::from(it.1)).sum();
    };
    [
        Side::ticking(world, workload![buzz, listen], count),
        Side::new(Flies::new(size), plain, |all| all.count),
    ]
}

/// A twelfth are replaced in each tick. If `is_heard`, a system reads the births and the last values.
fn turnover(size: usize, is_heard: bool) -> [Side; 2] {
    #[system]
    fn live(
        fly: each!(Fly { @id, mut days, brood }),
        mut born: Spawner<Fly>,
        mut dead: Despawner<Fly>,
    ) {
        *fly.days += 1;
        if *fly.days == 12 {
            dead.despawn(fly.id);
            born.spawn(Fly { days: 0, brood: fly.brood + 1 });
        }
    }
    #[system]
    fn record(
        mut born: EventReader<Spawned<Fly>>,
        mut dead: EventReader<Despawned<Fly>>,
        mut count: ResMut<u64>,
    ) {
        *count = dead.read().zip(born.read()).map(|(it, _)| u64::from(it.row.brood)).sum();
    }
    let ours = if is_heard {
        let mut world = Lab::new(LabResources { count: 0 });
        world.spawn_batch(flies(size));
        Side::ticking(world, workload![live, record], count)
    } else {
        let mut world = Jar::new(JarResources { count: 0 });
        world.spawn_batch(flies(size));
        Side::ticking(world, workload![live], |it| {
            digest(it.query::<query!(Fly { brood })>().iter())
        })
    };
    let (mut old, mut births, mut deaths) = (Vec::new(), Vec::new(), Vec::new());
    let plain = move |all: &mut Flies| {
        for (row, days) in all.days.iter_mut().enumerate() {
            *days += 1;
            if *days == 12 {
                old.push(row);
            }
        }
        while let Some(row) = old.pop() {
            let fly = Fly { days: all.days.swap_remove(row), brood: all.broods.swap_remove(row) };
            let key = all.keys.key(row);
            all.keys.remove(row);
            all.days.push(0);
            all.broods.push(fly.brood + 1);
            let child = all.keys.add();
            if is_heard {
                deaths.push((key, fly));
                births.push(child);
            }
        }
        all.count =
            deaths.drain(..).zip(births.drain(..)).map(|(it, _)| u64::from(it.1.brood)).sum();
    };
    let result = move |all: &Flies| if is_heard { all.count } else { digest(&all.broods) };
    [ours, Side::new(Flies::new(size), plain, result)]
}

/// A random third is written, and then read by its change.
fn track_changes(size: usize) -> [Side; 2] {
    #[system]
    fn pour(valve: each!(Valve { mut flow, is_open })) {
        if *valve.is_open {
            *valve.flow += 1;
        }
    }
    #[system]
    fn meter(valves: query!(Valve { flow }, changed flow), mut count: ResMut<u64>) {
        *count = valves.iter().map(|&flow| u64::from(flow)).sum();
    }
    let (mut world, open) = (room(), Vec::from_iter((0..size).map(|nth| scatter(nth, 3) == 0)));
    world.spawn_batch(open.iter().map(|&is_open| Valve { flow: 0, is_open }));
    let (mut flows, mut ticks, mut now) = (vec![0_u32; size], vec![0_u64; size], 0);
    let plain = move |count: &mut u64| {
        now += 1;
        for row in (0..size).filter(|&row| open[row]) {
            (flows[row], ticks[row]) = (flows[row] + 1, now);
        }
        *count = flows
            .iter()
            .zip(&ticks)
            .map(|(&flow, &tick)| if tick == now { flow.into() } else { 0_u64 })
            .sum();
    };
    [Side::ticking(world, workload![pour, meter], count), Side::new(0, plain, |&count| count)]
}

/// A twentieth move among 40 offices, and one office is listed. The plain lists have no order.
fn change_keys(size: usize) -> [Side; 2] {
    const OFFICES: usize = 40;
    #[system]
    fn transfer(mut all: query!(Clerk { mut office }), movers: Config<Vec<Id<Clerk>>>) {
        for &id in movers.iter() {
            let mut office = all.get_mut(id).unwrap();
            *office = (*office + 7) % OFFICES as u32;
        }
    }
    #[system]
    fn call(
        offices: Index<field!(Clerk.office)>,
        all: query!(Clerk { office }),
        mut count: ResMut<u64>,
    ) {
        *count = offices.of(&1).filter_map(|id| all.get(id)).map(|&it| u64::from(it)).sum();
    }
    let mut offices = Vec::from_iter((0..size).map(|nth| scatter(nth, OFFICES) as u32));
    let (mut world, keys) = (room(), Keys::with_rows(size));
    let ids = world.spawn_batch(offices.iter().map(|&office| Clerk { office }));
    let rows = (0..size / 20).map(|nth| scatter(size + nth, size));
    let (ids, movers): (Vec<_>, Vec<_>) = rows.map(|row| (ids[row], keys.key(row))).unzip();
    let (mut lists, mut places) = (HashMap::<u32, Vec<Key>>::new(), Vec::new());
    for (row, &office) in offices.iter().enumerate() {
        let list = lists.entry(office).or_default();
        places.push(list.len());
        list.push(keys.key(row));
    }
    let plain = move |count: &mut u64| {
        for &key in &movers {
            let (office, place) = (&mut offices[keys.row(key).unwrap()], places[key[0] as usize]);
            let list = lists.get_mut(office).unwrap();
            places[list[list.len() - 1][0] as usize] = place;
            list.swap_remove(place);
            *office = (*office + 7) % OFFICES as u32;
            let list = lists.entry(*office).or_default();
            places[key[0] as usize] = list.len();
            list.push(key);
        }
        let listed = lists.get(&1).into_iter().flatten().filter_map(|&key| keys.row(key));
        *count = listed.map(|row| u64::from(offices[row])).sum();
    };
    [
        Side::ticking(world, workload![transfer.with(ids), call], count),
        Side::new(0, plain, |&it| it),
    ]
}

/// Rows in no order are sorted by a column.
fn sort_rows(size: usize) -> [Side; 2] {
    let make = move || {
        let mut world = Jar::new(JarResources { count: 0 });
        world.spawn_batch(flies(size));
        world
    };
    let plain = |all: &mut Flies| {
        let mut order = Vec::from_iter(all.days.iter().copied().zip(0_u32..));
        order.sort_by_key(|it| it.0);
        for column in [&mut all.days, &mut all.broods, &mut all.keys.indices] {
            *column = order.iter().map(|it| column[it.1 as usize]).collect();
        }
        (0..)
            .zip(&all.keys.indices)
            .for_each(|(row, &index)| all.keys.places[index as usize][0] = row);
    };
    [
        Side::afresh(
            make,
            |world| world.compact_by_key::<Fly, _>(|fly| *fly.days),
            |world| digest(world.query::<query!(Fly { brood })>().iter().step_by(5)),
        ),
        Side::afresh(move || Flies::new(size), plain, |all| digest(all.broods.iter().step_by(5))),
    ]
}
