//! Generic code that repeats the bounds of the library's signatures.

use ecs::bounds::*;
use ecs::prelude::*;
use ecs::{Query, QueryItem};

#[derive(Archetype)]
struct Crab {
    claws: u8,
    #[ecs(link(index))]
    host: Option<Id<Crab>>,
}

subscription! { struct Shelled; }

type AlsoShelled = Shelled;

world! { struct Shore { archetypes: [Crab(Shelled)] } }

fn has<W: World, S: Subscription>(world: &W, id: impl MemberIn<W, S>) -> bool {
    world.contains(id) && world.is_subscribed::<S>(id)
}

fn census<W: HasArchetype<A>, A: Archetype, G: Group<W, A>>(world: &W) -> usize {
    world.group_len::<A, G>()
}

fn guests<W: World, F: IndexedLink + ColumnsIn<W>>(
    world: &W,
    host: impl ecs::Key<Target<F>>,
) -> Vec<<F::Holder as ArchetypeOrFamily>::Id> {
    world.children::<F>(host).collect()
}

fn matches<S: Source, const MUT: bool>(query: &Query<S, MUT>, key: impl QueryKey<S::Of>) -> bool {
    query.contains(key)
}

fn visit<'w, W: World, Q: QueryIn<W>>(world: &'w mut W, visit: impl FnMut(QueryItem<'w, Q>)) {
    world.query_mut::<Q>().into_iter().for_each(visit);
}

#[test]
fn every_bound_has_a_name() {
    let mut shore = Shore::new();
    let host = shore.spawn_with(Crab { claws: 2, host: None }, Shelled);
    let guest = shore.spawn(Crab { claws: 1, host: Some(host) });

    assert_eq!([host, guest].map(|id| has::<_, Shelled>(&shore, id)), [true, false]);
    assert_eq!(census::<_, Crab, (Shelled,)>(&shore), 1);
    assert_eq!(guests::<_, field!(Crab.host)>(&shore, host), [guest]);
    assert!(matches(&shore.query::<query!(Crab, without Shelled)>(), guest));
    visit::<_, query!(Crab { mut claws })>(&mut shore, |claws| *claws += 1);
    assert_eq!(shore.query::<query!(Crab { claws })>().iter().sum::<u8>(), 5);
}

#[test]
fn one_subscription_under_two_names_is_not_lent_twice() {
    let mut shore = Shore::new();
    let both = || shore.query_mut::<query!(Crab, entry Shelled, entry AlsoShelled)>().len();
    assert!(crate::panic_of(both).contains("borrows a column or subscription twice"));
}
