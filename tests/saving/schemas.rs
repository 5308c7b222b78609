//! One saved game, opened by later versions of its program.

use ecs::persist::{ErrorKind, Migration};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{refused, saved};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Spot {
    x: f32,
    y: f32,
}

fn file() -> Vec<u8> {
    #[derive(Archetype)]
    struct Hero {
        gold: u16,
        spot: Spot,
        #[ecs(link)]
        pet: Option<Id<Pet>>,
    }
    #[derive(Archetype)]
    struct Pet {}
    #[derive(Archetype)]
    struct Unused {
        size: u8,
    }
    subscription! { struct Cursed { turns: u8 } struct Idle; }
    world! {
        struct Game {
            archetypes: [Hero(Cursed, Idle), Pet, Unused],
            resources: { last: (Id<Hero>, AnyId) },
            events: [u8, String],
        }
    }

    let nobody = Id::from_bits(1 << 32).unwrap();
    let mut game = Game::new(GameResources { last: (nobody, nobody.into()) });
    let pet = Some(game.spawn(Pet {}));
    game.spawn(Hero { gold: 10, spot: Spot { x: 1.0, y: 2.0 }, pet });
    let hero = game.spawn_with(
        Hero { gold: 20, spot: Spot { x: 3.0, y: 4.0 }, pet: None },
        Cursed { turns: 5 },
    );
    *game.resource_mut() = (hero, AnyId::from(hero));
    game.send(9_u8);
    saved(&game)
}

/// The game with other fields for its heroes, empty.
macro_rules! game_with {
    ($($fields:tt)*) => {
        #[derive(Archetype)]
        struct Hero { $($fields)* }
        #[derive(Archetype)]
        struct Pet {}
        subscription! { struct Cursed { turns: u8 } }
        world! {
            struct Game {
                archetypes: [Hero(Cursed), Pet],
                resources: { last: (Id<Hero>, AnyId) },
                events: [u8],
            }
        }

        fn game() -> Game {
            let nobody = Id::from_bits(9 << 32).unwrap();
            Game::new(GameResources { last: (nobody, nobody.into()) })
        }
    };
}

