//! A game's tick: twelve systems of one line each, over the same units.

mod hand;
mod libraries;
pub mod rules;

use self::rules::{SIDE, Vector};
use crate::race::Race;
use crate::rng::{Rng, hash};

#[derive(Clone, Copy)]
pub struct Unit {
    pub pos: Vector,
    pub vel: Vector,
    pub acc: Vector,
    pub goal: Vector,
    pub hp: f32,
    pub energy: f32,
    pub cooldown: f32,
    pub age: u32,
}

pub fn units(count: usize) -> impl ExactSizeIterator<Item = Unit> {
    (0..count).map(|n| {
        let mut rng = Rng(n as u64);
        let [pos, goal] = [(); 2].map(|()| [rng.unit() * SIDE, rng.unit() * SIDE]);
        let (energy, cooldown) = (rng.unit() * 100.0, rng.unit() * 2.0);
        Unit { pos, vel: [0.0; 2], acc: [0.0; 2], goal, hp: 50.0, energy, cooldown, age: 0 }
    })
}

/// Every rule has a part in it.
pub fn fingerprint((pos, hp, age): (&Vector, &f32, &u32)) -> u64 {
    hash([pos[0].to_bits(), pos[1].to_bits(), hp.to_bits(), *age].map(u64::from))
}

pub fn race(race: Race, count: usize, threads: usize) -> Race {
    let race =
        race.turns(15, 2).steps_per_sample((200_000 / count).clamp(1, crate::size::sized(2000, 2)));
    let race = race
        .enter("hand", || hand::in_passes(count))
        .enter("hand_tiled", || hand::in_tiles(count, threads))
        .enter("hecs", || libraries::hecs(count));
    if threads == 1 {
        return race;
    }
    race.enter("bevy", || libraries::bevy(count, threads))
        .enter("flecs", || libraries::flecs(count, threads))
}
