//! Rollback, files and parcels. The plain code clones, hashes with XXH3, and writes with postcard.

use std::hint::black_box;

use bytemuck::cast_slice;
use ecs::index::Indexes;
use ecs::prelude::*;
use hashbrown::HashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::plain::{Key, Keys, pack, unpack};
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("roll_back", [1500, 150_000], roll_back),
    job("roll_back_index", [1500, 150_000], roll_back_index),
    job("checksum", [1500, 150_000], checksum),
    job("save_texts", [150, 80_000], save_texts),
    job("load_texts", [150, 80_000], load_texts),
    job("move_entity", [500, 500_000], move_entity),
];

#[derive(Archetype)]
struct Tank {
    place: [f32; 3],
    shells: u32,
    #[ecs(index(unique))]
    serial: u32,
}

#[derive(Archetype)]
struct Truck {
    place: [f32; 3],
    shells: u32,
    serial: u32,
}

world! { struct Front { archetypes: [Tank] } }
world! { struct Depot { archetypes: [Truck] } }

#[derive(Clone, Default)]
struct Trucks {
    keys: Keys,
    places: Vec<[f32; 3]>,
    shells: Vec<u32>,
    serials: Vec<u32>,
}

impl Trucks {
    fn copy(&mut self, from: &Self) {
        self.keys.copy(&from.keys);
        self.places.clone_from(&from.places);
        self.shells.clone_from(&from.shells);
        self.serials.clone_from(&from.serials);
    }

    fn add(&mut self, place: [f32; 3], shells: u32, serial: u32) -> Key {
        self.places.push(place);
        self.shells.push(shells);
        self.serials.push(serial);
        self.keys.add()
    }
}

fn trucks(size: usize) -> impl Iterator<Item = Truck> {
    (0..size).map(|nth| Truck {
        place: [nth as f32; 3],
        shells: scatter(nth, 50) as u32,
        serial: nth as u32 * 13,
    })
}

fn depot(size: usize) -> (Depot, Trucks) {
    let (mut world, mut plain) = (Depot::new(), Trucks::default());
    world.spawn_batch(trucks(size));
    trucks(size).for_each(|it| _ = plain.add(it.place, it.shells, it.serial));
    (world, plain)
}

fn shells(world: &Depot) -> u64 {
    digest(world.query::<query!(Truck { shells })>().iter())
}

fn roll_back(size: usize) -> [Side; 2] {
    let (world, all) = depot(size);
    let (mut snapshot, mut copy) = (world.snapshot(), all.clone());
    let ours = move |world: &mut Depot| {
        world.snapshot_into(&mut snapshot);
        world.restore(&snapshot);
    };
    let plain = move |all: &mut Trucks| {
        copy.copy(all);
        all.copy(&copy);
    };
    [Side::new(world, ours, shells), Side::new(all, plain, |all| digest(&all.shells))]
}

/// A key is looked up and changed, and the world is restored.
fn roll_back_index(size: usize) -> [Side; 2] {
    let (mut world, all) = (Front::new(), depot(size).1);
    world.spawn_batch(trucks(size).map(|Truck { place, shells, serial }| Tank {
        place,
        shells,
        serial,
    }));
    let snapshot = world.snapshot();
    let ours = move |(world, found): &mut (Front, u32)| {
        let id = world.index::<field!(Tank.serial)>().get(&91).unwrap().unwrap();
        let mut tank = world.get_mut(id).unwrap();
        (*tank.serial, *found) = (1, *tank.shells);
        world.restore(&snapshot);
    };
    let index =
        HashMap::<u32, Key>::from_iter((0..size).map(|row| (all.serials[row], all.keys.key(row))));
    let (mut now, mut index_now) = (all.clone(), index.clone());
    let plain = move |found: &mut u32| {
        let key = index_now.remove(&91).unwrap();
        let row = now.keys.row(key).unwrap();
        (now.serials[row], *found) = (1, now.shells[row]);
        index_now.insert(1, key);
        now.copy(&all);
        index_now.clone_from(&index);
    };
    [Side::new((world, 0), ours, |it| it.1.into()), Side::new(0, plain, |&found| found.into())]
}

fn checksum(size: usize) -> [Side; 2] {
    let (world, all) = depot(size);
    let plain = |Trucks { keys, places, shells, serials }: &mut Trucks| {
        let mut hasher = Xxh3Default::new();
        hasher.update(cast_slice(places));
        hasher.update(cast_slice(&keys.places));
        [&keys.indices, shells, serials]
            .iter()
            .for_each(|column| hasher.update(cast_slice(column)));
        black_box(hasher.digest());
    };
    [
        Side::new(world, |world| _ = black_box(world.checksum().unwrap()), shells),
        Side::new(all, plain, |all| digest(&all.shells)),
    ]
}

