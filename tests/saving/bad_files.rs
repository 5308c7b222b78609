use std::collections::BTreeMap;

use ecs::persist::{ErrorKind, Parcel};
use ecs::prelude::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::farm::*;
use crate::forge::Forgery;
use crate::{refused, saved};

fn sample() -> Vec<u8> {
    let (mut farm, mut tick) = (Farm::with_cows(9), tick());
    run(&mut farm, &mut tick, 4);
    let last = farm.query::<query!(Cow { @id })>().iter().last();
    farm.despawn(last.unwrap());
    farm.meddle();
    saved(&farm)
}

/// Loads into a used world, and checks what a refusal promises.
#[track_caller]
fn load(farm: &mut Farm, file: &[u8]) -> Result<(), ecs::persist::Error> {
    let (before, mut result) = (farm.checksum().unwrap(), Ok(()));
    let memory = allocation_counter::measure(|| result = farm.load(file));
    assert!(memory.bytes_max < 64 * 1024 + 32 * file.len() as u64, "{memory:?}");
    assert!(result.is_ok() || farm.checksum().unwrap() == before);
    result
}

#[test]
fn other_files_are_told_apart() {
    let (farm, mut newer) = (&mut Farm::with_cows(2), sample());
    refused(load(farm, b""), ErrorKind::Foreign, "empty");
    refused(
        load(farm, b"\x89PNG\r\n\x1a\n and the rest"),
        ErrorKind::Foreign,
        "not written by Slotwise",
    );
    refused(
        farm.adopt(&Parcel::from_bytes(sample())),
        ErrorKind::Foreign,
        "a saved world, not a parcel",
    );
    let parcel = farm.pack(None::<AnyId>).unwrap();
    refused(load(farm, parcel.as_bytes()), ErrorKind::Foreign, "a parcel, not a saved world");
    newer[8] = 3;
    refused(load(farm, &newer), ErrorKind::Newer, "version 3");
}

#[test]
fn every_cut_and_a_flip_in_every_byte_is_refused() {
    let (farm, file) = (&mut Farm::with_cows(1), sample());
    let before = saved(farm);
    for at in 1..file.len() {
        refused(farm.load(&file[..at]), ErrorKind::Damaged, "ends too early");
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        let kind = farm.load(&flipped[..]).unwrap_err().kind();
        assert!(kind == ErrorKind::Damaged || at < 16, "{kind:?} at {at}");
    }
    assert!(saved(farm) == before);
}

