//! A change of schema reaches the rows in saved `Despawned` events as it does the columns.

use ecs::persist::{ErrorKind, Migration};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{refused, saved};

mod old {
    use super::*;

    #[derive(Archetype, Clone, Serialize, Deserialize)]
    pub struct Orc {
        pub name: String,
        pub euros: u32,
        pub speed: u8,
        pub luck: Option<u8>,
        #[ecs(link)]
        pub chief: Option<Id<Orc>>,
    }

    world! { pub struct Game { archetypes: [Orc], events: [Despawned<Orc>] } }
}

#[derive(Archetype, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[ecs(alias = "Orc")]
struct Goblin {
    #[ecs(link)]
    chief: Option<Id<Goblin>>,
    #[ecs(alias = "name")]
    title: String,
    #[ecs(alias = "euros")]
    cents: u32,
    speed: f32,
    #[ecs(default = 50)]
    mana: u32,
    #[ecs(link, default)]
    rival: Option<Id<Goblin>>,
}

world! { struct Game { archetypes: [Goblin], events: [#[ecs(alias = "Despawned<Orc>")] Despawned<Goblin>] } }

fn old_file() -> Vec<u8> {
    let mut game = old::Game::new();
    let orc = |name: &str, chief| old::Orc {
        name: name.into(),
        euros: 2,
        speed: 3,
        luck: Some(1),
        chief,
    };
    let chief = game.spawn(orc("chief", None));
    let fallen = [game.spawn(orc("first", Some(chief))), game.spawn(orc("second", None))];
    game.despawn_batch(fallen);
    saved(&game)
}

fn migration() -> Migration {
    Migration::new().convert("Goblin.speed", |old: u8| f32::from(old)).drop("Goblin.luck")
}

#[test]
fn defaults_aliases_conversions_and_drops_apply_once() {
    let (mut game, mut file) = (Game::new(), old_file());
    for _ in 0..2 {
        migration()
            .convert("Orc.euros", |euros: u32| euros * 100)
            .load(&mut game, &file[..])
            .unwrap();
        file = saved(&game);
    }
    let chief = game.query::<query!(Goblin { @id })>().single();
    let goblin = |title: &str, chief| Goblin {
        chief,
        title: title.into(),
        cents: 200,
        speed: 3.0,
        mana: 50,
        rival: None,
    };
    assert_eq!(*game.get(chief.unwrap()).unwrap().cents, 200);
    let rows = Vec::from_iter(game.read_events::<Despawned<Goblin>>().map(|it| it.row.clone()));
    assert_eq!(rows, [goblin("first", chief), goblin("second", None)]);
}

#[test]
fn a_conversion_that_would_apply_to_its_own_result_is_refused() {
    let migration = migration().convert("Goblin.cents", |euros: u32| euros * 100);
    refused(
        migration.load(&mut Game::new(), &old_file()[..]),
        ErrorKind::Mismatch,
        "convert that name",
    );
}
