use ecs::prelude::*;
use ecs::spatial::{Near, grid};

#[derive(Archetype)]
struct Fish {
    x: f32,
    y: f32,
    mass: f32,
}

type Shoal = grid!(Fish { x, y, mass });

world! { struct Sea { archetypes: [Fish], resources: { shoal: Shoal } } }

#[system]
fn swim(_shoal: Near<Shoal>) {}

fn main() {
    let _: Workload<Sea> = workload![swim];
}
