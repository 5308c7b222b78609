//! A world with a family, states, indexes and relations.

use ecs::prelude::*;
use ecs::relation::PairBroken;
use serde::{Deserialize, Serialize};

use crate::token::Token;

macro_rules! insects {
    ($($name:ident),*) => {$(
        #[derive(Archetype)]
        pub struct $name {
            #[ecs(index(unique))]
            pub hive: u8,
            #[ecs(link(index))]
            pub rival: Option<Insect>,
        }
    )*};
}

insects!(Bee, Wasp, Moth);

ecs::family! { pub enum Insect { Bee, Wasp, Moth } }

subscription! {
    #[derive(Clone)]
    pub enum Mood { Calm, Angry { #[ecs(index)] heat: u8, token: Token }, Asleep }
}

ecs::relation! {
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Fears(Insect -> Insect) { pub much: u32, pub token: Token }

    #[derive(Clone, Serialize, Deserialize)]
    pub struct Knows(Insect <-> Insect) { pub much: u32 }
}

world! {
    pub struct Swarm {
        archetypes: [Moth(enum Mood), Bee(enum Mood), Wasp(enum Mood)],
        groups: [Insect: Angry, Bee: Calm],
        relations: [Fears, Knows],
        events: [PairBroken<Fears>],
    }
}
