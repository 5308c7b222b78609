//! The access audit, and each of its findings with its cure.

use ecs::Finding;
use ecs::prelude::*;

#[derive(Archetype)]
struct Cow {
    pos: [f32; 2],
    milk: u32,
    #[ecs(cold)]
    born: u64,
}

subscription! {
    struct Alive;
    struct Sick { dose: u16 }
}

world! { struct Loose { archetypes: [Cow(Alive, Sick)], groups: [Cow: Alive] } }
world! { struct Tidy { archetypes: [Cow(Sick)], groups: [Cow: Sick] } }

fn herd<W: HasSubscription<Cow, Sick> + Default>() -> (W, Vec<Id<Cow>>) {
    let mut world = W::default();
    let cow = |born: u64| {
        (Cow { pos: [0.0; 2], milk: 0, born }, born.is_multiple_of(3).then_some(Sick { dose: 1 }))
    };
    let ids = world.spawn_batch_with((0..6000).map(cow));
    (world, ids)
}

#[system]
fn treat(_cows: query!(Cow { mut pos }, Sick { dose })) {}

#[system]
fn census(_cows: query!(Cow { pos, born }, maybe Sick { dose })) {}

#[system]
fn milk(_cows: query!(Cow { mut milk }, entry Sick)) {}

#[test]
fn each_mistake_is_found() {
    let (mut world, ids) = herd::<Loose>();
    ids[100..].iter().for_each(|&id| _ = world.subscribe(id, Alive));
    let findings = workload![treat, census, treat].audit(&world).findings;
    let wanted = [
        Finding::HotColumnIsUnread { column: "Cow.milk".into() },
        Finding::ColdColumnIsHot { column: "Cow.born".into(), system: "census".into() },
        Finding::NearlyEveryone { subscription: "Cow(Alive)".into() },
        Finding::ScatteredLoop { system: "treat".into(), group: "Cow: Sick".into() },
        Finding::UnusedGroup { group: "Cow: Alive".into() },
    ];
    assert_eq!(findings, wanted);
    assert!(findings[3].to_string().contains("add `Cow: Sick` to `groups`"));
}

#[test]
fn a_maybe_is_no_use_of_a_group() {
    let findings = workload![census.every(2), milk].audit(&herd::<Tidy>().0).findings;
    assert_eq!(findings, [Finding::UnusedGroup { group: "Cow: Sick".into() }]);
}

#[test]
fn once_they_are_mended_only_the_tables_are_left() {
    let (mut world, ids) = herd::<Tidy>();
    let mut tick = workload![treat, milk, census.every(100), Tidy::compact::<Cow>.every(100)];
    tick.run(&mut world);
    assert!((0..).zip(ids).all(|(born, id)| *world.get(id).unwrap().born == born));
    let wanted = "\
column           bytes  writers  readers
Cow.pos          8      treat    census
Cow.milk         4      milk     -
Cow.born [cold]  8      -        census
Cow(Sick).dose   2      milk     treat; census

system  bytes/row  runs
treat   10         every tick
milk    6          every tick
census  18         sometimes

not seen, since they are exclusive: compact<Cow>
no findings
";
    assert_eq!(tick.audit(&world).to_string(), wanted);
}
