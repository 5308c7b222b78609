//! `pos += vel·dt` on a million creatures of 64 bytes, of which it needs 16: as structs and as
//! columns, each with the cold fields split off and not.

use ecs::prelude::*;
use rivals::creature::{MILLION, advance, creatures, vector_fingerprint};
use rivals::race::{Contender, Race};
use rivals::rng::unordered;

use crate::PLAIN;

type Records = [u64; 6];

#[derive(Archetype)]
struct Unsplit {
    pos: [f32; 2],
    vel: [f32; 2],
    records: Records,
}

#[derive(Archetype)]
struct Split {
    pos: [f32; 2],
    vel: [f32; 2],
    #[ecs(cold)]
    records: Records,
}

world! {
    struct Sim { archetypes: [Unsplit, Split] }
}

fn checksum<'a>(positions: impl Iterator<Item = &'a [f32; 2]>) -> u64 {
    unordered(positions.map(vector_fingerprint))
}

macro_rules! columns {
    ($archetype:ident) => {{
        let mut sim = Sim::new();
        sim.spawn_batch(creatures(MILLION).map(|it| $archetype { pos: it.pos, vel: it.vel, records: [1; 6] }));
        let step = |sim: &mut Sim| {
            sim.query_mut::<query!($archetype { mut pos, vel })>().for_each(|(pos, vel)| advance(pos, vel));
        };
        Contender::new(sim, step, |sim| checksum(sim.query::<query!($archetype { pos })>().iter()))
    }};
}

fn structs() -> Contender {
    let all = creatures(MILLION).map(|it| Unsplit { pos: it.pos, vel: it.vel, records: [1; 6] });
    Contender::new(
        Vec::from_iter(all),
        |all| all.iter_mut().for_each(|it| advance(&mut it.pos, &it.vel)),
        |all| checksum(all.iter().map(|it| &it.pos)),
    )
}

fn hot_structs() -> Contender {
    Contender::new(
        Vec::from_iter(creatures(MILLION).map(|it| (it.pos, it.vel))),
        |all| all.iter_mut().for_each(|(pos, vel)| advance(pos, vel)),
        |all| checksum(all.iter().map(|it| &it.0)),
    )
}

pub fn race(race: Race) -> Race {
    race.enter("hand_structs", structs)
        .enter("hand_structs_split", hot_structs)
        .enter(PLAIN, || columns!(Unsplit))
        .enter("slotwise_split", || columns!(Split))
}
