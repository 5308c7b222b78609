//! Replication. The plain code sends what differs from the last tick, and has no acknowledgements.

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::spatial::{Grid, GridLayout, grid};

use crate::plain::{CellList, Key, Keys, pack, unpack};
use crate::race::{Job, Side, job, timed};
use crate::space::{distance_sq, sprinkle};

pub const JOBS: &[Job] = &[
    job("apply_packet", [80, 3000], |size| apply_packet(size.min(6000))),
    job("serve_still", [200, 8000], |size| serve_still(size, 0)),
    job("serve_still_cargo", [200, 8000], |size| serve_still(size, 1500)),
];

const SIGHT: f32 = 50.0;

#[derive(Archetype)]
struct Boat {
    #[ecs(replicate(step = 0.125))]
    place: [f32; 2],
    #[ecs(replicate)]
    cargo: Vec<u8>,
}

type Chart = grid!(Boat { place });

world! { struct Host { archetypes: [Boat], resources: { chart: Chart, #[ecs(transient)] server: Server } } }
world! { struct Guest { archetypes: [Boat], resources: { #[ecs(transient)] mirror: Mirror } } }

fn host(side: f32) -> Host {
    let chart = Grid::new(GridLayout::bounded([0.0; 2], [side; 2], SIGHT).unwrap());
    Host::new(HostResources { chart, server: Server::new(5) })
}

fn guest() -> Guest {
    Guest::new(GuestResources { mirror: Mirror::default() })
}

/// Hands a client its packet and the server the answer. Returns the time of the first.
fn deliver(host: &mut Host, client: u64, guest: &mut Guest) -> std::time::Duration {
    let packet = host.resource::<Server>().packet(client).unwrap();
    let time = timed(|| _ = Mirror::apply(guest, packet).unwrap());
    let answer = guest.resource::<Mirror>().acknowledgement().unwrap();
    host.resource_mut::<Server>().acknowledge(client, &answer).unwrap();
    time
}

fn steps(place: [f32; 2]) -> [i32; 2] {
    place.map(|it| (it * 8.0) as i32)
}

/// All that a client sees have moved. The plain client too checks the whole packet first, and writes
/// only what differs.
fn apply_packet(size: usize) -> [Side; 2] {
    let drift = |place: &mut [f32; 2]| place[1] = (place[1] + 0.5) % 32.0;
    let sum = |sum, place: &[f32; 2]| sum + steps(*place)[1] as u64;
    let (mut host, mut guest, mut places) = (host(SIGHT), guest(), sprinkle(size, 32.0));
    host.spawn_batch(places.iter().map(|&place| Boat { place, cargo: Vec::new() }));
    host.resource_mut::<Server>().connect(0).look_from([16.0_f32; 2]);
    let mut tick = workload![Replicate::new().near::<Chart>(SIGHT).max_known(size).budget(65_535)];
    let ours = move |times| {
        let mut turn = || {
            host.query_mut::<query!(Boat { mut place })>().for_each(drift);
            tick.run(&mut host);
            deliver(&mut host, 0, &mut guest)
        };
        let time = (0..times).map(|_| turn()).sum();
        (time, guest.query::<query!(Boat { place })>().iter().fold(0, sum))
    };
    let (keys, mut copies, mut packet, mut now) =
        (Keys::with_rows(size), places.clone(), Vec::new(), 0_u32);
    let mut known =
        Vec::<(Key, [i32; 2], u32)>::from_iter((0..size).map(|row| (keys.key(row), [0; 2], 0)));
    let plain = move |times| {
        let mut turn = || {
            now += 1;
            places.iter_mut().for_each(drift);
            pack(
                &(now, Vec::from_iter((0_u16..).zip(places.iter().copied().map(steps)))),
                &mut packet,
            );
            timed(|| {
                let (tick, records): (u32, Vec<(u16, [i32; 2])>) = unpack(&packet);
                let mut is_named = vec![false; known.len()];
                assert!(
                    records
                        .iter()
                        .all(|it| !std::mem::replace(&mut is_named[usize::from(it.0)], true))
                );
                for (net_id, sent) in records {
                    let (key, last, updated_at) = &mut known[usize::from(net_id)];
                    *updated_at = tick;
                    if let Some(row) =
                        keys.row(*key).filter(|_| std::mem::replace(last, sent) != sent)
                    {
                        copies[row] = sent.map(|it| it as f32 / 8.0);
                    }
                }
            })
        };
        ((0..times).map(|_| turn()).sum(), copies.iter().fold(0, sum))
    };
    [Side(Box::new(ours)), Side(Box::new(plain))]
}

/// A server's tick in which nothing has changed. An eighth are clients, and a tenth have `cargo` bytes.
fn serve_still(size: usize, cargo: usize) -> [Side; 2] {
    let (side, clients) = ((size as f32).sqrt() * 10.0, size / 8);
    let (places, mut host) = (sprinkle(size, side), host(side));
    let cargoes = Vec::from_iter((0..size).map(|nth| (nth % 10 == 0).then(|| vec![7_u8; cargo])));
    let boats = places.iter().zip(&cargoes);
    let ids = host.spawn_batch(
        boats.map(|(&place, it)| Boat { place, cargo: it.clone().unwrap_or_default() }),
    );
    for (&id, client) in ids[..clients].iter().zip(0..) {
        host.resource_mut::<Server>().connect(client).follow(id);
    }
    let mut guests = Vec::from_iter((0..clients).map(|_| guest()));
    let mut tick = workload![Replicate::new().near::<Chart>(SIGHT)];
    let mut ours = move |times| {
        let mut turn = || {
            let time = timed(|| tick.run(&mut host));
            guests
                .iter_mut()
                .zip(0..)
                .for_each(|(guest, client)| _ = deliver(&mut host, client, guest));
            time
        };
        // A client's search comes once in eight ticks.
        let time: std::time::Duration = (0..8 * times).map(|_| turn()).sum();
        (time / 8, guests.iter().map(|it| it.count::<Boat>() as u64).sum())
    };
    ours(10);

    let (cells, mut sent) =
        (CellList::new(side, SIGHT, &places), (places.clone(), cargoes.clone()));
    let (mut views, mut is_new, mut now) =
        (vec![(Vec::new(), Vec::new()); clients], vec![false; size], 0);
    let plain = move |times| {
        let mut turn = || {
            now += 1;
            for row in 0..size {
                is_new[row] =
                    places[row] != sent.0[row] || cargo > 0 && cargoes[row] != sent.1[row];
                if is_new[row] {
                    (sent.0[row], sent.1[row]) = (places[row], cargoes[row].clone());
                }
            }
            for (client, (view, packet)) in views.iter_mut().enumerate() {
                if (now + client) % 8 == 0 {
                    let is_seen =
                        |it: &&([f32; 2], u32)| distance_sq(it.0, places[client]) <= SIGHT * SIGHT;
                    view.clear();
                    cells
                        .near(places[client], SIGHT.into())
                        .filter(is_seen)
                        .for_each(|it| view.push(it.1 as usize));
                }
                let news = view.iter().filter(|&&row| is_new[row]);
                pack(
                    &(
                        now,
                        Vec::from_iter(news.map(|&row| (row, steps(places[row]), &cargoes[row]))),
                    ),
                    packet,
                );
            }
        };
        let time = timed(|| (0..8 * times).for_each(|_| turn()));
        (time / 8, views.iter().map(|it| it.0.len() as u64).sum())
    };
    [Side(Box::new(ours)), Side(Box::new(plain))]
}
