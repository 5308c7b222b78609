//! A random 1% of a million creatures enter one of four states, and then each state has its loop. `hand`
//! has a `u8` column, which it scans four times. `hand_masked` multiplies by zero in place of a branch,
//! which only work as simple as this allows.

use ecs::prelude::*;
use rivals::creature::{MILLION, advance, creatures, vector_fingerprint};
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, unordered};

use crate::PLAIN;
use crate::worlds::on_one_thread;

#[derive(Archetype)]
struct Creature {
    pos: [f32; 2],
    vel: [f32; 2],
}

subscription! {
    #[derive(Clone, Copy)]
    enum Mode { Idle, Walking, Chasing, Fleeing }
}

const MODES: [Mode; 4] = [Mode::Idle, Mode::Walking, Mode::Chasing, Mode::Fleeing];
const SPEEDS: [f32; 4] = [0.25, 1.0, 2.0, -3.0];

world! {
    struct Sim { archetypes: [Creature(enum Mode)] }
}

#[system]
fn walk<S: Subscription>(mut all: query!(Creature { mut pos, vel }, with S), speed: Config<f32>) {
    all.for_each(|(pos, vel)| advance(pos, &vel.map(|it| it * *speed)));
}

/// Creatures by number, each with the number of its new state.
fn changes(rng: &mut Rng) -> impl Iterator<Item = (usize, usize)> {
    (0..MILLION / 100).map(|_| (rng.below(MILLION), rng.below(4)))
}

fn plain() -> Contender {
    let (mut sim, mut rng) = (Sim::new(), Rng(17));
    let rows =
        creatures(MILLION).map(|it| (Creature { pos: it.pos, vel: it.vel }, MODES[rng.below(4)]));
    let ids = sim.spawn_batch_with(rows);
    let mut tick = on_one_thread(workload![
        walk::<Idle>.with(SPEEDS[0]),
        walk::<Walking>.with(SPEEDS[1]),
        walk::<Chasing>.with(SPEEDS[2]),
        walk::<Fleeing>.with(SPEEDS[3]),
    ]);
    let step = move |sim: &mut Sim| {
        changes(&mut rng).for_each(|(nth, mode)| _ = sim.subscribe(ids[nth], MODES[mode]));
        tick.run(sim);
    };
    let checksum = |sim: &mut Sim| {
        unordered(sim.query::<query!(Creature { pos })>().iter().map(vector_fingerprint))
    };
    Contender::new(sim, step, checksum)
}

/// `update` is given whether the row is in the state that the loop is for.
fn scanning(update: impl Fn(&mut [f32; 2], [f32; 2], bool) + 'static) -> Contender {
    let mut rng = Rng(17);
    let (pos, vel): (Vec<_>, Vec<_>) = creatures(MILLION).map(|it| (it.pos, it.vel)).unzip();
    let mut modes = Vec::from_iter((0..MILLION).map(|_| rng.below(4) as u8));
    let step = move |pos: &mut Vec<[f32; 2]>| {
        changes(&mut rng).for_each(|(nth, mode)| modes[nth] = mode as u8);
        for (wanted, speed) in (0..).zip(SPEEDS) {
            for ((pos, vel), &mode) in pos.iter_mut().zip(&vel).zip(&modes) {
                update(pos, vel.map(|it| it * speed), mode == wanted);
            }
        }
    };
    Contender::new(pos, step, |pos| unordered(pos.iter().map(vector_fingerprint)))
}

pub fn race(race: Race) -> Race {
    race.turns(11, 3)
        .enter("hand", || {
            scanning(|pos, vel, is_in| {
                if is_in {
                    advance(pos, &vel)
                }
            })
        })
        .enter("hand_masked", || {
            scanning(|pos, vel, is_in| advance(pos, &vel.map(|it| it * f32::from(is_in))))
        })
        .enter(PLAIN, plain)
}
