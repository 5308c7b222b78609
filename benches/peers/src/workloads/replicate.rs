//! A packet for each client, with acknowledgements that come three ticks late and are sometimes lost.

use std::collections::VecDeque;

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::spatial::{Grid, GridLayout, grid};
use rayon::ThreadPoolBuilder;
use rivals::race::{Contender, Race};
use rivals::rng::Rng;
use rivals::workloads::replicate::{self, METRE, Scene, checksum};

use crate::PLAIN;

const LATE_BY: usize = 3;
const LOST: f32 = 0.02;
/// The first clients have real mirrors. An acknowledgement says only which ticks came, so each of
/// the others can send that of one of these.
const MIRRORS: usize = 8;

#[derive(Archetype)]
struct Walker {
    #[ecs(replicate(step = 0.0625))]
    pos: [f32; 3],
    vel: [f32; 2],
}

type Map = grid!(Walker { pos });

world! { struct Zone { archetypes: [Walker], resources: { map: Map, server: Server } } }
world! { struct Screen { archetypes: [Walker], resources: { mirror: Mirror } } }

#[system]
fn walk(mut walkers: query!(Walker { mut pos, mut vel }), bounds: Config<[f32; 2]>) {
    walkers.for_each(|(pos, vel)| {
        for (at, vel) in pos.iter_mut().zip(vel) {
            *at += *vel;
            if *at < bounds[0] || *at > bounds[1] {
                *vel = -*vel;
            }
        }
    });
}

struct Clients {
    count: usize,
    screens: Vec<Screen>,
    /// By tick, one from each mirror.
    acknowledgements: VecDeque<Vec<Option<Vec<u8>>>>,
    rng: Rng,
}

impl Clients {
    fn exchange(&mut self, server: &mut Server) {
        let answer = |(client, screen): (u64, &mut Screen)| {
            if self.rng.unit() >= LOST {
                Mirror::apply(screen, server.packet(client)?).unwrap();
            }
            screen.resource::<Mirror>().acknowledgement()
        };
        self.acknowledgements.push_back((0..).zip(&mut self.screens).map(answer).collect());
        if self.acknowledgements.len() > LATE_BY {
            let due = self.acknowledgements.pop_front().unwrap_or_default();
            for (client, bytes) in (0..self.count as u64).zip(due.iter().cycle()) {
                if let Some(bytes) = bytes.as_ref().filter(|_| self.rng.unit() >= LOST) {
                    server.acknowledge(client, bytes).unwrap();
                }
            }
        }
    }
}

fn contender(scene: &Scene) -> Contender {
    let metres = |raw: i32| raw as f32 / METRE as f32;
    let map = Grid::new(GridLayout::bounded([0.0; 2], [4096.0; 2], 128.0).unwrap());
    let mut zone = Zone::new(ZoneResources { map, server: Server::new(1) });
    let ids = zone.spawn_batch(
        scene.walkers.iter().map(|it| Walker { pos: it.pos.map(metres), vel: it.vel.map(metres) }),
    );
    for (client, &id) in (0..).zip(&ids[..scene.clients]) {
        zone.resource_mut::<Server>().connect(client).follow(id).own(id);
    }
    let screens =
        (0..MIRRORS).map(|_| Screen::new(ScreenResources { mirror: Mirror::default() })).collect();
    let clients =
        Clients { count: scene.clients, screens, acknowledgements: VecDeque::new(), rng: Rng(2) };
    let mut tick =
        workload![walk.with(scene.bounds.map(metres)), Replicate::new().near::<Map>(256.0)];
    let one_thread = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    Contender::new(
        (zone, clients),
        move |(zone, clients)| {
            one_thread.install(|| {
                tick.run(zone);
                clients.exchange(zone.resource_mut());
            });
        },
        |(zone, clients)| {
            let bytes: usize =
                zone.resource::<Server>().packets().map(|(_, packet)| packet.len()).sum();
            assert!(bytes > 1150 * clients.count, "the packets are not full");
            let positions = zone.query::<query!(Walker { pos })>();
            checksum(positions.iter().map(|pos| pos.map(|it| (it * METRE as f32) as i32)))
        },
    )
}

fn enter(race: Race, scene: &Scene) -> Race {
    replicate::race(race, scene).enter(PLAIN, || contender(scene))
}

pub fn town(race: Race) -> Race {
    enter(race, &Scene::town())
}

pub fn country(race: Race) -> Race {
    enter(race, &Scene::country())
}
