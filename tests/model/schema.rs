//! A world with every kind of column, link and group.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::token::Token;

#[derive(Archetype, Clone, Serialize, Deserialize)]
pub struct Ant {
    #[ecs(tracked)]
    pub value: u32,
    #[ecs(stable)]
    pub token: Token,
    #[ecs(link)]
    pub friend: Option<Id<Ant>>,
    #[ecs(link(cascade))]
    pub nest: Option<Id<Nest>>,
}

#[derive(Archetype)]
pub struct Nest {
    #[ecs(tracked)]
    pub value: u32,
    pub token: Token,
    #[ecs(link(index))]
    pub queen: Option<Id<Ant>>,
}

subscription! {
    pub struct Red;
    pub struct Big;

    pub struct Load {
        #[ecs(tracked)]
        pub weight: u32,
        #[ecs(stable, cold)]
        pub token: Token,
        #[ecs(link(index))]
        pub taker: Option<Id<Ant>>,
    }
}

world! {
    pub struct Colony {
        archetypes: [Ant(Red, Big, Load), Nest(Red)],
        groups: [Ant: Red, Ant: Red + Load, Ant: Big + Load, Nest: Red],
        resources: { #[ecs(transient)] seen: Seen, ticks: u32 },
        events: [
            Spawned<Ant>,
            Despawned<Ant>,
            Subscribed<Ant, Load>,
            Unsubscribed<Ant, Load>,
            LinkBroken<field!(Nest.queen)>,
        ],
    }
}

/// What systems leave for the test to read.
#[derive(Default)]
pub struct Seen {
    pub changed: Vec<Id<Ant>>,
    pub reloaded: Vec<Id<Ant>>,
    /// Each ant that a tick got to, with the child that it had.
    pub bred: Vec<(Id<Ant>, Option<Id<Ant>>)>,
}

impl Colony {
    pub fn empty() -> Self {
        Self::new(ColonyResources { seen: Seen::default(), ticks: 0 })
    }
}
