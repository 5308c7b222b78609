//! The examples' own rules for three agent-based models.

#![expect(dead_code, reason = "each example has a `main`")]

#[path = "../../../../examples/flocking/main.rs"]
mod birds;
#[path = "../../../../examples/wolf_sheep/main.rs"]
mod meadow;
#[path = "../../../../examples/schelling/main.rs"]
mod town;

use ecs::prelude::*;
use rayon::ThreadPoolBuilder;
use rivals::race::{Contender, Race};
use rivals::workloads::models::{Size, flocking, runs, schelling, wolf_sheep};

use crate::PLAIN;

fn contender<W: World + Send>(
    start: impl Fn(u64) -> W + 'static,
    (mut tick, ticks): (Workload<W>, usize),
    outcome: impl Fn(&W) -> f64 + 'static,
) -> Contender {
    let one_thread = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    runs(start, move |world| {
        one_thread.install(|| (0..ticks).for_each(|_| tick.run(world)));
        outcome(world)
    })
}

pub fn schelling(race: Race, size: Size) -> Race {
    let (side, agents) = schelling::scene(size);
    let rules = town::Rules {
        side: side as u32,
        agents: agents as u32,
        radius: schelling::RADIUS as u32,
        need: schelling::NEED,
    };
    schelling::race(race, size).enter(PLAIN, || {
        let happy = |model: &town::Model| model.group_len::<town::Agent, town::Happy>() as f64;
        contender(
            move |seed| town::start(rules.clone(), seed).unwrap(),
            (workload![town::settle], schelling::TICKS),
            happy,
        )
    })
}

pub fn flocking(race: Race, size: Size) -> Race {
    let scene @ flocking::Scene { side, birds, sight } = flocking::scene(size);
    let rules = birds::Rules { side, birds: birds as u32, sight };
    flocking::race(race, size).enter(PLAIN, || {
        contender(
            move |seed| birds::start(rules.clone(), seed).unwrap(),
            (workload![birds::fly], flocking::TICKS),
            move |model| {
                flocking::company(
                    scene,
                    &Vec::from_iter(
                        model
                            .query::<query!(birds::Bird { pos })>()
                            .iter()
                            .map(|pos| pos.to_array()),
                    ),
                )
            },
        )
    })
}

pub fn wolf_sheep(race: Race, size: Size) -> Race {
    let wolf_sheep::Scene { side, counts, regrow, breeds } = wolf_sheep::scene(size);
    let ([sheep, wolves], [sheep_breeds, wolf_breeds]) =
        (counts.map(|it| it as u32), breeds.map(f64::from));
    let rules =
        meadow::Rules { side: side as u32, sheep, wolves, regrow, sheep_breeds, wolf_breeds };
    wolf_sheep::race(race, size).enter(PLAIN, || {
        let sheep = |model: &meadow::Model| model.count::<meadow::Sheep>() as f64;
        contender(
            move |seed| meadow::start(rules.clone(), seed).unwrap(),
            (workload![meadow::graze, meadow::hunt, meadow::regrow], wolf_sheep::TICKS),
            sheep,
        )
    })
}
