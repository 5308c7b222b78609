//! Motion over a million creatures of three kinds, and then `vel += target.pos·dt` for a random target of
//! any kind. `hand` has three sets of `Vec`s, and an enum of row numbers.

use ecs::prelude::*;
use rivals::creature::{MILLION, advance, creatures, vector_fingerprint};
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, unordered};

use crate::PLAIN;
use crate::worlds::on_one_thread;

macro_rules! kinds {
    ($($name:ident),*) => {$(
        #[derive(Archetype)]
        struct $name {
            pos: [f32; 2],
            vel: [f32; 2],
            #[ecs(link)]
            target: Option<Fighter>,
        }
    )*};
}

kinds!(Player, Npc, Turret);

ecs::family! { enum Fighter { Player, Npc, Turret } }

world! {
    struct Sim { archetypes: [Player, Npc, Turret] }
}

#[system]
fn motion(mut all: query!(Fighter { mut pos, vel })) {
    all.for_each(|(pos, vel)| advance(pos, vel));
}

#[system]
fn follow(mut all: query!(Fighter { mut vel, target }), places: query!(Fighter { pos })) {
    all.for_each(|(vel, target)| {
        if let Some(pos) = places.get(target) {
            advance(vel, pos);
        }
    });
}

/// For each creature: the number of its target. A creature's kind is its number modulo three.
fn targets() -> impl Iterator<Item = usize> {
    let mut rng = Rng(16);
    (0..MILLION).map(move |_| rng.below(MILLION))
}

fn plain() -> Contender {
    let mut sim = Sim::new();
    let spawn = |(nth, it): (usize, rivals::creature::Creature)| match nth % 3 {
        0 => sim.spawn(Player { pos: it.pos, vel: it.vel, target: None }).into(),
        1 => sim.spawn(Npc { pos: it.pos, vel: it.vel, target: None }).into(),
        _ => sim.spawn(Turret { pos: it.pos, vel: it.vel, target: None }).into(),
    };
    let ids: Vec<Fighter> = creatures(MILLION).enumerate().map(spawn).collect();
    let mut links = sim.query_mut::<query!(Fighter { mut target })>();
    for (&id, target) in ids.iter().zip(targets()) {
        links.get_mut(id).expect("none has died").set(ids[target]);
    }
    let mut tick = on_one_thread(workload![motion, follow]);
    let checksum = |sim: &mut Sim| {
        unordered(sim.query::<query!(Fighter { vel })>().iter().map(vector_fingerprint))
    };
    Contender::new(sim, move |sim| tick.run(sim), checksum)
}

#[derive(Clone, Copy)]
enum Row {
    Player(u32),
    Npc(u32),
    Turret(u32),
}

#[derive(Default)]
struct Kinds {
    pos: [Vec<[f32; 2]>; 3],
    vel: [Vec<[f32; 2]>; 3],
    targets: [Vec<Row>; 3],
}

fn hand() -> Contender {
    let mut all = Kinds::default();
    for (nth, (it, target)) in creatures(MILLION).zip(targets()).enumerate() {
        all.pos[nth % 3].push(it.pos);
        all.vel[nth % 3].push(it.vel);
        all.targets[nth % 3]
            .push([Row::Player, Row::Npc, Row::Turret][target % 3](target as u32 / 3));
    }
    let step = |Kinds { pos, vel, targets }: &mut Kinds| {
        for (pos, vel) in pos.iter_mut().zip(&*vel) {
            pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance(pos, vel));
        }
        for (vel, targets) in vel.iter_mut().zip(&*targets) {
            vel.iter_mut().zip(targets).for_each(|(vel, &target)| {
                advance(
                    vel,
                    match target {
                        Row::Player(row) => &pos[0][row as usize],
                        Row::Npc(row) => &pos[1][row as usize],
                        Row::Turret(row) => &pos[2][row as usize],
                    },
                );
            });
        }
    };
    Contender::new(all, step, |all| unordered(all.vel.iter().flatten().map(vector_fingerprint)))
}

pub fn race(race: Race) -> Race {
    race.turns(11, 3).enter("hand", hand).enter(PLAIN, plain)
}
