//! Files in each format version. Every release must open them, so neither they nor this schema change.

use ecs::persist::Parcel;
use ecs::prelude::*;
use ecs::sim::*;

const WORLDS: [&[u8]; 2] = [include_bytes!("version_1.world"), include_bytes!("version_2.world")];
const PARCEL: &[u8] = include_bytes!("version_2.parcel");

#[derive(Archetype)]
struct Frog;

type Pond = Lattice<Frog, u8>;
type Calls = Timers<Frog, String>;

world! {
    struct Marsh {
        archetypes: [Frog],
        resources: { clock: Clock, dice: Dice, algae: Field<f32>, pond: Pond, calls: Calls },
    }
}

fn marsh(seed: u64, side: u32) -> Marsh {
    let area = Area::wrapping(side, 2).unwrap();
    Marsh::new(MarshResources {
        clock: Clock::new(seed),
        dice: Dice::new(seed),
        algae: Field::new(area, seed as f32),
        pond: Pond::shared(area),
        calls: Calls::new(),
    })
}

fn sample() -> (Marsh, Vec<Id<Frog>>) {
    let mut marsh = marsh(7, 3);
    let frogs = marsh.spawn_batch([Frog, Frog, Frog]);
    for (n, x) in [(2, 1), (1, 2), (0, 1)] {
        assert!(Live::<Pond>::of(&mut marsh).insert_with(frogs[n], [x, 1], n as u8));
        Live::<Calls>::of(&mut marsh).set(frogs[n], x as u64, n.to_string());
    }
    marsh.despawn(frogs[1]);
    (marsh, frogs)
}

fn check_frogs(marsh: &mut Marsh, [first, last]: [Id<Frog>; 2]) {
    let pond = Live::<Pond>::of(marsh);
    assert_eq!(
        (pond.len(), pond.cell_of(first), pond.cell_of(last)),
        (2, Some([1, 1]), Some([1, 1]))
    );
    assert_eq!([first, last].map(|frog| pond.value_of(frog)), [Some(0), Some(2)]);

    let mut calls = Live::<Calls>::of(marsh);
    let due = Vec::from_iter(std::iter::from_fn(|| calls.next_due(9)));
    assert_eq!(due, [(last, "2".into()), (first, "0".into())]);
}

#[test]
fn the_world_opens_whole() {
    for file in WORLDS {
        let (mut marsh, frogs) = (marsh(0, 1), sample().1);
        marsh.load(file).unwrap();
        assert!(marsh.resource::<Pond>().occupants([1, 1]).eq([frogs[0], frogs[2]]));
        check_frogs(&mut marsh, [frogs[0], frogs[2]]);
        assert_eq!(
            marsh.resource_mut::<Dice>().range(0..u64::MAX),
            Dice::new(7).range(0..u64::MAX)
        );
        assert_eq!(marsh.resource::<Clock>().seed(), 7);
        assert_eq!(marsh.resource::<Field<f32>>()[[2, 1]], 7.0);
    }
}

#[test]
fn the_parcel_opens_whole() {
    let (mut marsh, frogs) = (marsh(0, 3), sample().1);
    let ids = marsh.adopt(&Parcel::from_bytes(PARCEL.to_vec())).unwrap();
    check_frogs(&mut marsh, [0, 2].map(|n| ids.get(frogs[n]).unwrap()));
}

/// A writer that changes its bytes needs a new version.
#[test]
fn this_release_writes_version_2() {
    let ((mut marsh, frogs), mut file) = (sample(), Vec::new());
    marsh.save(&mut file).unwrap();
    assert!(file == WORLDS[1] && marsh.pack(frogs.clone()).unwrap().as_bytes() == PARCEL);
    check_frogs(&mut marsh, [frogs[0], frogs[2]]);
}
