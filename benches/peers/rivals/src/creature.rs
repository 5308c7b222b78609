//! The creature that most workloads are about, as a row and as components, and what it can gain.

use std::ops::Range;

use crate::rng::{Rng, hash};
use crate::size::sized;

pub const MILLION: usize = sized(1_000_000, 10_000);
pub const DT: f32 = 1.0 / 60.0;

#[derive(Clone, Copy)]
pub struct Creature {
    pub pos: [f32; 2],
    pub vel: [f32; 2],
    pub energy: f32,
    pub birth_t: f64,
}

macro_rules! components {
    ($($name:ident($field:ty)),*) => {$(
        #[derive(Default)]
        #[derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component)]
        pub struct $name(pub $field);

        /// Of specs's storages, only this one lends a slice in the order of the ids.
        impl specs::Component for $name {
            type Storage = specs::DefaultVecStorage<Self>;
        }
    )*};
}

components!(Pos([f32; 2]), Vel([f32; 2]), Energy(f32), BirthT(f64), Key(u32), Data(f32));

/// What a creature can gain and lose.
pub trait Optional: Copy + Default + Send + Sync + 'static {
    /// The value for the `n`th to gain one.
    fn nth(n: usize) -> Self;
    fn fingerprint(self) -> u64;
}

#[derive(Clone, Copy, Default, flecs_ecs::macros::Component, shipyard::Component)]
pub struct Hungry;

impl Optional for Hungry {
    #[inline]
    fn nth(_: usize) -> Self {
        Self
    }

    fn fingerprint(self) -> u64 {
        0
    }
}

#[derive(Clone, Copy, Default, flecs_ecs::macros::Component, shipyard::Component)]
pub struct Boost(pub f32);

impl Optional for Boost {
    #[inline]
    fn nth(n: usize) -> Self {
        Self(n as i32 as f32)
    }

    fn fingerprint(self) -> u64 {
        self.0.to_bits().into()
    }
}

macro_rules! vectors {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Default, flecs_ecs::macros::Component, shipyard::Component)]
        pub struct $name(pub [f32; 2]);

        impl Optional for $name {
            fn nth(n: usize) -> Self {
                Self(creature_and_key(n).0.vel)
            }

            fn fingerprint(self) -> u64 {
                vector_fingerprint(&self.0)
            }
        }
    )*};
}

vectors!(Drift, Wind);

/// A creature as the peers store it: a component for each field.
pub type Components = (Pos, Vel, Energy, BirthT);

impl Creature {
    #[inline(always)]
    pub fn components(&self) -> Components {
        (Pos(self.pos), Vel(self.vel), Energy(self.energy), BirthT(self.birth_t))
    }
}

/// Creature number `n`, and the key that it has in the tick workloads.
#[inline]
pub fn creature_and_key(n: usize) -> (Creature, u32) {
    let mut rng = Rng(n as u64);
    let pos = [(); 2].map(|()| rng.unit() * 1000.0);
    let vel = [(); 2].map(|()| rng.unit() * 2.0 - 1.0);
    let energy = rng.below(100) as f32;
    (Creature { pos, vel, energy, birth_t: n as f64 }, rng.draw() as u32)
}

pub fn creatures(count: usize) -> impl Iterator<Item = Creature> {
    numbered(0..count)
}

pub fn numbered(numbers: Range<usize>) -> impl Iterator<Item = Creature> {
    numbers.map(|n| creature_and_key(n).0)
}

#[inline(always)]
pub fn advance(pos: &mut [f32; 2], vel: &[f32; 2]) {
    pos[0] += vel[0] * DT;
    pos[1] += vel[1] * DT;
}

/// For the peers that lend whole columns.
#[inline]
pub fn advance_all(pos: &mut [Pos], vel: &[Vel]) {
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance(&mut pos.0, &vel.0));
}

/// Every contender does the same operations on a creature, so even its floats have the same bits.
pub fn fingerprint((pos, energy, birth_t): (&[f32; 2], &f32, &f64)) -> u64 {
    hash([
        pos[0].to_bits().into(),
        pos[1].to_bits().into(),
        energy.to_bits().into(),
        birth_t.to_bits(),
    ])
}

pub fn vector_fingerprint(vector: &[f32; 2]) -> u64 {
    hash(vector.map(|x| x.to_bits().into()))
}

pub fn component_fingerprint((pos, energy, birth_t): (&Pos, &Energy, &BirthT)) -> u64 {
    fingerprint((&pos.0, &energy.0, &birth_t.0))
}
