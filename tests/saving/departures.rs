//! What is left of an entity that has died or has left in a parcel.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::relation::Relations;
use serde::{Deserialize, Serialize};

use crate::saved;

/// It refuses any value that a load could make up.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[serde(into = "String")]
struct Mail(String);

impl TryFrom<String> for Mail {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains('@') { Ok(Self(text)) } else { Err("no address") }
    }
}

impl From<Mail> for String {
    fn from(mail: Mail) -> Self {
        mail.0
    }
}

#[derive(Archetype)]
struct Account<T> {
    secret: T,
}

subscription! { struct Card { number: String } }

fn holds(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|it| it == text.as_bytes())
}

#[test]
fn a_file_has_no_value_of_the_dead_and_the_world_goes_on_the_same() {
    world! { struct Site { archetypes: [Account<String>(Card)] } }

    for dead in [&[1][..], &[0, 2], &[0, 1, 2]] {
        let (mut site, mut loaded) = (Site::new(), Site::new());
        let account =
            |n| (Account { secret: format!("secret {n}") }, Card { number: format!("card {n}") });
        let ids = site.spawn_batch_with((0..3).map(account));
        site.despawn_batch(dead.iter().map(|&n| ids[n]));
        let file = saved(&site);
        for n in 0..3 {
            assert_eq!(
                [holds(&file, &format!("secret {n}")), holds(&file, &format!("card {n}"))],
                [!dead.contains(&n); 2]
            );
        }
        loaded.load(&file[..]).unwrap();
        let [ours, theirs] = [site, loaded].map(|mut site| {
            site.spawn_batch_with((3..8).map(account));
            let before = site.checksum().unwrap();
            site.cleanup();
            (before, saved(&site))
        });
        assert!(ours == theirs);
    }
}

#[test]
fn dead_rows_for_which_no_value_can_be_made_up_are_dropped() {
    world! { struct Site { archetypes: [Account<Mail>] } }

    let mut site = Site::new();
    let id = site.spawn(Account { secret: Mail("a@b".into()) });
    site.despawn(id);
    let file = saved(&site);
    site.load(&file[..]).unwrap();
    assert!(!holds(&file, "a@b") && !site.contains(id));
    let new = site.spawn(Account { secret: Mail("c@d".into()) });
    assert_eq!((site.get(new).unwrap().secret.0.as_str(), new == id), ("c@d", false));
}

#[derive(Archetype, Clone, Serialize, Deserialize)]
struct Hero {
    friends: BTreeMap<Id<Hero>, u8>,
    #[ecs(rewrite_ids = false)]
    home: Option<Id<Hero>>,
}

ecs::relation! {
    #[derive(Serialize, Deserialize)]
    struct Owes(Hero -> Hero) { witness: AnyId }
}

world! {
    struct Zone { archetypes: [Hero], relations: [Owes], events: [Spawned<Hero>, Despawned<Hero>, Departed<Hero>] }
}

fn hero(zone: &mut Zone, other: Option<Id<Hero>>) -> Id<Hero> {
    zone.spawn(Hero { friends: other.into_iter().map(|id| (id, 1)).collect(), home: other })
}

#[test]
fn every_id_in_a_parcel_names_its_own_entity_or_nothing() {
    let (mut town, mut cave) = (Zone::new(), Zone::new());
    let stays = hero(&mut town, None);
    let first = hero(&mut town, Some(stays));
    let second = hero(&mut town, Some(first));
    town.pairs_mut().insert(first, second, Owes { witness: second.into() });
    (0..3).for_each(|_| _ = hero(&mut cave, None));

    let ids = cave.adopt(&town.take([first, second]).unwrap()).unwrap();
    let [first, second] = [first, second].map(|id| ids.get(id).unwrap());
    assert!(cave.get(second).unwrap().friends.keys().eq([&first]));
    assert!(cave.get(first).unwrap().friends.keys().map(|&id| cave.contains(id)).eq([false]));
    assert_eq!(*cave.get(first).unwrap().home, Some(stays));
    assert_eq!(cave.pairs::<Owes>().get(first, second).unwrap().witness, second.into());
}