/// Writes a value, and makes sure that it would load as it is.
fn pack_checked<T: Serialize + DeserializeOwned>(value: &T, [out, echo]: &mut [Vec<u8>; 2]) {
    pack(value, out);
    pack(&unpack::<T>(out), echo);
    assert!(out == echo);
}

/// One entity leaves in a parcel and comes back. The plain parcel names its fields too.
fn move_entity(size: usize) -> [Side; 2] {
    type Named<T> = (String, Vec<T>);
    type Parcel = (Named<Key>, Named<[f32; 3]>, Named<u32>, Named<u32>);
    let (world, all) = depot(size);
    let (mut id, mut key) =
        (world.query::<query!(Truck { @id })>().iter().next().unwrap(), all.keys.key(0));
    let ours = move |world: &mut Depot| {
        let parcel = world.take([id]).unwrap();
        id = world.adopt(&parcel).unwrap().get(id).unwrap();
    };
    let plain = move |all: &mut Trucks| {
        let (row, mut bytes) = (all.keys.row(key).unwrap(), Default::default());
        all.keys.remove(row);
        let parcel: Parcel = (
            ("Truck".into(), vec![key]),
            ("place".into(), vec![all.places.swap_remove(row)]),
            ("shells".into(), vec![all.shells.swap_remove(row)]),
            ("serial".into(), vec![all.serials.swap_remove(row)]),
        );
        pack_checked(&parcel, &mut bytes);
        let (keys, places, shells, serials): Parcel = unpack(&bytes[0]);
        assert_eq!([keys.0, places.0, shells.0, serials.0], ["Truck", "place", "shells", "serial"]);
        key = all.add(places.1[0], shells.1[0], serials.1[0]);
    };
    [Side::new(world, ours, shells), Side::new(all, plain, |all| digest(&all.shells))]
}

#[derive(Clone, Serialize, Deserialize)]
enum Loan {
    Shelved,
    Lent { to: u32, days: u16 },
    Lost(String),
}

#[derive(Archetype)]
struct Book {
    title: String,
    marks: Vec<u32>,
    loan: Loan,
}

world! { struct Library { archetypes: [Book] } }

#[derive(Serialize, Deserialize)]
struct Books(Keys, Vec<String>, Vec<Vec<u32>>, Vec<Loan>);

fn library(size: usize) -> (Library, Books) {
    let book = |nth: usize| Book {
        title: format!("Volume {nth} of the annals"),
        marks: (0..scatter(nth, 6)).map(|mark| scatter(nth + mark, 900) as u32).collect(),
        loan: match scatter(size + nth, 10) {
            0 => Loan::Lost("in a flood".into()),
            1..5 => Loan::Lent { to: nth as u32, days: 14 },
            _ => Loan::Shelved,
        },
    };
    let mut world = Library::new();
    world.spawn_batch((0..size).map(book));
    let (titles, marks, loans) =
        (0..size).map(book).map(|it| (it.title, it.marks, it.loan)).collect();
    (world, Books(Keys::with_rows(size), titles, marks, loans))
}

fn marks(world: &Library) -> u64 {
    digest(world.query::<query!(Book { marks })>().iter().flatten())
}

fn save_texts(size: usize) -> [Side; 2] {
    let (world, books) = library(size);
    let ours = move |file: &mut Vec<u8>| {
        file.clear();
        world.save(file).unwrap();
    };
    let loaded = |file: &Vec<u8>| {
        let mut world = Library::new();
        world.load(&file[..]).unwrap();
        marks(&world)
    };
    [
        Side::new(Vec::new(), ours, loaded),
        Side::new(
            Default::default(),
            move |files| pack_checked(&books, files),
            |files| digest(unpack::<Books>(&files[0]).2.iter().flatten()),
        ),
    ]
}

fn load_texts(size: usize) -> [Side; 2] {
    let ((world, books), mut file, mut plain_file) = (library(size), Vec::new(), Vec::new());
    world.save(&mut file).unwrap();
    pack(&books, &mut plain_file);
    [
        Side::new(world, move |world| world.load(&file[..]).unwrap(), marks),
        Side::new(
            books,
            move |books| *books = unpack(&plain_file),
            |it| digest(it.2.iter().flatten()),
        ),
    ]
}
