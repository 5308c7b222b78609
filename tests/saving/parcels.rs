use ecs::persist::{ErrorKind, Migration, Parcel};
use ecs::prelude::*;

use crate::farm::*;
use crate::refused;

#[test]
fn entities_move_with_their_subscriptions_children_and_inner_links() {
    let (mut from, mut to) = (Farm::empty(), Farm::with_cows(70));
    let [barn, stays] = [(); 2].map(|()| from.spawn(Barn { roof: Roof::Open, leader: None }));
    let outsider = from.spawn(cow(0, Some(stays)));
    let first = from.spawn_with(Cow { friend: Some(outsider), ..cow(1, None) }, Hungry);
    let tether = Tethered { rope: 9, to: Some(barn), knots: vec![1] };
    let second = from.spawn_with(Cow { friend: Some(first), ..cow(2, Some(barn)) }, tether);
    let dead = from.spawn(cow(3, None));
    from.despawn(dead);
    from.get_mut(barn).unwrap().leader.set(second);
    from.get_mut(stays).unwrap().leader.set(first);
    from.get_mut(first).unwrap().barn.set(barn);

    let parcel = from.take([first.into(), AnyId::from(barn), dead.into(), barn.into()]).unwrap();
    assert_eq!((from.count::<Cow>(), from.count::<Barn>()), (1, 1));
    assert!(from.read_events::<LinkBroken<field!(Barn.leader)>>().map(|it| it.id).eq([stays]));

    let mut changes = workload![|cows: query!(Cow { milk }, changed milk),
                                 mut diary: ResMut<Diary>| {
        diary.hash = cows.len() as u64;
    }];
    changes.run(&mut to);
    to.read_events::<Spawned<Cow>>().count();
    to.read_events::<Subscribed<Cow, Hungry>>().count();
    let sent: Parcel = serde_json::from_str(&serde_json::to_string(&parcel).unwrap()).unwrap();
    let ids = to.adopt(&sent).unwrap();

    assert_eq!((ids.iter().len(), ids.get(outsider), ids.get(dead)), (3, None, None));
    let (barn, [first, second]) =
        (ids.get(barn).unwrap(), [first, second].map(|id| ids.get(id).unwrap()));
    assert_eq!(
        (to.get(first).unwrap().friend, to.get(second).unwrap().friend),
        (None, Some(first))
    );
    assert_eq!(**to.get(second).unwrap().name, "cow 2");
    assert_eq!(to.get(barn).unwrap().leader, Some(second));
    assert!(to.children::<field!(Cow.barn)>(barn).eq([second, first]));
    let tether = to.payload::<Tethered>(second).unwrap();
    assert_eq!((*tether.rope, tether.to, tether.knots.len()), (9, Some(barn), 0));
    assert!(to.read_events::<Spawned<Cow>>().map(|it| it.id).eq([first, second]));
    assert!(to.read_events::<Subscribed<Cow, Hungry>>().map(|it| it.id).eq([first]));
    changes.run(&mut to);
    assert_eq!(to.resource::<Diary>().hash, 2);
    to.despawn(barn);
    assert_eq!(to.count::<Cow>(), 70);
}

#[derive(Archetype)]
struct Bead {
    #[ecs(link(cascade))]
    previous: Option<Id<Bead>>,
}

struct NoSerde;

world! {
    struct Necklace { archetypes: [Bead], events: [NoSerde] }
}

#[test]
fn a_long_cycle_is_packed_once_and_can_be_adopted_twice() {
    let mut necklace = Necklace::new();
    let first = necklace.spawn(Bead { previous: None });
    let last =
        (1..20_000).fold(first, |previous, _| necklace.spawn(Bead { previous: Some(previous) }));
    necklace.get_mut(first).unwrap().previous.set(last);
    let parcel = necklace.pack([last]).unwrap();
    let copies = [(); 2].map(|()| necklace.adopt(&parcel).unwrap());
    assert_eq!(necklace.count::<Bead>(), 60_000);
    necklace.despawn(copies[0].get(first).unwrap());
    assert_eq!(necklace.count::<Bead>(), 40_000);
    assert_eq!(necklace.get(copies[1].get(first).unwrap()).unwrap().previous, copies[1].get(last));
}

#[test]
fn another_type_of_world_adopts_what_it_has_a_place_for() {
    #[derive(Archetype)]
    #[ecs(alias = "Cow")]
    struct Lot {
        milk: u32,
    }
    world! { struct Market { archetypes: [Lot] } }

    let (mut farm, mut market) = (Farm::empty(), Market::new());
    let id = farm.spawn(cow(4, None));
    let parcel = farm.pack([id]).unwrap();
    refused(market.adopt(&parcel), ErrorKind::Mismatch, "`Cow.pos`");
    assert_eq!(market.count::<Lot>(), 0);
    Migration::new().drop("Cow").adopt(&mut market, &parcel).unwrap();
    assert!(market.query::<query!(Lot { milk })>().iter().eq(&[4]));
}
