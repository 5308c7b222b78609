//! Printing and copying an entity.

use ecs::inspect::Inspect;
use ecs::prelude::*;
use ecs::relation::Relations;

#[derive(Clone, PartialEq)]
struct Secret(u8);

#[derive(Archetype)]
struct Spy {
    #[ecs(stable)]
    name: String,
    secret: Secret,
    #[ecs(link)]
    tails: Option<Suspect>,
}

#[derive(Archetype)]
struct Clerk<T: std::fmt::Debug, U> {
    shown: T,
    hidden: U,
}

ecs::family! { enum Suspect { Spy, Clerk(Clerk<u8, u8>) } }

subscription! {
    enum Cover { Blown, Intact { days: u32 } }
    struct Armed;
}

ecs::relation! {
    #[derive(Debug)]
    struct Pays(Suspect -> Spy) { #[expect(dead_code, reason = "it is only printed")] sum: u32 }
    struct Met(Suspect <-> Suspect);
}

world! {
    struct Ring { archetypes: [Spy(Armed, enum Cover), Clerk<u8, u8>], relations: [Pays, Met] }
}

fn ring() -> (Ring, Id<Spy>, Suspect) {
    let mut ring = Ring::new();
    let clerk = Suspect::from(ring.spawn(Clerk { shown: 1, hidden: 2 }));
    let spy = Spy { name: "Kim".into(), secret: Secret(7), tails: Some(clerk) };
    let spy = ring.spawn_with(spy, (Armed, Intact { days: 3 }));
    ring.pairs_mut().insert(clerk, spy, Pays { sum: 5 });
    ring.pairs_mut().insert(clerk, spy, Met);
    (ring, spy, clerk)
}

#[test]
fn an_entity_prints_with_all_that_it_has() {
    let (mut ring, spy, clerk) = ring();
    let wanted = "Spy#0v1
  name: \"Kim\"
  secret: <Secret>
  tails: Clerk<u8, u8>#0v1
  with Armed
  with Intact
    days: 3
  <- Clerk<u8, u8>#0v1: Pays { sum: 5 }
  <-> Clerk<u8, u8>#0v1: Met";
    assert_eq!(ring.describe(AnyId::from(spy)), wanted);
    assert!(ring.describe(clerk).contains("shown: 1\n  hidden: <u8>\n  -> Spy#0v1: Pays"));
    ring.despawn(clerk);
    assert!(ring.describe(spy).contains("tails: None") && ring.describe(clerk).ends_with("(dead)"));
}

#[test]
fn a_copy_has_the_row_and_the_subscriptions() {
    let (mut ring, spy, clerk) = ring();
    let Spy { name, secret, tails } = ring.copy_of(spy).unwrap();
    assert!(name == "Kim" && secret == Secret(7) && tails == Some(clerk));

    let double = ring.spawn_copy(spy).unwrap();
    let (ours, theirs) = (ring.describe(spy), ring.describe(double));
    assert!(ours.lines().skip(1).take(6).eq(theirs.lines().skip(1)), "{theirs}");
    ring.despawn(spy);
    assert!(ring.copy_of(spy).is_none() && ring.spawn_copy(spy).is_none());
}
