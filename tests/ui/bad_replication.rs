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

subscription! {
    #[ecs(replicate(priority = 2))]
    struct Urgent;
}

ecs::relation! {
    #[ecs(replicate)]
    struct Knows(Fields -> Fields);
}

fn main() {}