fn number(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn text(text: &str) -> Vec<u8> {
    [number(text.len() as u64), text.into()].concat()
}

fn block(shared: u8, names: &[&str], tags: &[u8], data: &[u8]) -> Vec<u8> {
    let names = [number(names.len() as u64), names.iter().flat_map(|name| text(name)).collect()];
    [&[shared][..], &names.concat(), &number(tags.len() as u64), tags, data].concat()
}

fn u64s(values: &[u64]) -> Vec<u8> {
    let data: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    block(0, &[], &vec![10; values.len()], &data)
}

fn u32s(values: [u32; 2]) -> Vec<u8> {
    block(1, &[], &[9], values.map(u32::to_le_bytes).as_flattened())
}

/// Two barns and no cows, with another count and other blocks in one section.
fn forged(topic: u8, address: [&str; 4], count: u64, blocks: &[Vec<u8>]) -> Vec<u8> {
    with_section(&saved(&Farm::with_cows(0)), topic, address, count, blocks)
}

fn with_section(
    file: &[u8],
    topic: u8,
    address: [&str; 4],
    count: u64,
    blocks: &[Vec<u8>],
) -> Vec<u8> {
    let mut forgery = Forgery::of(file);
    let heading = [vec![topic], address.map(text).concat()].concat();
    let at = forgery.frames.iter().position(|frame| frame.starts_with(&heading)).unwrap();
    let end = at + 1 + usize::from(forgery.frames[at][heading.len()] > 0);
    forgery.frames.splice(at..end, [&[[heading, number(count)].concat()], blocks].concat());
    forgery.sealed()
}

#[test]
fn impossible_contents_are_refused() {
    const ID: u64 = 1 << 32;
    let [barns, roof, leader] =
        [["Barn", "", "", ""], ["Barn", "", "roof", ""], ["Barn", "", "leader", "Cow"]];
    let farm = &mut Farm::with_cows(2);
    load(farm, &forged(1, barns, 2, &[u64s(&[ID + 1, ID])])).unwrap();

    let variants = ["Roof", "Stacked", "Open"];
    let moos = ["", "", "Moo", ""];
    for (file, words) in [
        (forged(1, barns, 2, &[u64s(&[ID, 2 * ID])]), "`Barn`: the id index 0 is used twice"),
        (forged(1, barns, 2, &[u64s(&[ID, ID + 4_000_000_000])]), "out of range"),
        (forged(1, barns, 2, &[u64s(&[ID, 1])]), "no generation"),
        (forged(2, barns, 1, &[u64s(&[2 * ID + 1])]), "used twice"),
        (forged(1, barns, 1 << 60, &[u64s(&[ID])]), "`Barn`"),
        (
            forged(1, barns, 3, &[u64s(&[ID, ID + 1, ID + 2])]),
            "`Barn.roof`: it has 2 values where there must be 3",
        ),
        (
            forged(4, ["Cow", "Hungry", "", ""], 1, &[u64s(&[1])]),
            "`Cow(Hungry)`: a member is beyond",
        ),
        (
            forged(7, leader, 2, &[u32s([u32::MAX, 0])]),
            "`Barn.leader`: a link to row 0 is out of range",
        ),
        (forged(9, leader, 2, &[u32s([0, 2])]), "the child in row 2"),
        (forged(8, leader, 3, &[u64s(&[1, 1, 2])]), "in the future"),
        (forged(8, leader, 3, &[u64s(&[u64::MAX, 1, 1])]), "impossibly high"),
        (
            forged(6, roof, 2, &[block(0, &variants, &[28, 0, 1].repeat(100_000), &[])]),
            "nests more than 128",
        ),
        (
            forged(6, roof, 2, &[block(0, &variants, &[28, 0, 9, 15], &[])]),
            "a name is out of range",
        ),
        (
            forged(6, roof, 2, &[block(0, &variants, &[28, 0, 2, 15].repeat(3), &[])]),
            "more than its values",
        ),
        (forged(6, roof, 2, &[[vec![0], number(1 << 50)].concat()]), "past the end"),
        (forged(11, moos, 16_384, &[block(1, &[], &[26; 4000], &[0])]), "too little data"),
        ([&sample()[..16], &[0xff; 40]].concat(), "ends too early"),
    ] {
        refused(load(farm, &file), ErrorKind::Damaged, words);
    }
}

/// A file has each name once, but a type that keeps its keys copies one at every mention.
#[test]
fn a_long_name_cannot_stand_for_any_amount_of_memory() {
    type Words = BTreeMap<String, ()>;
    world! { struct Library { events: [Words] } }

    let (mut library, name) = (Library::new(), "a".repeat(10_000));
    let maps = block(0, &[&name], &[27, 21, 0, 15, 0].repeat(2000), &[]);
    let file = with_section(&saved(&library), 11, ["", "", "Words", ""], 2000, &[maps]);
    let mut result = Ok(());
    let memory = allocation_counter::measure(|| result = library.load(&file[..]));
    assert!(memory.bytes_max < 32 * file.len() as u64, "{memory:?} for {} bytes", file.len());
    refused(result, ErrorKind::Damaged, "longer than 255 bytes");
}

fn mutate(forgery: &mut Forgery, rng: &mut TestRng) {
    let frames = &mut forgery.frames;
    let (at, other) = (rng.random_range(0..frames.len()), rng.random_range(0..frames.len()));
    let byte = rng.random_range(0..frames[at].len().max(1));
    match rng.random_range(0..12) {
        0 => frames.swap(at, other),
        1 => drop(frames.drain(at..(at + 2).min(frames.len() - 1))),
        2 => frames[at] = frames[other].clone(),
        3 => frames[at].insert(byte, rng.random()),
        _ if frames[at].is_empty() => {}
        4..8 => frames[at][byte] = [0, 1, 2, 0x7f, 0xff][rng.random_range(0..5)],
        _ => frames[at][byte] ^= 1 << rng.random_range(0..8),
    }
}

/// `fuzz/` does the same, guided by coverage.
#[test]
fn whatever_a_mutated_file_loads_as_is_a_working_world() {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let source = Farm::with_cows(9);
    let parcel = source.pack(source.query::<query!(Barn { @id })>().iter()).unwrap();
    let (mut tick, mut accepted) = (tick(), [0, 0]);
    for (kind, original) in [sample(), parcel.as_bytes().to_vec()].iter().enumerate() {
        for _ in 0..1500 {
            let (mut forgery, mut farm) = (Forgery::of(original), Farm::with_cows(1));
            (0..rng.random_range(1..3)).for_each(|_| mutate(&mut forgery, &mut rng));
            let is_accepted = match kind {
                0 => load(&mut farm, &forgery.sealed()).is_ok(),
                _ => farm.adopt(&Parcel::from_bytes(forgery.sealed())).is_ok(),
            };
            if is_accepted {
                accepted[kind] += 1;
                run(&mut farm, &mut tick, 3);
                farm.regroup();
                Farm::empty().load(&saved(&farm)[..]).unwrap();
                farm.clear();
            }
        }
    }
    assert!(accepted.iter().all(|count| (50..1000).contains(count)), "{accepted:?}");
}
