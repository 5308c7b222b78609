//! `pos += vel·dt` on a million creatures of 64 bytes, of which it needs 16: as structs and as
//! columns, each with the cold fields split off and not.

use ecs::prelude::*;

use crate::creature::{MILLION, advance, creatures};
use crate::race::Race;
use crate::rng::{hash, unordered};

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
    unordered(positions.map(|pos| hash(pos.map(|x| x.to_bits().into()))))
}

macro_rules! enter_columns {
    ($race:expr, $name:literal, $archetype:ident) => {{
        let mut sim = Sim::new();
        sim.spawn_batch(creatures(MILLION).map(|it| $archetype { pos: it.pos, vel: it.vel, records: [1; 6] }));
        let step = |sim: &mut Sim| {
            sim.query_mut::<query!($archetype { mut pos, vel })>().for_each(|(pos, vel)| advance(pos, vel));
        };
        $race.enter($name, sim, step, |sim| checksum(sim.query::<query!($archetype { pos })>().iter()))
    }};
}

pub fn race() -> Race {
    let structs =
        creatures(MILLION).map(|it| Unsplit { pos: it.pos, vel: it.vel, records: [1; 6] });
    let hot_structs = creatures(MILLION).map(|it| (it.pos, it.vel));
    let race = Race::new(1)
        .enter(
            "hand_structs",
            Vec::from_iter(structs),
            |all| all.iter_mut().for_each(|it| advance(&mut it.pos, &it.vel)),
            |all| checksum(all.iter().map(|it| &it.pos)),
        )
        .enter(
            "hand_structs_split",
            Vec::from_iter(hot_structs),
            |all| all.iter_mut().for_each(|(pos, vel)| advance(pos, vel)),
            |all| checksum(all.iter().map(|it| &it.0)),
        );
    let race = enter_columns!(race, "slotwise", Unsplit);
    enter_columns!(race, "slotwise_split", Split)
}
