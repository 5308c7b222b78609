//! What an action game adds to replication. The plain code has no acknowledgements, and assumes that every packet arrives.

use std::collections::VecDeque;
use std::time::Duration;

use ecs::prelude::*;
use ecs::replicate::{FromServer, Mirror, Receive, Replicate, Rewind, Server, ToClients};
use ecs::spatial::{Grid, GridLayout, grid};
use serde::{Deserialize, Serialize};

use crate::plain::{pack, unpack};
use crate::race::{Job, Side, job, timed};
use crate::space::{distance_sq, sprinkle};

pub const JOBS: &[Job] = &[
    job("serve_rooms", [200, 8000], |size| serve_rooms(size, false)),
    job("serve_events", [200, 8000], |size| serve_rooms(size, true)),
    job("rewind_shot", [30, 250], rewind_shot),
    job("client_frame", [30, 250], |size| client_frame(size, false)),
    job("client_rollback", [30, 250], |size| client_frame(size, true)),
];

const TICK: Duration = Duration::from_millis(50);
const SIDE: f32 = 32.0;
/// How many of a room's entities there are, and how many of those are clients.
const ROOM: usize = 40;
const GUESTS: usize = 5;
/// The ticks that a reply takes.
const LAG: usize = 6;

#[derive(Archetype, Default)]
struct Skater {
    #[ecs(replicate(step = 0.125, interpolate))]
    place: [f32; 2],
    #[ecs(replicate(layer))]
    rink: u32,
    #[ecs(replicate(input))]
    push: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fell(Id<Skater>, u32);

type Ice = grid!(Skater { place });

world! {
    struct Host {
        archetypes: [Skater],
        resources: { ice: Ice, hits: u64, #[ecs(transient)] server: Server },
        events: [ToClients<Fell>],
    }
}

world! {
    struct Guest { archetypes: [Skater], resources: { #[ecs(transient)] mirror: Mirror }, events: [FromServer<Fell>] }
}

fn glide(place: &mut [f32; 2], push: f32) {
    *place = [(place[0] + 0.25 + push) % SIDE, place[1]];
}

#[system]
fn skate(skater: each!(Skater { mut place, push })) {
    glide(skater.place, *skater.push);
}

fn steps(place: [f32; 2]) -> [i32; 2] {
    place.map(|it| (it * 8.0).round() as i32)
}

fn places(size: usize) -> Vec<[f32; 2]> {
    sprinkle(size, SIDE)
        .into_iter()
        .map(|place| steps(place).map(|it| it as f32 / 8.0 % SIDE))
        .collect()
}

fn empty_host() -> Host {
    let ice = Grid::new(GridLayout::bounded([0.0; 2], [SIDE; 2], 8.0).unwrap());
    Host::new(HostResources { ice, hits: 0, server: Server::new(5) })
}

/// A server with rooms of this size, and a guest for the first few of each.
struct Rinks {
    host: Host,
    tick: Workload<Host>,
    ids: Vec<Id<Skater>>,
    guests: Vec<(u64, Guest)>,
    replies: VecDeque<Vec<(u64, Vec<u8>)>>,
}

impl Rinks {
    fn new(size: usize, room: usize, guests: usize) -> Self {
        let mut host = empty_host();
        let skater = |(nth, place)| Skater { place, rink: (nth / room) as u32, push: 0.0 };
        let ids = host.spawn_batch(places(size).into_iter().enumerate().map(skater));
        let guests = (0..size).filter(|nth| nth % room < guests).map(|nth| {
            host.resource_mut::<Server>().connect(nth as u64).follow(ids[nth]).own(ids[nth]);
            (nth as u64, Guest::new(GuestResources { mirror: Mirror::default() }))
        });
        let (guests, step) =
            (guests.collect(), Replicate::new().near::<Ice>(2.0 * SIDE).budget(4000));
        Self {
            host,
            tick: workload![Receive::new(), skate, step],
            ids,
            guests,
            replies: VecDeque::new(),
        }
    }

    /// Returns the server's time and the guests'.
    fn turn(&mut self) -> [Duration; 2] {
        let Self { host, tick, guests, replies, .. } = self;
        let due = replies.pop_front();
        let served = timed(|| {
            due.iter().flatten().for_each(|(client, reply)| {
                host.resource_mut::<Server>().acknowledge(*client, reply).unwrap()
            });
            tick.run(host);
        });
        let mut answers = Vec::with_capacity(guests.len());
        let played = timed(|| {
            for (client, guest) in guests {
                Mirror::apply(guest, host.resource::<Server>().packet(*client).unwrap()).unwrap();
                (0..Mirror::advance(guest, TICK, TICK))
                    .for_each(|_| Mirror::give_input(guest).unwrap());
                answers.push((*client, Mirror::reply(guest).unwrap().unwrap()));
            }
        });
        replies.resize(LAG - 1, Vec::new());
        replies.push_back(answers);
        [served, played]
    }
}

/// A server's tick with inputs, in rooms that lie on top of each other. With `has_events`, an eighth fall in each tick.
fn serve_rooms(size: usize, has_events: bool) -> [Side; 2] {
    let fallen =
        move |now: usize| (0..size).filter(move |nth| has_events && (nth + now).is_multiple_of(8));
    let (mut rinks, mut now) = (Rinks::new(size, ROOM, GUESTS), 0);
    (0..4 * LAG).for_each(|_| _ = rinks.turn());
    let ours = move |times| {
        let (mut time, mut heard) = (Duration::ZERO, 0);
        for _ in 0..8 * times {
            now += 1;
            fallen(now).for_each(|nth| {
                rinks.host.send(ToClients::seeing(rinks.ids[nth], Fell(rinks.ids[nth], 7)))
            });
            time += rinks.turn()[0];
            heard += rinks
                .guests
                .iter_mut()
                .map(|it| it.1.read_events::<FromServer<Fell>>().len())
                .sum::<usize>();
        }
        (
            time / 8,
            (heard + rinks.guests.iter().map(|it| it.1.count::<Skater>()).sum::<usize>()) as u64,
        )
    };

    let (mut places, mut now, mut input) = (places(size), 0, Vec::new());
    pack(&(1_u32, 0.0_f32), &mut input);
    let clients = (0..size).filter(|nth| nth % ROOM < GUESTS);
    let mut clients =
        Vec::from_iter(clients.map(|row| (row, Vec::new(), VecDeque::new(), Vec::new())));
    let plain = move |times| {
        let mut heard = 0;
        let mut turn =
            || {
                now += 1;
                let mut pushes = vec![0.0; size];
                clients.iter().for_each(|client| pushes[client.0] = unpack::<(u32, f32)>(&input).1);
                places.iter_mut().zip(pushes).for_each(|(place, push)| glide(place, push));
                let mut has_fallen = vec![false; size];
                fallen(now).for_each(|row| has_fallen[row] = true);
                for (row, view, unanswered, packet) in &mut clients {
                    if (now + *row / ROOM).is_multiple_of(8) || view.is_empty() {
                        view.clear();
                        let room = (*row / ROOM * ROOM..size).take(ROOM);
                        view.extend(room.filter(|&it| {
                            distance_sq(places[it], places[*row]) <= 4.0 * SIDE * SIDE
                        }));
                    }
                    // Events are repeated until the answer is due.
                    let events = Vec::from_iter(
                        view.iter().filter(|&&it| has_fallen[it]).map(|&it| (now, it, 7_u32)),
                    );
                    heard += events.len();
                    unanswered.push_front(events);
                    unanswered.truncate(LAG);
                    pack(
                        &(
                            now,
                            Vec::from_iter(view.iter().map(|&it| (it, steps(places[it])))),
                            &*unanswered,
                        ),
                        packet,
                    );
                }
            };
        let time = timed(|| (0..8 * times).for_each(|_| turn()));
        (time / 8, (heard + clients.iter().map(|it| it.1.len()).sum::<usize>()) as u64)
    };
    [Side(Box::new(ours)), Side(Box::new(plain))]
}

/// One shot among all that a client drew. It goes along the rink, and always finds someone.
fn rewind_shot(size: usize) -> [Side; 2] {
    const SHOTS: usize = 16;
    let lane = move |nth: usize| places(size)[nth % size][1];
    let lanes = Vec::from_iter((0..SHOTS).map(lane));
    let mut rinks = Rinks::new(size, size, 1);
    let (shooter, aims) = (rinks.ids[0], lanes.clone());
    let shoot = move |past: Rewind<Ice>, mut hits: ResMut<u64>| {
        let hit =
            |&&y: &&f32| past.first_along(shooter, [-1.0, y], [SIDE, y], 0.25, |_| true).is_some();
        *hits = aims.iter().filter(hit).count() as u64;
    };
    let mut volley = workload![shoot];
    (0..8 * LAG).for_each(|_| _ = rinks.turn());
    let ours = move |times| {
        let time = timed(|| (0..times).for_each(|_| volley.run(&mut rinks.host)));
        (time / SHOTS as u32, *rinks.host.resource::<u64>())
    };

    let (view, mut frame) = (Vec::from_iter(0..size), places(size));
    let frames = [(); 2].map(|()| {
        frame.iter_mut().for_each(|place| glide(place, 0.0));
        frame.clone()
    });
    let plain = move |times| {
        let first = |y: f32| {
            let touch = |&row: &usize| {
                let [from, to] = [frames[0][row], frames[1][row]];
                let share =
                    if distance_sq(from, to) > 64.0 { 0.0 } else { std::hint::black_box(0.75) };
                let [x, aside] =
                    [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share - y];
                (aside.abs() <= 0.25).then(|| (x - (0.0625 - aside * aside).sqrt(), row))
            };
            view.iter().filter_map(touch).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut hits = 0;
        let time = timed(|| {
            (0..times).for_each(|_| {
                hits = lanes.iter().filter_map(|&y| std::hint::black_box(first(y))).count()
            })
        });
        (time / SHOTS as u32, hits as u64)
    };
    [Side(Box::new(ours)), Side(Box::new(plain))]
}

/// A client takes a packet in which all have moved, gives an input, predicts, and draws everyone. With `is_pushed`, every packet corrects it.
fn client_frame(size: usize, is_pushed: bool) -> [Side; 2] {
    let mut rinks = Rinks::new(size, size, 1);
    Mirror::predict(&mut rinks.guests[0].1, empty_host(), workload![skate]).unwrap();
    (0..8 * LAG).for_each(|_| _ = rinks.turn());
    let ours = move |times| {
        let (mut time, mut drawn) = (Duration::ZERO, 0);
        for _ in 0..times {
            let place = rinks.host.get_mut(rinks.ids[0]).unwrap().place;
            place[1] = (place[1] + f32::from(u8::from(is_pushed))) % SIDE;
            time += rinks.turn()[1];
            let guest = &rinks.guests[0].1;
            let (mirror, skaters) =
                (guest.resource::<Mirror>(), guest.query::<query!(Skater { @id })>());
            let place = |id| std::hint::black_box(mirror.interpolated::<field!(Skater.place)>(id));
            time += timed(|| drawn = skaters.iter().filter_map(place).count());
            assert_eq!(mirror.corrections().len(), usize::from(is_pushed));
        }
        (time, drawn as u64)
    };

    let (mut places, mut now, mut packet, mut reply) =
        (places(size), 0_u32, Vec::new(), Vec::new());
    let (mut tracks, mut fields) = (vec![VecDeque::<(u32, [f32; 2])>::new(); size], places.clone());
    let mut predicted = VecDeque::from(vec![(0.0, places[0]); LAG + 2]);
    let plain = move |times| {
        let (mut time, mut drawn) = (Duration::ZERO, 0);
        for _ in 0..times {
            now += 1;
            places.iter_mut().for_each(|place| glide(place, 0.0));
            pack(
                &(now, Vec::from_iter((0_u16..).zip(places.iter().copied().map(steps)))),
                &mut packet,
            );
            time += timed(|| {
                let (tick, records): (u32, Vec<(u16, [i32; 2])>) = unpack(&packet);
                for (row, sent) in records.into_iter().map(|it| (usize::from(it.0), it.1)) {
                    fields[row] = sent.map(|it| it as f32 / 8.0);
                    tracks[row].push_front((tick, fields[row]));
                    tracks[row].truncate(32);
                }
                predicted.pop_front();
                let mut place = predicted.back().unwrap().1;
                if is_pushed {
                    place = fields[0];
                    for (push, outcome) in &mut predicted {
                        glide(&mut place, *push);
                        *outcome = place;
                    }
                }
                glide(&mut place, 0.0);
                predicted.push_back((0.0, place));
                pack(&(tick, &predicted.iter().map(|it| it.0).collect::<Vec<_>>()), &mut reply);
                let moment = tick as f32 - 0.25;
                let at = |track: &VecDeque<(u32, [f32; 2])>| {
                    let before = track
                        .iter()
                        .position(|it| it.0 as f32 <= moment)
                        .unwrap_or(track.len() - 1);
                    let (from, to) = (track[before], track[before.saturating_sub(1)]);
                    let share = (moment - from.0 as f32) / (to.0 - from.0).max(1) as f32;
                    [0, 1].map(|axis| from.1[axis] + (to.1[axis] - from.1[axis]) * share)
                };
                drawn =
                    tracks.iter().map(at).map(std::hint::black_box).fold(0, |count, _| count + 1);
            });
        }
        (time, drawn)
    };
    [Side(Box::new(ours)), Side(Box::new(plain))]
}
