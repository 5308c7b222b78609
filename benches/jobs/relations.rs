//! Many-to-many relations. The plain code has ids that go stale, one value for each pair, and a `Vec`
//! of partners in each row.

use ecs::prelude::*;
use ecs::relation::{Pairs, Relations};

use crate::plain::{Key, Keys};
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("add_pairs", [700, 80_000], add_pairs),
    job("remove_hubs", [700, 80_000], remove_hubs),
    job("sum_partners", [700, 80_000], sum_partners),
];

const HUBS: usize = 6;

#[derive(Archetype)]
struct Port {
    traffic: u32,
}

ecs::relation! { struct Route(Port <-> Port) { ships: u32 } }
world! { struct Sea { archetypes: [Port], relations: [Route] } }

/// Each port has a route to a hub, and to two others.
fn routes(size: usize) -> Vec<[usize; 2]> {
    let ends = (HUBS..size).flat_map(|port| [(port, HUBS), (port, size), (port, size)]);
    let routes = ends.enumerate().map(|(nth, (port, end))| [port, scatter(nth, end)]);
    routes.filter(|[from, to]| from != to).collect()
}

fn sea(size: usize, routes: &[[usize; 2]]) -> (Sea, Vec<Id<Port>>) {
    let mut world = Sea::new();
    let ids = world.spawn_batch((0..size).map(|_| Port { traffic: 0 }));
    let mut pairs = world.pairs_mut();
    for &[from, to] in routes {
        pairs.insert(ids[from], ids[to], Route { ships: from as u32 % 9 });
    }
    (world, ids)
}

fn ships((world, _): &(Sea, Vec<Id<Port>>)) -> u64 {
    digest(world.pairs::<Route>().iter().map(|(_, route)| &route.ships))
}

/// Both ends, each with the pair's position in its list, and the value.
type Pair = ([(Key, u32); 2], u32);

struct Ports {
    keys: Keys,
    /// By row: each partner, and the pair's position in `pairs`.
    lists: Vec<Vec<(Key, u32)>>,
    pairs: Vec<Pair>,
    traffic: Vec<u32>,
}

impl Ports {
    fn new(size: usize, routes: &[[usize; 2]]) -> Self {
        let (keys, mut lists) = (Keys::with_rows(size), vec![Vec::<(Key, u32)>::new(); size]);
        let mut pairs = Vec::<Pair>::new();
        let ids = Vec::from_iter((0..size).map(|row| keys.key(row)));
        for &[from, to] in routes {
            let (ends, ships) = ([ids[from], ids[to]], from as u32 % 9);
            let rows = ends.map(|key| keys.row(key).unwrap());
            let short = usize::from(lists[rows[0]].len() > lists[rows[1]].len());
            let known = lists[rows[short]].iter().find(|it| it.0 == ends[1 - short]);
            if let Some(&(_, pair)) = known {
                pairs[pair as usize].1 = ships;
                continue;
            }
            let places = [0, 1].map(|end| {
                lists[rows[end]].push((ends[1 - end], pairs.len() as u32));
                (ends[end], lists[rows[end]].len() as u32 - 1)
            });
            pairs.push((places, ships));
        }
        Self { keys, lists, pairs, traffic: vec![0; size] }
    }

    fn list(&mut self, key: Key) -> &mut Vec<(Key, u32)> {
        &mut self.lists[self.keys.row(key).unwrap()]
    }

    /// In constant time, however long the lists are.
    fn remove_pair(&mut self, pair: usize) {
        for (key, place) in self.pairs[pair].0 {
            let list = self.list(key);
            list.swap_remove(place as usize);
            if let Some(&(_, moved)) = list.get(place as usize) {
                let ends = &mut self.pairs[moved as usize].0;
                ends[usize::from(ends[1].0 == key)].1 = place;
            }
        }
        self.pairs.swap_remove(pair);
        for (key, place) in self.pairs.get(pair).map(|it| it.0).into_iter().flatten() {
            self.list(key)[place as usize].1 = pair as u32;
        }
    }

    fn ships(&self) -> u64 {
        digest(self.pairs.iter().map(|it| &it.1))
    }
}

fn add_pairs(size: usize) -> [Side; 2] {
    let (ours, plain) = (routes(size), routes(size));
    [
        Side::afresh(
            || None,
            move |made| *made = Some(sea(size, &ours)),
            |it| it.iter().map(ships).sum(),
        ),
        Side::afresh(
            || None,
            move |made| *made = Some(Ports::new(size, &plain)),
            |it| it.iter().map(Ports::ships).sum(),
        ),
    ]
}

fn remove_hubs(size: usize) -> [Side; 2] {
    let ours = |(world, ids): &mut (Sea, Vec<Id<Port>>)| {
        world.despawn_batch(ids[..HUBS].iter().copied());
        world.cleanup();
    };
    let plain = |all: &mut Ports| {
        for hub in (0..HUBS).rev() {
            while let Some(&(_, pair)) = all.lists[hub].last() {
                all.remove_pair(pair as usize);
            }
            all.keys.remove(hub);
            all.lists.swap_remove(hub);
            all.traffic.swap_remove(hub);
        }
    };
    [
        Side::afresh(move || sea(size, &routes(size)), ours, ships),
        Side::afresh(move || Ports::new(size, &routes(size)), plain, Ports::ships),
    ]
}

fn sum_partners(size: usize) -> [Side; 2] {
    #[system]
    fn tally(port: each!(Port { @slot, mut traffic }), routes: Pairs<Route>) {
        *port.traffic = routes.of(port.slot).map(|(_, route)| route.ships).sum();
    }
    let plain = |Ports { lists, pairs, traffic, .. }: &mut Ports| {
        for (traffic, list) in traffic.iter_mut().zip(lists) {
            *traffic = list.iter().map(|it| pairs[it.1 as usize].1).sum();
        }
    };
    [
        Side::ticking(sea(size, &routes(size)).0, workload![tally], |world| {
            digest(world.query::<query!(Port { traffic })>().iter())
        }),
        Side::new(Ports::new(size, &routes(size)), plain, |all| digest(&all.traffic)),
    ]
}
