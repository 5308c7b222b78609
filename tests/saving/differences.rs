//! Explaining a desync.

use std::collections::BTreeMap;

use ecs::inspect::Inspect;
use ecs::persist::ErrorKind;
use ecs::prelude::*;
use ecs::relation::Relations;
use serde::{Deserialize, Serialize};

use crate::{refused, saved};

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Wait,
    Sail { to: [i16; 2] },
}

#[derive(Archetype)]
struct Ship {
    #[ecs(tracked)]
    fuel: f32,
    orders: Vec<Order>,
    #[ecs(link)]
    escorts: Option<Id<Ship>>,
}

subscription! { struct Docked { fee: u8 } }

ecs::relation! {
    #[derive(Serialize, Deserialize)]
    struct Tows(Ship -> Ship) { rope: u8 }
}

world! {
    struct Sea {
        archetypes: [Ship(Docked)],
        relations: [Tows],
        resources: { prices: BTreeMap<String, u8> },
        events: [u8],
    }
}

fn sea() -> (Sea, Vec<Id<Ship>>) {
    let mut sea = Sea::new(SeaResources { prices: [("salt".into(), 1)].into() });
    let ship =
        || Ship { fuel: 0.0, orders: vec![Order::Wait, Order::Sail { to: [1, 2] }], escorts: None };
    let ships = sea
        .spawn_batch_with([None, Some(1), None].map(|fee| (ship(), fee.map(|fee| Docked { fee }))));
    sea.pairs_mut().insert(ships[0], ships[1], Tows { rope: 1 });
    (sea, ships)
}

#[track_caller]
fn explains(change: impl Fn(&mut Sea, &[Id<Ship>]), wanted: &[&str]) {
    let ((ours, ships), (mut theirs, _)) = (sea(), sea());
    change(&mut theirs, &ships);
    let found = ours.differences(&theirs, 3).unwrap();
    assert_eq!(found.iter().map(ToString::to_string).collect::<Vec<_>>(), wanted);
    assert_eq!(ours.differences_from_save(&saved(&theirs)[..], 3).unwrap(), found);
    assert_eq!(found.is_empty(), ours.checksum().unwrap() == theirs.checksum().unwrap());
}

#[test]
fn each_kind_of_difference_is_named() {
    explains(|_, _| {}, &[]);
    explains(
        |sea, ids| *sea.get_mut(ids[1]).unwrap().fuel = -0.0,
        &["Ship#1v1 fuel: 0.0 here, -0.0 there"],
    );
    explains(
        |sea, ids| sea.get_mut(ids[0]).unwrap().orders[1] = Order::Sail { to: [1, -2] },
        &["Ship#0v1 orders[1].to[1]: 2 here, -2 there"],
    );
    explains(
        |sea, ids| _ = sea.get_mut(ids[0]).unwrap().orders.pop(),
        &["Ship#0v1 orders[1..]: [Sail { to: (1, 2) }] here, [] there"],
    );
    explains(
        |sea, ids| _ = sea.get_mut(ids[0]).unwrap().escorts.set(ids[2]),
        &["Ship#0v1 escorts: None here, Ship#2v1 there"],
    );
    explains(
        |sea, ids| _ = sea.subscribe(ids[0], Docked { fee: 5 }),
        &["Ship#0v1 Docked: not in here, in there"],
    );
    explains(
        |sea, ids| _ = sea.subscribe(ids[1], Docked { fee: 5 }),
        &["Ship#1v1 Docked.fee: 1 here, 5 there"],
    );
    explains(
        |sea, ids| _ = sea.pairs_mut().insert(ids[0], ids[1], Tows { rope: 2 }),
        &["Ship#0v1 Tows(Ship#1v1).rope: 1 here, 2 there"],
    );
    explains(
        |sea, _| _ = sea.resource_mut::<BTreeMap<String, u8>>().insert("salt".into(), 3),
        &["prices[\"salt\"]: 1 here, 3 there"],
    );
    explains(|sea, _| sea.send(4), &["u8[0]: nothing here, 4 there"]);
}

#[test]
fn entities_are_matched_by_id_and_the_first_come_first() {
    let sink = |sea: &mut Sea, ids: &[Id<Ship>]| {
        sea.despawn(ids[0]);
        sea.cleanup();
    };
    explains(
        sink,
        &[
            "Ship#0v1: alive here, absent there",
            "Ship#0v1 Tows(Ship#1v1): Tows { rope: 1 } here, nothing there",
        ],
    );
    let refit = |sea: &mut Sea, _: &[Id<Ship>]| {
        sea.query_mut::<query!(Ship { mut fuel, mut orders })>()
            .for_each(|(mut fuel, orders)| (*fuel, orders[0]) = (f32::NAN, orders[1].clone()));
    };
    let wanted = [
        "Ship#0v1 fuel: 0.0 here, NaN(0x7fc00000) there",
        "Ship#0v1 orders[0]: Wait here, Sail { to: (1, 2) } there",
        "Ship#1v1 fuel: 0.0 here, NaN(0x7fc00000) there",
    ];
    explains(refit, &wanted);
}

#[test]
fn the_librarys_own_records_show_when_nothing_else_differs() {
    let ((ours, ships), (mut theirs, _)) = (sea(), sea());
    *theirs.get_mut(ships[2]).unwrap().fuel = 0.0;
    assert!(ours.differences(&theirs, 1).unwrap()[0].part.starts_with("the changes of Ship.fuel"));
    theirs.compact::<Ship>();
    assert!(ours.differences(&theirs, 1).unwrap()[0].part.starts_with("the rows of Ship"));
}

#[test]
fn old_events_do_not_count_and_a_damaged_file_is_refused() {
    let [mut ours, mut theirs] = [sea().0, sea().0];
    let _ = theirs.read_events::<u8>();
    for sea in [&mut ours, &mut theirs] {
        sea.send(1);
        (0..3).for_each(|_| sea.cleanup());
    }
    let file = saved(&theirs);
    assert_eq!(ours.differences_from_save(&file[..], 9).unwrap(), []);
    refused(ours.differences_from_save(&file[..99], 9), ErrorKind::Damaged, "ends too early");
}

#[test]
fn a_long_string_is_shown_where_it_differs_and_a_symmetric_pair_has_no_direction() {
    ecs::relation! {
        #[derive(Serialize, Deserialize)]
        struct Races(Ship <-> Ship);
    }
    world! { struct Bay { archetypes: [Ship], relations: [Races], resources: { log: String } } }

    let [ours, theirs] = [0, 1].map(|first| {
        let mut bay = Bay::new(BayResources { log: format!("{}{first}", "x".repeat(500)) });
        let ships = bay.spawn_batch([(); 2].map(|()| Ship {
            fuel: 0.0,
            orders: Vec::new(),
            escorts: None,
        }));
        bay.pairs_mut().insert(ships[first], ships[1 - first], Races);
        bay
    });
    let [found] = &ours.differences(&theirs, 9).unwrap()[..] else { panic!() };
    assert!(
        found.part == "log[484..]"
            && found.ours.ends_with("x0\"")
            && found.theirs.ends_with("x1\""),
        "{found}"
    );
}
