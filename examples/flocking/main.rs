//! Birds on a torus, each of which steers towards, away from and along with those that it sees.

use ecs::spatial::{Around, GridLayout, grid};
use ecs::study::prelude::*;
use glam::DVec2;

parameters! { pub struct Rules { side: f64 = 150.0, birds: u32 = 400, sight: f64 = 15.0 } }

#[derive(Archetype)]
pub struct Bird {
    pub pos: DVec2,
    vel: DVec2,
}

/// It carries each bird's velocity.
type Sky = grid!(Bird { pos, vel });

model! { pub struct Model { archetypes: [Bird], resources: { rules: Rules, sky: Sky } } }

#[system(turns)]
pub fn fly(me: each!(Bird { mut pos, mut vel }), mut sky: Around<Sky>, rules: Res<Rules>) {
    let seen = sky.within(*me.pos, rules.sight);
    let (count, mut pull) = (seen.len().max(1), DVec2::ZERO);
    for other in seen {
        let cohesion = if other.dist_sq < 1.0 { 0.03 - 0.015 } else { 0.03 };
        pull += cohesion * other.offset + 0.05 * other.carried;
    }
    *me.vel = (*me.vel + pull / count as f64).normalize_or_zero();
    *me.pos = sky.layout().wrap(*me.pos + *me.vel).into();
}

pub fn start(rules: Rules, seed: u64) -> Outcome<Model> {
    let (&Rules { side, birds, sight }, mut dice) = (&rules, Dice::new(seed));
    let sky = Sky::new(GridLayout::wrapping([0.0; 2], [side; 2], sight)?);
    let mut model = Model::new(seed, ModelResources { rules, sky });
    let mut pair = |from, to| DVec2::new(dice.range(from..to), dice.range(from..to));
    model.spawn_batch((0..birds).map(|_| Bird { pos: pair(0.0, side), vel: pair(-1.0, 1.0) }));
    Ok(model)
}

/// The length of the mean velocity.
fn alignment(model: &Model) -> f64 {
    let velocities = model.query::<query!(Bird { vel })>();
    velocities.iter().sum::<DVec2>().length() / velocities.len() as f64
}

fn main() -> ExitCode {
    let small = Rules { side: 100.0, birds: 200, sight: 5.0 };
    let huge = Rules { side: 1500.0, birds: 40_000, sight: 15.0 };
    Study::new(start, || workload![fly]).sizes(small, huge).measure("alignment", alignment).run()
}
