//! Finding entities by a value.

use std::hash::{Hash, Hasher};

use ecs::index::{Index, Indexes};
use ecs::prelude::*;

/// Hashing a 13 panics.
#[derive(Clone, PartialEq, Eq)]
struct Number(u8);

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        assert_ne!(self.0, 13, "unlucky");
        self.0.hash(state);
    }
}

#[derive(Archetype)]
struct Player {
    #[ecs(index(unique))]
    name: String,
    #[ecs(index, tracked)]
    shirt: Number,
}

world! {
    struct Club { archetypes: [Player], resources: { counts: Vec<usize> } }
}

fn club() -> (Club, Vec<Id<Player>>) {
    let mut club = Club::new(ClubResources { counts: Vec::new() });
    let ids = club
        .spawn_batch(["a", "b", "c"].map(|name| Player { name: name.into(), shirt: Number(1) }));
    (club, ids)
}

#[test]
fn a_duplicate_is_an_error_until_one_is_left() {
    let (mut club, ids) = club();
    assert_eq!(club.index::<field!(Player.name)>().get("z"), Ok(None));
    *club.get_mut(ids[2]).unwrap().name = "a".into();

    let names = club.index::<field!(Player.name)>();
    let error = names.get("a").unwrap_err();
    assert_eq!(
        error.to_string(),
        "Player#0v1 and Player#2v1 have the same `name`, which should be unique"
    );
    assert!(names.of("a").eq([ids[0], ids[2]]) && names.duplicates() == [error]);
    assert_eq!((names.get("b"), names.get("c")), (Ok(Some(ids[1])), Ok(None)));

    club.despawn(ids[0]);
    let names = club.index::<field!(Player.name)>();
    assert!(names.get("a") == Ok(Some(ids[2])) && names.duplicates().is_empty());
}

#[system]
fn count(shirts: Index<field!(Player.shirt)>, mut counts: ResMut<Vec<usize>>) {
    counts.push(shirts.of(&Number(1)).len());
}

#[test]
fn a_system_sees_what_came_before_it_and_not_its_own_writes() {
    #[system]
    fn promote(shirts: Index<field!(Player.shirt)>, mut all: query!(Player { mut shirt })) {
        let first = shirts.of(&Number(1)).next();
        *all.get_mut(first).unwrap() = Number(2);
        assert_eq!(shirts.of(&Number(1)).next(), first);
    }
    #[system]
    fn sign(mut born: Spawner<Player>) {
        born.spawn(Player { name: "d".into(), shirt: Number(1) });
    }
    #[system]
    fn release(names: Index<field!(Player.name)>, mut dead: Despawner<Player>) {
        dead.despawn(names.get("b").unwrap());
    }
    let (mut club, _) = club();
    workload![count, promote, count, sign, count, release, count].run(&mut club);
    assert_eq!(*club.resource::<Vec<usize>>(), [3, 2, 3, 2]);
    assert!(club.schema().tables[0].columns[0].bytes > 4 * size_of::<String>() + 100);
}

#[test]
fn a_panic_in_hash_fails_the_reader_and_leaves_the_index_right() {
    let ((mut club, ids), mut tick) = (club(), workload![count]);
    tick.run(&mut club);
    *club.get_mut(ids[0]).unwrap().shirt = Number(13);
    *club.get_mut(ids[1]).unwrap().shirt = Number(2);
    let error = tick.try_run(&mut club).unwrap_err();
    assert!(error.step() == "count" && error.to_string().contains("unlucky"), "{error}");

    *club.get_mut(ids[0]).unwrap().shirt = Number(1);
    tick.run(&mut club);
    assert_eq!(*club.resource::<Vec<usize>>(), [3, 2]);
}

#[test]
fn a_look_up_does_no_work_on_the_events_that_a_loop_has_left() {
    subscription! { struct Fit; }
    world! { struct Team { archetypes: [Player(Fit)], events: [Subscribed<Player, Fit>] } }

    let mut team = Team::new();
    let ids = team.spawn_batch((0..1000).map(|n| Player { name: n.to_string(), shirt: Number(1) }));
    team.query_mut::<query!(Player, entry Fit)>().for_each(|mut fit| fit.set(true));
    assert_eq!(team.index::<field!(Player.name)>().get("7"), Ok(Some(ids[7])));
    assert_eq!(team.schema().events[0].bytes, 0);
    assert!(team.read_events::<Subscribed<Player, Fit>>().map(|it| it.id).eq(ids));
}
