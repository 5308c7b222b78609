//! A million timers, of which a thousand fall due in each tick and are set again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecs::prelude::*;
use ecs::sim::{Clock, Live, Timers, next_tick};
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::{hash, unordered};

use crate::PLAIN;

/// A thousand ticks later on average.
fn next(entity: u32, now: u64) -> u64 {
    now + 1 + hash([entity.into(), now]) % 1999
}

#[derive(Archetype)]
struct Sleeper;

world! { struct Dormitory { archetypes: [Sleeper], resources: { clock: Clock, timers: Timers<Sleeper> } } }

#[system]
fn wake(mut timers: Live<Timers<Sleeper>>, clock: Res<Clock>) {
    while let Some((id, ())) = timers.next_due(clock.tick()) {
        timers.set(id, next(id.to_bits() as u32, clock.tick()), ());
    }
}

pub fn race(race: Race) -> Race {
    race.steps_per_sample(20)
        .warm_up(3000)
        .enter("hand", || {
            // It cannot cancel a timer, or tell that its entity has died.
            let heap = BinaryHeap::from_iter(
                (0..MILLION as u32).map(|entity| Reverse((next(entity, 0), entity))),
            );
            Contender::new(
                (heap, 0),
                |(heap, now)| {
                    *now += 1;
                    while let Some(mut first) = heap.peek_mut().filter(|it| it.0.0 <= *now) {
                        first.0.0 = next(first.0.1, *now);
                    }
                },
                |(heap, _)| {
                    unordered(
                        heap.iter().map(|&Reverse((tick, entity))| hash([tick, entity.into()])),
                    )
                },
            )
        })
        .enter(PLAIN, || {
            let mut world =
                Dormitory::new(DormitoryResources { clock: Clock::new(1), timers: Timers::new() });
            let (ids, mut tick) =
                (world.spawn_batch((0..MILLION).map(|_| Sleeper)), workload![next_tick, wake]);
            let mut timers = Live::<Timers<Sleeper>>::of(&mut world);
            ids.into_iter().for_each(|id| _ = timers.set(id, next(id.to_bits() as u32, 0), ()));
            Contender::new(
                world,
                move |world| tick.run(world),
                |world| {
                    let timers = world.resource::<Timers<Sleeper>>().iter();
                    unordered(
                        timers.map(|(id, tick, ())| hash([tick, (id.to_bits() as u32).into()])),
                    )
                },
            )
        })
}
