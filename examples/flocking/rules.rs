//! Birds on a torus, each of which steers towards, away from and along with those that it sees.

use ecs::prelude::*;
use ecs::sim::*;
use ecs::spatial::*;
use glam::DVec2;

#[derive(Archetype)]
pub struct Bird {
    pub pos: DVec2,
    pub vel: DVec2,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub side: f64,
    pub birds: u32,
    pub sight: f64,
}

pub type Sky = grid!(Bird { pos });

world! {
    pub struct Model { archetypes: [Bird], resources: { clock: Clock, rules: Rules, sky: Sky } }
}

pub fn new(rules: Rules, seed: u64) -> Result<Model, LayoutError> {
    let sky = Grid::new(GridLayout::wrapping([0.0; 2], [rules.side; 2], rules.sight)?);
    let (mut model, mut dice) =
        (Model::new(ModelResources { clock: Clock::new(seed), rules, sky }), Dice::new(seed));
    let mut pair = |from, to| DVec2::new(dice.range(from..to), dice.range(from..to));
    model.spawn_batch(
        (0..rules.birds).map(|_| Bird { pos: pair(0.0, rules.side), vel: pair(-1.0, 1.0) }),
    );
    Ok(model)
}

pub fn tick() -> Workload<Model> {
    workload![next_tick, fly]
}

#[system]
fn fly(
    mut birds: query!(Bird { mut pos, mut vel }),
    (sky, mut dice, rules): (Near<Sky>, Dice, Res<Rules>),
) {
    for bird in birds.shuffled(&mut dice) {
        let (Some((&here, _)), mut pull, mut seen) = (birds.get(bird), DVec2::ZERO, 0.0_f64) else {
            continue;
        };
        // The grid has them as they were before the tick, and none has flown further than 1 since.
        let others = sky.within(here, rules.sight + 1.0).filter(|hit| hit.slot != bird);
        for (&there, &vel) in others.filter_map(|hit| birds.get(hit.slot)) {
            let way = DVec2::from(sky.layout().offset(here, there));
            if way.length_squared() <= rules.sight * rules.sight {
                let cohesion = if way.length_squared() < 1.0 { 0.03 - 0.015 } else { 0.03 };
                (pull, seen) = (pull + cohesion * way + 0.05 * vel, seen + 1.0);
            }
        }
        let Some((pos, vel)) = birds.get_mut(bird) else { continue };
        *vel = (*vel + pull / seen.max(1.0)).normalize_or_zero();
        *pos = sky.layout().wrap(here + *vel).into();
    }
}
