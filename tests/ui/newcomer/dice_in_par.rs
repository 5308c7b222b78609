use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf], resources: { clock: ecs::sim::Clock } }
}

#[system]
fn act(mut wolves: query!(Wolf { mut pos }), mut dice: ecs::sim::Dice) {
    wolves.par_for_each(|pos| *pos += dice.range(0.0..1.0));
}

fn main() {}
