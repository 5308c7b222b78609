//! Lattices and timers in files and parcels.

use ecs::persist::{ErrorKind, Migration};
use serde::Serialize;

use crate::*;

fn saved(world: &impl ecs::persist::CanSave) -> Vec<u8> {
    let mut file = Vec::new();
    world.save(&mut file).unwrap();
    file
}

/// An ant and its bee, in cells and with timers.
fn settled() -> (Garden, Id<Ant>, Id<Bee>) {
    let mut garden = small_garden(1);
    let ant = garden.spawn(Ant { load: 0 });
    let bee = garden.spawn(Bee { load: 0, host: Some(ant) });
    for (bug, x) in [(Bug::from(bee), 0), (ant.into(), 1)] {
        assert!(Live::<Ground>::of(&mut garden).insert_with(bug, [x, 1], x as u8 + 5));
        Live::<Alarms>::of(&mut garden).set(bug, 9, x.to_string());
    }
    (garden, ant, bee)
}

#[test]
fn cells_and_timers_travel_in_their_order() {
    let ((mut home, ant, _), mut away) = (settled(), small_garden(1));
    away.spawn(Ant { load: 1 });
    let parcel = home.take([ant]).unwrap();
    let new = away.adopt(&parcel).unwrap().get(ant).unwrap();
    let ground = away.resource::<Ground>();
    assert_eq!(
        (ground.cell_of(new), ground.value_of(new), ground.len()),
        (Some([1, 1]), Some(6), 2)
    );
    assert!(
        away.resource::<Alarms>()
            .iter()
            .map(|(_, tick, text)| (tick, &text[..]))
            .eq([(9, "0"), (9, "1")])
    );

    let error = away.adopt(&parcel).unwrap_err();
    assert!(error.to_string().starts_with("`ground`: an entity's cell [0, 1] is taken"), "{error}");
    assert_eq!(away.count::<Ant>(), 2);
    Migration::new().drop("ground").adopt(&mut away, &parcel).unwrap();
    assert_eq!((away.resource::<Ground>().len(), away.resource::<Alarms>().len()), (2, 4));

    world! { struct Bare { archetypes: [Ant, Bee] } }
    assert_eq!(Bare::new().adopt(&parcel).unwrap_err().part(), Some("ground"));
}

#[test]
fn a_timer_that_cannot_travel_keeps_its_entity_from_being_taken() {
    struct Curse;
    world! { struct Crypt { archetypes: [Ant], resources: { curses: Timers<Ant, Curse> } } }

    let mut crypt = Crypt::new(CryptResources { curses: Timers::new() });
    let [cursed, free] = [0, 1].map(|load| crypt.spawn(Ant { load }));
    Live::<Timers<Ant, Curse>>::of(&mut crypt).set(cursed, 1, Curse);
    let error = crypt.take([cursed]).unwrap_err();
    assert_eq!((error.kind(), error.part()), (ErrorKind::Unsupported, Some("curses")));
    assert!(crypt.contains(cursed) && crypt.take([free]).is_ok());
}

#[test]
fn a_member_that_is_dropped_takes_only_its_own_entries_along() {
    family! { enum Crawler { Ant } }
    world! {
        struct Later {
            archetypes: [Ant(Busy)],
            resources: { ground: Lattice<Crawler, u8>, alarms: Timers<Crawler, String> },
        }
    }

    let ((garden, ant, _), area) = (settled(), Area::bounded(1, 1).unwrap());
    let mut later =
        Later::new(LaterResources { ground: Lattice::single(area), alarms: Timers::new() });
    Migration::new()
        .drop("Bee")
        .drop("clock")
        .drop("draws")
        .load(&mut later, &saved(&garden)[..])
        .unwrap();
    assert!(later.resource::<Lattice<Crawler, u8>>().iter().eq([(ant.into(), [1, 1])]));
    assert_eq!(later.resource::<Timers<Crawler, String>>().len(), 1);
}

/// A lattice as format version 1 has it.
#[derive(Clone, Serialize, serde::Deserialize)]
#[serde(rename = "Lattice")]
struct Forged {
    area: Area,
    is_shared: bool,
    occupants: Vec<(Id<Ant>, u32, ())>,
}

type ForgedTimers = Vec<(Id<Ant>, u64, ())>;

world! { struct Forge { archetypes: [Ant], resources: { nest: Forged, timers: ForgedTimers } } }
world! { struct Hill { archetypes: [Ant], resources: { nest: Lattice<Ant>, timers: Timers<Ant> } } }

#[test]
fn a_small_file_takes_little_memory_whatever_ids_and_areas_it_names() {
    let load = |side, own_side| {
        let far = Id::from_bits(1 << 32 | 1 << 30).unwrap();
        let nest = Forged {
            area: Area::bounded(side, side).unwrap(),
            is_shared: true,
            occupants: vec![(far, 0, ())],
        };
        let file = saved(&Forge::new(ForgeResources { nest, timers: vec![(far, 1, ())] }));
        let nest = Lattice::shared(Area::bounded(own_side, own_side).unwrap());
        let (mut hill, mut outcome) =
            (Hill::new(HillResources { nest, timers: Timers::new() }), None);
        let memory = allocation_counter::measure(|| outcome = Some(hill.load(&file[..])));
        (outcome.unwrap().map_err(|error| error.to_string()), memory.bytes_max)
    };
    let (outcome, bytes) = load(8, 1);
    assert!(outcome.is_ok() && bytes < 1 << 20, "{outcome:?} in {bytes} bytes");
    let (outcome, bytes) = load(1 << 14, 1);
    assert!(
        outcome.unwrap_err().contains("a lattice of 16384 by 16384 takes far more")
            && bytes < 1 << 20
    );
    assert_eq!(load(4200, 1100).0, Ok(()));
}
