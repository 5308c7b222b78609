use ecs::prelude::*;

#[derive(Archetype)]
struct Rabbit {
    pos: f32,
    vel: f32,
}

subscription! { struct Tired; }

world! { struct Meadow { archetypes: [Rabbit(Tired)], resources: { dt: f32 }, events: [u32] } }

#[derive(Archetype)]
struct Fox {
    pos: f32,
}

type Clock<'w> = ResMut<'w, f32>;

#[system]
fn unlisted_archetype(fox: each!(Fox { mut pos })) {
    *fox.pos += 1.0;
}

#[system]
fn unlisted_resource(rabbit: each!(Rabbit { mut pos }), dt: Res<f64>) {
    *rabbit.pos += *dt as f32;
}

#[system]
fn hidden_write(rabbit: each!(Rabbit { pos }), mut dt: Clock) {
    *dt += rabbit.pos;
}

#[system]
fn configured(rabbit: each!(Rabbit { mut vel }), by: Config<f32>) {
    *rabbit.vel += *by;
}

#[system]
fn counts_in_a_scratch(rabbit: each!(Rabbit { mut pos }), mut seen: Scratch<f32>) {
    *seen += 1.0;
    *rabbit.pos = *seen;
}

world! { struct Unsorted { resources: { #[ecs(sorts_rows)] dt: f32 } } }

fn main() {
    let _: Workload<Meadow> = workload![unlisted_archetype];
    let _: Workload<Meadow> = workload![unlisted_resource];
    let _: Workload<Meadow> = workload![hidden_write];
    let _: Workload<Meadow> = workload![configured];
    let _: Workload<Meadow> = workload![counts_in_a_scratch];
}
