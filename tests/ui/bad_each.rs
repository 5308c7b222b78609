use ecs::prelude::*;

#[derive(Archetype)]
struct Rabbit {
    pos: f32,
    vel: f32,
}

subscription! { struct Tired; }

world! { struct Meadow { archetypes: [Rabbit(Tired)], resources: { dt: f32 }, events: [u32] } }

#[system]
fn misspelt_column(rabbit: each!(Rabbit { mut poss })) {
    *rabbit.poss += 1.0;
}

#[system]
fn unlisted_field(rabbit: each!(Rabbit { mut pos })) {
    *rabbit.pos += rabbit.vel;
}

#[system]
fn forgotten_mut(rabbit: each!(Rabbit { pos })) {
    *rabbit.pos += 1.0;
}

#[system]
fn forgotten_star(rabbit: each!(Rabbit { mut pos })) {
    rabbit.pos += 1.0;
}

#[system]
fn writes_a_resource(rabbit: each!(Rabbit { pos }), mut dt: ResMut<f32>) {
    *dt += rabbit.pos;
}

#[system]
fn reads_events(_: each!(Rabbit), mut bells: EventReader<u32>) {
    bells.read().count();
}

#[system]
fn writes_others(rabbit: each!(Rabbit { pos }), mut others: query!(Rabbit { mut vel })) {
    others.for_each(|vel| *vel += rabbit.pos);
}

#[system]
fn reads_what_it_writes(rabbit: each!(Rabbit { mut pos }), others: query!(Rabbit { pos })) {
    *rabbit.pos += others.len() as f32;
}

#[system]
fn two_entities(_a: each!(Rabbit { pos }), _b: each!(Rabbit { vel })) {}

#[system]
fn a_pattern((pos, vel): each!(Rabbit { mut pos, vel })) {
    *pos += vel;
}

fn no_attribute(rabbit: each!(Rabbit { mut pos })) {
    *rabbit.pos += 1.0;
}

fn main() {
    let _: Workload<Meadow> = workload![misspelt_column];
    let _: Workload<Meadow> = workload![unlisted_field, forgotten_mut, forgotten_star];
    let _: Workload<Meadow> = workload![writes_a_resource, reads_events, writes_others];
    let _: Workload<Meadow> = workload![reads_what_it_writes, two_entities, a_pattern, no_attribute];
}
