pub use ecs::prelude::*;

#[derive(Archetype)]
pub struct Creature {
    pub pos: f32,
    pub vel: f32,
    #[allow(dead_code)]
    secret: u8,
}

#[derive(Archetype)]
pub struct Rock {
    pub pos: f32,
}

subscription! {
    pub struct Hungry;
    pub struct Asleep { pub wake_at: u64 }
    pub struct Unlisted;
}

pub struct Clock;

world! {
    pub struct Sim {
        archetypes: [Creature(Hungry, Asleep)],
        resources: { clock: Clock },
    }
}
