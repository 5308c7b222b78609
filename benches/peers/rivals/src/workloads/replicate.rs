//! Everyone walks, and each client gets a packet about its nearest 256 within 256 m.

use umwelt::{ClientLimits, EntityId, Fixed, Game, Pos3, Step, WorldConfig, WorldSimulation};

use crate::race::{Contender, Race};
use crate::rng::{Rng, hash, unordered};
use crate::size::sized;

/// Positions are whole numbers of these to a metre, which an `f32` holds exactly too.
pub const METRE: i32 = 1024;
/// 2 m/s at 20 ticks a second, so that every position changes by a step in every tick.
const STRIDE: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Walker {
    pub pos: [i32; 3],
    pub vel: [i32; 2],
}

#[derive(Clone)]
pub struct Scene {
    /// The first are the clients.
    pub walkers: Vec<Walker>,
    pub clients: usize,
    /// They turn back beyond these, along both axes.
    pub bounds: [i32; 2],
}

impl Scene {
    fn new(walkers: usize, clients: usize, metres: [i32; 2]) -> Self {
        let (mut rng, [low, high]) = (Rng(1), [metres[0] + 1, metres[1] - 1].map(|it| it * METRE));
        let walker = |_| {
            let [x, y] = [0; 2].map(|_| low + rng.below((high - low) as usize) as i32);
            let (sin, cos) = (rng.unit() * std::f32::consts::TAU).sin_cos();
            let vel = [cos, sin].map(|it| (it * STRIDE * METRE as f32) as i32);
            Walker { pos: [x, y, rng.below(2 * METRE as usize) as i32], vel }
        };
        Self { walkers: (0..walkers).map(walker).collect(), clients, bounds: [low, high] }
    }

    pub fn town() -> Self {
        Self::new(sized(8192, 512), sized(8192, 16), [2048, 2176])
    }

    pub fn country() -> Self {
        Self::new(sized(50_000, 500), sized(10_000, 16), [0, sized(4096, 400)])
    }
}

/// The contenders' packets differ, so they agree only on where everyone has walked.
pub fn checksum(positions: impl Iterator<Item = [i32; 3]>) -> u64 {
    unordered(positions.map(|pos| hash(pos.map(|it| it as u64))))
}

impl Game for Scene {
    fn step(&mut self, world: &mut Step<'_>) {
        if world.entity_count() == 0 {
            for &Walker { pos: [x, y, z], .. } in &self.walkers {
                world.spawn(Pos3::new(Fixed::from_raw(x), Fixed::from_raw(y), Fixed::from_raw(z)));
            }
            return;
        }
        let (xs, ys, ..) = world.positions_mut();
        for (axis, column) in [xs, ys].into_iter().enumerate() {
            for (at, Walker { vel, .. }) in column.iter_mut().zip(&mut self.walkers) {
                *at = Fixed::from_raw(at.raw() + vel[axis]);
                if at.raw() < self.bounds[0] || at.raw() > self.bounds[1] {
                    vel[axis] = -vel[axis];
                }
            }
        }
    }
}

/// A sample is a whole round of Slotwise's staggered searches.
pub fn race(race: Race, scene: &Scene) -> Race {
    race.steps_per_sample(8).warm_up(24).turns(8, 1).enter("umwelt", || {
        let mut simulation = WorldSimulation::new(WorldConfig::default(), scene.clone());
        simulation.set_thread_count(1);
        simulation.tick();
        let ids = |count: usize| (0..count as u32).map(EntityId::from_raw);
        ids(scene.clients)
            .for_each(|id| _ = simulation.register_viewer(id, ClientLimits::default()));
        Contender::new(
            simulation,
            |simulation| _ = simulation.tick(),
            move |simulation| {
                let positions =
                    ids(simulation.entity_count()).filter_map(|id| simulation.position(id));
                checksum(positions.map(|pos| [pos.x, pos.y, pos.z].map(Fixed::raw)))
            },
        )
    })
}