#[test]
fn leaving_is_no_death_and_arriving_no_birth() {
    let mut zone = Zone::new();
    let [leaves, dies] = [(); 2].map(|()| hero(&mut zone, None));
    let parcel = zone.take([leaves]).unwrap();
    zone.despawn(dies);
    zone.adopt(&parcel).unwrap();
    assert!(zone.read_events::<Despawned<Hero>>().map(|it| it.id).eq([dies]));
    assert!(zone.read_events::<Departed<Hero>>().map(|it| it.id).eq([leaves]));
    assert!(zone.read_events::<Spawned<Hero>>().map(|it| it.is_adopted).eq([false, false, true]));
}

#[test]
fn a_saved_death_has_no_transient_field() {
    #[derive(Archetype, Serialize, Deserialize)]
    struct User {
        name: String,
        #[ecs(transient)]
        password: String,
    }
    world! { struct Site { archetypes: [User], events: [Despawned<User>] } }

    let (mut site, mut loaded) = (Site::new(), Site::new());
    let user = site.spawn(User { name: "ann".into(), password: "swordfish".into() });
    site.despawn(user);
    assert!(!holds(&saved(&site), "swordfish"));
    loaded.load(&saved(&site)[..]).unwrap();
    assert_eq!(loaded.checksum().unwrap(), site.checksum().unwrap());
    let rows = loaded.read_events::<Despawned<User>>().map(|it| [&it.row.name, &it.row.password]);
    assert_eq!(Vec::from_iter(rows), [["ann", ""]]);
}

#[test]
fn only_a_pair_that_is_left_behind_breaks() {
    use ecs::relation::PairBroken;

    #[derive(Archetype)]
    struct Cat;
    ecs::relation! { #[derive(Serialize, Deserialize)] struct Likes(Cat -> Cat); }
    world! { struct Yard { archetypes: [Cat], relations: [Likes], events: [PairBroken<Likes>] } }

    let mut yard = Yard::new();
    let [a, b, c] = [(); 3].map(|()| yard.spawn(Cat));
    yard.pairs_mut().insert(a, b, Likes);
    yard.pairs_mut().insert(c, a, Likes);
    _ = yard.take([a, b]).unwrap();
    assert!(yard.read_events::<PairBroken<Likes>>().map(|it| (it.from, it.to)).eq([(c, a)]));
}

#[test]
fn a_death_whose_transient_field_cannot_be_left_out_is_not_saved() {
    #[derive(Archetype, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Renamed {
        full_name: String,
        #[ecs(transient)]
        one_time_code: String,
    }
    #[derive(Archetype, Serialize, Deserialize)]
    struct Tuple(String, #[ecs(transient)] String);
    #[derive(Archetype, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Mended {
        full_name: String,
        #[ecs(transient)]
        #[serde(skip)]
        one_time_code: String,
    }
    world! {
        struct Site {
            archetypes: [Renamed, Tuple, Mended],
            events: [Despawned<Renamed>, Despawned<Tuple>, Despawned<Mended>],
        }
    }

    let save_after_death = |spawn: fn(&mut Site, String, String) -> AnyId| {
        let (mut site, mut file) = (Site::new(), Vec::new());
        let user = spawn(&mut site, "ann".into(), "swordfish".into());
        site.despawn(user);
        site.checksum().unwrap();
        let outcome = site.save(&mut file);
        assert!(!holds(&file, "swordfish"));
        outcome
    };
    for outcome in [
        save_after_death(|site, full_name, one_time_code| {
            site.spawn(Renamed { full_name, one_time_code }).into()
        }),
        save_after_death(|site, name, code| site.spawn(Tuple(name, code)).into()),
    ] {
        crate::refused(outcome, ecs::persist::ErrorKind::Unsupported, "`#[serde(skip)]`");
    }
    save_after_death(|site, full_name, one_time_code| {
        site.spawn(Mended { full_name, one_time_code }).into()
    })
    .unwrap();
}
