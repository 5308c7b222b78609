//! Files in each format version. Every release must open them, so neither they nor this schema change.

use ecs::persist::Parcel;
use ecs::prelude::*;
use ecs::spatial::{CellSnapshot, Grid, GridLayout, ViewScratch, Viewer, grid};
use serde::{Deserialize, Serialize};

const WORLDS: [&[u8]; 2] = [include_bytes!("version_1.world"), include_bytes!("version_2.world")];
const PARCELS: [&[u8]; 2] =
    [include_bytes!("version_1.parcel"), include_bytes!("version_2.parcel")];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Cargo {
    Empty,
    Ore(u128, bool),
    Mail { to: Vec<String>, stamp: Option<char> },
}

#[derive(Archetype, Serialize, Deserialize)]
struct Ship {
    pos: [f32; 2],
    #[ecs(tracked)]
    hull: i16,
    #[ecs(stable)]
    cargo: Cargo,
    #[ecs(link(cascade))]
    port: Option<Id<Port>>,
}

#[derive(Archetype)]
struct Port {
    radar: Viewer<u32>,
}

subscription! {
    struct Docked;
    struct Chasing { prey: AnyId, since: f64 }
}

type Sea = grid!(Ship { pos });

world! {
    struct Harbour {
        archetypes: [Ship(Docked, Chasing), Port],
        groups: [Ship: Docked],
        resources: { sea: Sea, seen: Vec<i16> },
        events: [Despawned<Ship>, Subscribed<Ship, Docked>],
    }
}

#[system]
fn inspect(ships: query!(Ship { hull }, changed hull), mut seen: ResMut<Vec<i16>>) {
    seen.extend(ships.iter());
}

#[system]
fn mourn(mut sunk: EventReader<Despawned<Ship>>, mut seen: ResMut<Vec<i16>>) {
    seen.extend(sunk.read().map(|event| -event.row.hull));
}

fn tick() -> Workload<Harbour> {
    workload![inspect, mourn.every(2)]
}

fn layout(cell_size: f32) -> GridLayout<f32> {
    GridLayout::wrapping([0.0; 2], [64.0; 2], cell_size).unwrap()
}

fn harbour() -> Harbour {
    Harbour::new(HarbourResources { sea: Grid::new(layout(1.0)), seen: Vec::new() })
}

fn id<A>(index: u64, generation: u64) -> Id<A> {
    Id::from_bits(generation << 32 | index).unwrap()
}

fn check_entities(harbour: &Harbour, port: Id<Port>, ships: [Id<Ship>; 3]) {
    let mail = Cargo::Mail { to: vec!["north".into()], stamp: Some('é') };
    let wanted = [(11, Cargo::Empty), (21, Cargo::Ore(u128::MAX, true)), (30, mail)];
    for (n, (hull, cargo)) in wanted.into_iter().enumerate() {
        let ship = harbour.get(ships[n]).unwrap();
        assert_eq!((*ship.pos, *ship.hull, &**ship.cargo), ([n as f32, 0.5], hull, &cargo));
    }
    assert_eq!(ships.map(|id| harbour.is_subscribed::<Docked>(id)), [false, true, true]);
    let chase = harbour.payload::<Chasing>(ships[0]).unwrap();
    assert_eq!((chase.prey.downcast::<Ship>(), *chase.since), (Some(ships[2]), 0.25));
    assert!(harbour.children::<field!(Ship.port)>(port).eq([ships[1], ships[2], ships[0]]));
    assert!(harbour.get(port).unwrap().radar.known().eq(&[7]));
}

#[test]
fn the_world_opens_whole() {
    WORLDS.into_iter().for_each(check_world);
}

fn check_world(file: &[u8]) {
    let mut harbour = harbour();
    harbour.load(file).unwrap();
    let ships = [id(0, 1), id(1, 1), id(2, 1)];
    check_entities(&harbour, id(0, 1), ships);
    assert!(harbour.query::<query!(Ship { @id })>().iter().eq([ships[1], ships[0], ships[2]]));
    assert_eq!(*harbour.resource::<Sea>().layout(), layout(8.0));
    assert_eq!(harbour.schema().tables[0].dead, 1);
    assert!(
        harbour.read_events::<Subscribed<Ship, Docked>>().map(|it| it.id).eq([ships[1], ships[2]])
    );

    let (mut tick, seen) =
        (tick(), |harbour: &mut Harbour| std::mem::take(harbour.resource_mut::<Vec<i16>>()));
    assert_eq!(seen(&mut harbour), [20, 10, 30, 40]);
    tick.run(&mut harbour);
    assert_eq!(seen(&mut harbour), [21, 11]);
    tick.run(&mut harbour);
    assert_eq!(seen(&mut harbour), [-40]);
    assert_eq!(
        harbour.spawn(Ship { pos: [0.0; 2], hull: 0, cargo: Cargo::Empty, port: None }),
        id(3, 2)
    );
}

#[test]
fn the_parcel_opens_whole() {
    for parcel in PARCELS {
        let mut harbour = harbour();
        let ids = harbour.adopt(&Parcel::from_bytes(parcel.to_vec())).unwrap();
        let ships = [0, 1, 2].map(|n| ids.get(id(n, 1)).unwrap());
        check_entities(&harbour, ids.get(id(0, 1)).unwrap(), ships);
    }
}

/// A writer that changes its bytes needs a new version.
#[test]
fn this_release_writes_version_2() {
    let (mut harbour, mut tick) = (harbour(), tick());
    *harbour.resource_mut() = Sea::new(layout(8.0));
    let (mut radar, mut contacts) = (Viewer::default(), CellSnapshot::new(layout(8.0)));
    contacts.rebuild([(7, [1.0, 1.0])]);
    let _ = radar.update(&contacts, [0.0, 0.0], 9.0, &mut ViewScratch::default());
    let port = harbour.spawn(Port { radar });
    let mail = Cargo::Mail { to: vec!["north".into()], stamp: Some('é') };
    let cargoes = (0..).zip([Cargo::Empty, Cargo::Ore(u128::MAX, true), mail, Cargo::Empty]);
    let ship = |(n, cargo): (i16, _)| Ship {
        pos: [n.into(), 0.5],
        hull: 10 * n + 10,
        cargo,
        port: Some(port),
    };
    let ships = harbour.spawn_batch(cargoes.map(ship));
    harbour.subscribe(ships[0], Chasing { prey: ships[2].into(), since: 0.25 });
    harbour.subscribe(ships[1], Docked);
    tick.run(&mut harbour);
    harbour.despawn(ships[3]);
    *harbour.get_mut(ships[1]).unwrap().hull += 1;
    let mut all = harbour.query_mut::<query!(Ship { mut hull, mut port }, entry Docked)>();
    let (mut hull, mut link, _) = all.get_mut(ships[0]).unwrap();
    *hull += 1;
    link.set(port);
    all.get_mut(ships[2]).unwrap().2.set(true);

    assert!(crate::saved(&harbour) == WORLDS[1]);
    assert!(harbour.pack([port]).unwrap().as_bytes() == PARCELS[1]);
}
