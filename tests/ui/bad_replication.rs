use ecs::prelude::*;

#[derive(Archetype)]
#[ecs(replicate(priority = 17))]
struct TooUrgent;

#[derive(Archetype)]
#[ecs(replicate(always, owner))]
struct Both;

#[derive(Archetype)]
struct Fields {
    #[ecs(replicate(steps = 0.5))]
    misspelt: f32,
    #[ecs(replicate(step = 0))]
    stepless: f32,
    #[ecs(link, replicate(step = 1))]
    link: Option<Id<Fields>>,
    #[ecs(replicate(step = 1), replicate(step = 2))]
    twice: f32,
}

#[derive(Archetype)]
struct Roles {
    #[ecs(replicate(input, owner))]
    both_ways: f32,
    #[ecs(replicate(holder))]
    no_link: Id<Fields>,
    #[ecs(link, replicate(input))]
    linked_input: Option<Id<Fields>>,
    #[ecs(replicate(layer))]
    room: u8,
    #[ecs(replicate(layer))]
    floor: u8,
}

subscription! {
    #[ecs(replicate(priority = 2))]
    struct Urgent;

    struct Driving { #[ecs(replicate(input))] wheel: f32 }
}

ecs::relation! {
    #[ecs(replicate(always))]
    struct Knows(Fields -> Fields);
}

fn main() {}
