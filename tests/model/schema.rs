//! A world with every kind of column, link and group.

use std::sync::Arc;

use ecs::prelude::*;

#[derive(Archetype)]
pub struct Ant {
    #[ecs(tracked)]
    pub value: u32,
    /// Its count of owners shows a value that is leaked or dropped twice.
    #[ecs(stable)]
    pub token: Arc<()>,
    #[ecs(link)]
    pub friend: Option<Id<Ant>>,
    #[ecs(link(cascade))]
    pub nest: Option<Id<Nest>>,
}

#[derive(Archetype)]
pub struct Nest {
    #[ecs(tracked)]
    pub value: u32,
    #[ecs(link(index))]
    pub queen: Option<Id<Ant>>,
}

subscription! {
    pub struct Red;
    pub struct Big;

    pub struct Load {
        pub weight: u32,
        #[ecs(stable, cold)]
        pub token: Arc<()>,
        #[ecs(link(index))]
        pub taker: Option<Id<Ant>>,
    }
}

world! {
    pub struct Colony {
        archetypes: [Ant(Red, Big, Load), Nest(Red)],
        groups: [Ant: Red, Ant: Red + Load, Ant: Big + Load, Nest: Red],
        resources: { seen: Seen },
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
    /// Each parent with its child.
    pub born: Vec<[Id<Ant>; 2]>,
}
