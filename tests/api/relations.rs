//! Many-to-many relations.

use ecs::prelude::*;
use ecs::relation::{HasRelation, PairBroken, Pairs, PairsMut, Relation, Relations};

#[derive(Archetype)]
struct Person {
    age: u8,
}

#[derive(Archetype)]
struct Club {
    #[ecs(link(cascade))]
    founder: Option<Id<Person>>,
}

ecs::relation! {
    #[derive(Debug, PartialEq)]
    pub struct Joined(Person -> Club) { year: u16 }
    struct Friends(Person<->Person);
    #[cfg(any())]
    struct Absent(Missing -> Missing);
}

world! {
    struct Town {
        archetypes: [Club, Person],
        relations: [Joined, Friends],
        resources: { counts: Vec<usize> },
        events: [PairBroken<Joined>],
    }
}

fn town() -> (Town, [Id<Person>; 3], Id<Club>) {
    let mut town = Town::new(TownResources { counts: Vec::new() });
    let people = [1, 2, 3].map(|age| town.spawn(Person { age }));
    let club = town.spawn(Club { founder: Some(people[0]) });
    (town, people, club)
}

#[test]
fn a_pair_is_there_once_and_is_found_from_both_ends() {
    let (mut town, [a, b, c], club) = town();
    let mut joined = town.pairs_mut();
    assert!(
        [(c, 1), (a, 2), (c, 3)].map(|(who, year)| joined.insert(who, club, Joined { year }))
            == [true; 3]
    );
    joined.get_mut(a, club).unwrap().year += 10;
    assert!(joined.len() == 2 && !joined.contains(b, club) && joined.remove(b, club).is_none());
    let members = town.pairs::<Joined>();
    let years: Vec<_> =
        members.to(club).map(|(who, it)| (town.id_of(who).unwrap(), it.year)).collect();
    assert_eq!(years, [(c, 3), (a, 12)]);

    let mut friends = town.pairs_mut();
    assert!([(a, b), (b, a), (a, a)].map(|(x, y)| friends.insert(x, y, Friends)) == [true; 3]);
    assert_eq!(
        (friends.len(), friends.of(a).len(), friends.to(a).len(), friends.of(b).len()),
        (2, 2, 2, 1)
    );
    assert!(friends.remove(b, a).is_some() && !friends.contains(a, b) && friends.contains(a, a));
    assert!(town.schema().to_string().contains("relation Friends"));
}

#[test]
fn a_cascade_removes_pairs_and_the_dead_get_none() {
    let (mut town, [a, b, _], club) = town();
    town.pairs_mut().insert(b, club, Joined { year: 1 });
    town.despawn(a);
    assert!(
        town.pairs::<Joined>().is_empty() && !town.pairs_mut().insert(b, club, Joined { year: 2 })
    );
    assert!(town.read_events::<PairBroken<Joined>>().map(|it| (it.from, it.to)).eq([(b, club)]));
}

#[system]
fn count<R: Relation>(pairs: Pairs<R>, mut counts: ResMut<Vec<usize>>) {
    counts.push(pairs.len());
}

fn counting<W: HasRelation<R> + HasResource<Vec<usize>>, R: Relation + Sync>() -> Workload<W> {
    workload![(count::<R>)]
}

#[test]
fn systems_pair_newborns_and_see_earlier_deaths() {
    #[system]
    fn bear(
        all: query!(Person { @slot }),
        mut born: Spawner<Person>,
        mut friends: PairsMut<Friends>,
    ) {
        for parent in &all {
            let child = born.spawn(Person { age: 0 });
            assert!(friends.insert(parent, child, Friends) && friends.contains(child, parent));
        }
    }
    #[system]
    fn cull(all: query!(Person { @slot, age }), mut dead: Despawner<Person>) {
        all.iter().filter(|it| *it.1 == 2).for_each(|(slot, _)| _ = dead.despawn(slot));
    }
    #[system]
    fn count_breaks(broken: EventReader<PairBroken<Joined>>, mut counts: ResMut<Vec<usize>>) {
        counts.push(broken.len());
    }
    let (mut town, [a, b, _], club) = town();
    town.pairs_mut().insert(b, club, Joined { year: 1 });
    workload![bear, counting::<_, Friends>(), cull, count_breaks, count::<Friends>].run(&mut town);
    assert_eq!(*town.resource::<Vec<usize>>(), [3, 1, 2]);
    let ages = town.query::<query!(Person { age })>();
    assert!(town.pairs::<Friends>().of(a).map(|(child, _)| ages.get(child)).eq([Some(&0)]));
}

#[test]
fn pairing_waits_for_another_systems_spawner() {
    #[system]
    fn pair(_friends: PairsMut<Friends>) {}
    #[system]
    fn bear(_born: Spawner<Person>) {}
    let tick: Workload<Town> = workload![pair, bear];
    assert!(tick.plan().to_string().contains("bear  (waits for pair"), "{}", tick.plan());
}

#[test]
fn deaths_in_different_tables_commit_in_declared_order_whatever_the_plan() {
    #[derive(Archetype)]
    struct Cat {}
    #[derive(Archetype)]
    struct Dog {}
    ecs::family! { enum Pet { Cat, Dog } }
    ecs::relation! { struct Teases(Cat -> Dog); }
    world! { struct Yard { archetypes: [Cat, Dog], relations: [Teases], resources: { bell: () } } }
    world! { struct Home { archetypes: [Cat, Dog], resources: { bell: () }, events: [ecs::family::Despawned<Pet>] } }

    #[system]
    fn ring(_bell: ResMut<()>) {}
    #[system]
    fn lose_cats(_bell: Res<()>, _dead: Despawner<Cat>) {}
    #[system]
    fn lose_dogs(_dead: Despawner<Dog>) {}

    let with_pairs: Workload<Yard> = workload![ring, lose_cats, lose_dogs];
    let with_events: Workload<Home> = workload![ring, lose_cats, lose_dogs];
    for plan in [with_pairs.plan(), with_events.plan()] {
        assert!(
            plan.stages[1].iter().map(|step| &step.name).eq(["lose_cats", "lose_dogs"]),
            "{plan}"
        );
    }
}

#[test]
fn a_hub_that_keeps_changing_takes_memory_by_the_pairs_and_keeps_their_order() {
    const PEOPLE: usize = 1_000;

    let (mut town, ..) = town();
    let people = town.spawn_batch((0..PEOPLE).map(|_| Person { age: 0 }));
    // One borrow for all the changes, so that nothing is tidied in between.
    let mut friends = town.pairs_mut::<Friends>();
    for &hub in &people[..200] {
        friends.retain(|_, _| false);
        people.iter().for_each(|&person| assert!(friends.insert(person, hub, Friends)));
        assert!(people.iter().all(|&person| friends.contains(hub, person)));
    }
    let friends = town.pairs::<Friends>();
    assert!(friends.of(people[199]).map(|(who, _)| town.id_of(who).unwrap()).eq(people));
    let bytes = town.schema().relations[1].bytes;
    assert!(bytes < 250 * PEOPLE, "{bytes}");
}