#[test]
fn things_can_be_reordered_renamed_and_added() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Spot")]
    struct Place {
        y: f32,
        x: f32,
        #[serde(default)]
        z: f32,
    }
    #[derive(Archetype)]
    #[ecs(name = "game.knight", alias = "Hero")]
    struct Knight {
        #[ecs(link(index), alias = "pet")]
        steed: Option<Id<Horse>>,
        #[ecs(default = 100)]
        health: u32,
        #[ecs(stable)]
        spot: Place,
        #[ecs(tracked, alias = "coins", alias = "gold")]
        purse: u16,
        #[ecs(link, default)]
        rival: Option<Id<Knight>>,
    }
    #[derive(Archetype)]
    #[ecs(alias = "Pet")]
    struct Horse {}
    #[derive(Archetype)]
    struct Dragon {
        fire: u8,
    }
    subscription! {
        #[ecs(alias = "Cursed")]
        struct Hexed { #[ecs(default)] by: String, turns: u8 }
        struct Blessed { turns: u8 }
    }
    type Score = u8;
    world! {
        struct Game {
            archetypes: [Dragon, Horse, Knight(Blessed, Hexed)],
            groups: [Knight: Hexed],
            resources: { day: u32, #[ecs(alias = "last")] newest: (Id<Knight>, AnyId) },
            events: [bool, #[ecs(alias = "u8")] Score],
        }
    }

    let nobody = Id::from_bits(9 << 32).unwrap();
    let mut game = Game::new(GameResources { day: 3, newest: (nobody, nobody.into()) });
    game.spawn(Dragon { fire: 1 });
    game.load(&file()[..]).unwrap();

    let &(id, any) = game.resource::<(Id<Knight>, AnyId)>();
    let (knight, hex) = (game.get(id).unwrap(), game.payload::<Hexed>(id).unwrap());
    assert_eq!((*knight.purse, *knight.health, knight.rival), (20, 100, None));
    assert_eq!([knight.spot.x, knight.spot.y, knight.spot.z], [3.0, 4.0, 0.0]);
    assert_eq!((hex.by.as_str(), *hex.turns, any.downcast()), ("", 5, Some(id)));
    let horse = game.query::<query!(Horse { @id })>().iter().next().unwrap();
    assert_eq!(game.children::<field!(Knight.steed)>(horse).count(), 1);
    assert_eq!((game.count::<Dragon>(), *game.resource::<u32>()), (0, 3));
    assert!(game.read_events::<Score>().eq(&[9]));
    workload![|all: query!(Knight { purse }, changed purse)| assert!(all.iter().eq(&[20, 10]))]
        .run(&mut game);
}

#[test]
fn an_added_field_needs_a_default() {
    game_with!(gold: u16, spot: Spot, #[ecs(link)] pet: Option<Id<Pet>>, health: u32);
    let error = game().load(&file()[..]).unwrap_err();
    assert_eq!((error.kind(), error.part()), (ErrorKind::Mismatch, Some("Hero.health")));
    assert!(error.to_string().contains("#[ecs(default)]"));
}

#[test]
fn a_changed_type_must_be_converted_or_dropped() {
    game_with!(#[ecs(default = -1)] gold: i16, spot: Spot, #[ecs(link)] pet: Option<Id<Pet>>);
    let gold_after = |migration: Migration, file: &[u8]| {
        let mut game = game();
        migration.load(&mut game, file)?;
        Ok((
            game.query::<query!(Hero { gold })>().iter().copied().collect::<Vec<_>>(),
            saved(&game),
        ))
    };
    let words = "`Hero.gold`: the file has `u16` where the program has `i16`";
    refused(gold_after(Migration::new(), &file()), ErrorKind::Mismatch, words);
    let widen = Migration::new().convert("Hero.gold", |old: u16| u32::from(old));
    refused(gold_after(widen, &file()), ErrorKind::Mismatch, "returns `u32`");
    assert_eq!(gold_after(Migration::new().drop("Hero.gold"), &file()).unwrap().0, [-1, -1]);

    let rules = || {
        Migration::new()
            .convert("Hero.gold", |_: bool| 0_i16)
            .convert("Hero.gold", |old: u16| -(old as i16))
    };
    let (gold, new_file) = gold_after(rules(), &file()).unwrap();
    assert_eq!(gold, [-10, -20]);
    assert_eq!(gold_after(rules().drop("Hero.gold"), &new_file).unwrap().0, gold);
    let double = Migration::new().convert("Hero.gold", |gold: i16| 2 * gold);
    refused(gold_after(double, &new_file), ErrorKind::Mismatch, "its conversion keeps its type");
}

#[test]
fn a_field_that_left_a_struct_is_not_lost_silently() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Spot")]
    struct Line {
        x: f32,
    }
    #[derive(Serialize, Deserialize)]
    struct OldSpot {
        x: f32,
        y: f32,
    }
    game_with!(gold: u16, spot: Line, #[ecs(link)] pet: Option<Id<Pet>>);
    let mut game = game();
    refused(game.load(&file()[..]), ErrorKind::Mismatch, "`Hero.spot`: in `y`");
    let migration = Migration::new().convert("Hero.spot", |old: OldSpot| Line { x: old.x + old.y });
    migration.load(&mut game, &file()[..]).unwrap();
    assert!(game.query::<query!(Hero { spot })>().iter().map(|line| line.x).eq([3.0, 7.0]));
}

#[test]
fn a_link_keeps_its_target_and_stays_a_link() {
    {
        game_with!(gold: u16, spot: Spot, #[ecs(link, default)] pet: Option<Id<Hero>>);
        let words = "`Hero.pet`: the file has links to `Pet` where the program has links to `Hero`";
        refused(game().load(&file()[..]), ErrorKind::Mismatch, words);
        let mut game = game();
        Migration::new().drop("Hero.pet").load(&mut game, &file()[..]).unwrap();
        assert!(game.query::<query!(Hero { pet })>().iter().eq([None, None]));
    }
    game_with!(gold: u16, spot: Spot, pet: u32);
    refused(game().load(&file()[..]), ErrorKind::Mismatch, "where the program has plain values");
}

#[test]
fn each_part_that_is_gone_must_be_dropped_by_name() {
    #[derive(Archetype)]
    struct Hero {
        gold: u16,
    }
    world! { struct Game { archetypes: [Hero] } }

    let (mut game, mut migration) = (Game::new(), Migration::new());
    for part in ["Hero(Cursed)", "Pet", "Hero.spot", "Hero.pet", "last", "u8"] {
        let error = migration.load(&mut game, &file()[..]).unwrap_err();
        assert_eq!((error.kind(), error.part()), (ErrorKind::Mismatch, Some(part)));
        assert_eq!(game.count::<Hero>(), 0);
        migration = migration.drop(part);
    }
    migration.load(&mut game, &file()[..]).unwrap();
    assert!(game.query::<query!(Hero { gold })>().iter().eq(&[10, 20]));
}

#[test]
fn parts_that_share_a_name_are_refused_before_anything_is_written() {
    game_with!(gold: u16, #[ecs(alias = "gold")] purse: u16);
    let mut file = Vec::new();
    refused(game().save(&mut file), ErrorKind::Unsupported, "`Hero.gold`: two fields");
    assert!(file.is_empty());
}

mod twins {
    use ecs::persist::Migration;
    use ecs::prelude::*;

    #[derive(Archetype)]
    #[ecs(name = "Npc")]
    struct Plain {
        hp: u32,
    }

    #[derive(Archetype)]
    #[ecs(name = "Npc")]
    struct Mage {
        hp: u32,
        #[ecs(default = 100)]
        mana: u32,
        #[ecs(transient)]
        combo: u32,
    }

    #[derive(Archetype)]
    #[ecs(name = "Npc")]
    struct Giant {
        hp: u64,
    }

    world! { struct Old { archetypes: [Plain] } }
    world! { struct Mages { archetypes: [Mage] } }
    world! { struct Giants { archetypes: [Giant] } }

    fn file() -> Vec<u8> {
        let (mut old, mut file) = (Old::new(), Vec::new());
        old.spawn(Plain { hp: 7 });
        old.save(&mut file).unwrap();
        file
    }

    #[test]
    fn a_field_with_a_default_can_have_the_type_of_another() {
        let mut mages = Mages::new();
        mages.load(&file()[..]).unwrap();
        assert!(mages.query::<query!(Mage { hp, mana, combo })>().iter().eq([(&7, &100, &0)]));
    }

    #[test]
    fn a_conversion_that_does_not_fit_is_told_why() {
        for (migration, why) in [
            (
                Migration::new().convert("Npc.hq", |hp: u32| u64::from(hp)),
                "no conversion has its name",
            ),
            (
                Migration::new().convert("Npc.hp", |hp: u16| u64::from(hp)),
                "must take the type that the file has",
            ),
            (
                Migration::new().convert("Npc.hp", |hp: u32| i64::from(hp)),
                "`i64`, which is not its type `u64`",
            ),
        ] {
            let error = migration.load(&mut Giants::new(), &file()[..]).unwrap_err().to_string();
            assert!(error.contains(why), "{error}");
        }
    }
}
