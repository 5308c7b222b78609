//! Hierarchies. The plain code has ids that go stale, and a `Vec` of children in each row.

use ecs::prelude::*;

use crate::plain::{Key, Keys};
use crate::race::{Job, Side, digest, job, scatter};

pub const JOBS: &[Job] = &[
    job("grow_tree", [700, 300_000], |size| grow(size, LEAFY)),
    job("grow_binary_tree", [700, 300_000], |size| grow(size, BINARY)),
    job("fell_chain", [200, 150_000], |size| fell(size, CHAIN)),
    job("fell_fan", [200, 150_000], |size| fell(size, FAN)),
    job("fell_tree", [200, 150_000], |size| fell(size, LEAFY)),
    job("walk_tree", [700, 300_000], |size| walk(size, LEAFY)),
    job("walk_binary_tree", [700, 300_000], |size| walk(size, BINARY)),
    job("sum_children", [700, 300_000], sum_children),
    job("graft", [700, 300_000], graft),
];

/// The parent of each part but the first. It comes before the part.
type Shape = fn(usize) -> usize;

const CHAIN: Shape = |nth| nth - 1;
const FAN: Shape = |_| 0;
const BINARY: Shape = |nth| (nth - 1) / 2;
const LEAFY: Shape = |nth| scatter(nth, nth.div_ceil(5));

#[derive(Archetype)]
struct Part {
    #[ecs(link(cascade))]
    on: Option<Id<Part>>,
    #[ecs(tracked)]
    offset: u32,
    reach: u32,
}

world! { struct Machine { archetypes: [Part] } }

fn parents(size: usize, shape: Shape) -> Vec<Option<usize>> {
    (0..size).map(|nth| (nth > 0).then(|| shape(nth))).collect()
}

fn machine(parents: &[Option<usize>]) -> (Machine, Vec<Id<Part>>) {
    let (mut world, mut ids) = (Machine::new(), Vec::new());
    for (parent, nth) in parents.iter().zip(0..) {
        ids.push(world.spawn(Part { on: parent.map(|it| ids[it]), offset: nth % 11, reach: 0 }));
    }
    (world, ids)
}

fn reaches(world: &Machine) -> u64 {
    digest(world.query::<query!(Part { reach })>().iter())
}

#[derive(Default)]
struct Parts {
    keys: Keys,
    on: Vec<Option<Key>>,
    children: Vec<Vec<Key>>,
    offsets: Vec<u32>,
    changed_at: Vec<u64>,
    reaches: Vec<u32>,
}

impl Parts {
    fn new(parents: &[Option<usize>]) -> (Self, Vec<Key>) {
        let (mut all, mut keys) = (Self::default(), Vec::new());
        for (parent, nth) in parents.iter().zip(0..) {
            let (on, key) = (parent.map(|it| keys[it]), all.keys.add());
            if let Some(row) = on.and_then(|on| all.keys.row(on)) {
                all.children[row].push(key);
            }
            all.on.push(on);
            all.children.push(Vec::new());
            all.offsets.push(nth % 11);
            all.changed_at.push(nth.into());
            all.reaches.push(0);
            keys.push(key);
        }
        (all, keys)
    }

    fn row(&self, key: Key) -> usize {
        self.keys.row(key).unwrap()
    }
}

fn grow(size: usize, shape: Shape) -> [Side; 2] {
    let (ours, plain) = (parents(size, shape), parents(size, shape));
    [
        Side::afresh(
            || None,
            move |made| *made = Some(machine(&ours)),
            |made| {
                made.iter()
                    .flat_map(|(world, ids)| world.children::<field!(Part.on)>(ids[1]))
                    .count() as u64
            },
        ),
        Side::afresh(
            || None,
            move |made| *made = Some(Parts::new(&plain)),
            |made| made.iter().flat_map(|(all, _)| &all.children[1]).count() as u64,
        ),
    ]
}

/// The root is despawned, and the rows are removed.
fn fell(size: usize, shape: Shape) -> [Side; 2] {
    let ours = |(world, ids): &mut (Machine, Vec<Id<Part>>)| {
        world.despawn(ids[0]);
        world.cleanup();
    };
    let plain = |(all, keys): &mut (Parts, Vec<Key>)| {
        let mut doomed = vec![keys[0]];
        while let Some(key) = doomed.pop() {
            let row = all.row(key);
            doomed.extend(all.children.swap_remove(row));
            all.keys.remove(row);
            all.on.swap_remove(row);
            all.offsets.swap_remove(row);
            all.changed_at.swap_remove(row);
            all.reaches.swap_remove(row);
        }
    };
    [
        Side::afresh(
            move || machine(&parents(size, shape)),
            ours,
            |it| it.0.count::<Part>() as u64,
        ),
        Side::afresh(move || Parts::new(&parents(size, shape)), plain, |it| it.0.on.len() as u64),
    ]
}

/// The root moves, and all below it follow.
fn walk(size: usize, shape: Shape) -> [Side; 2] {
    #[system]
    fn nudge(mut all: query!(Part { mut offset }), root: Config<Id<Part>>) {
        *all.get_mut(*root).unwrap() += 1;
    }
    #[system]
    fn follow(
        moved: query!(Part { @slot }, changed offset),
        mut tree: Children<field!(Part.on)>,
        mut all: query!(Part { offset, mut reach }),
    ) {
        for (part, on) in tree.parents_first(&moved) {
            let base = all.get(on).map_or(0, |(_, reach)| *reach);
            let (offset, reach) = all.get_mut(part).unwrap();
            *reach = base + offset;
        }
    }
    let ((world, ids), mut stack) = (machine(&parents(size, shape)), Vec::new());
    let plain = move |(all, keys): &mut (Parts, Vec<Key>)| {
        all.offsets[0] += 1;
        stack.push((keys[0], 0));
        while let Some((key, base)) = stack.pop() {
            let row = all.row(key);
            all.reaches[row] = base + all.offsets[row];
            stack.extend(all.children[row].iter().rev().map(|&child| (child, all.reaches[row])));
        }
    };
    [
        Side::ticking(world, workload![nudge.with(ids[0]), follow], reaches),
        Side::new(Parts::new(&parents(size, shape)), plain, |it| digest(&it.0.reaches)),
    ]
}

fn sum_children(size: usize) -> [Side; 2] {
    #[system]
    fn add_up(
        part: each!(Part { @slot, mut reach }),
        tree: Children<field!(Part.on)>,
        all: query!(Part { offset }),
    ) {
        *part.reach = tree.of(part.slot).filter_map(|child| all.get(child)).sum();
    }
    let plain = |Parts { keys, children, offsets, reaches, .. }: &mut Parts| {
        for (reach, children) in reaches.iter_mut().zip(children) {
            *reach = children.iter().filter_map(|&child| Some(offsets[keys.row(child)?])).sum();
        }
    };
    let parents = parents(size, LEAFY);
    [
        Side::ticking(machine(&parents).0, workload![add_up], reaches),
        Side::new(Parts::new(&parents).0, plain, |all| digest(&all.reaches)),
    ]
}

/// An eighth of the parts get another parent, by calls on the world. Siblings keep their order.
fn graft(size: usize) -> [Side; 2] {
    let moves = |turn: usize| {
        let parts = (0..size / 8).map(|nth| 1 + scatter(nth, size - 1));
        Vec::from_iter(parts.map(|part| [part, scatter(part + turn, part.div_ceil(5))]))
    };
    let mut turns = [moves(1), moves(2)];
    let mut plain_turns = turns.clone();
    let ours = move |(world, ids): &mut (Machine, Vec<Id<Part>>)| {
        turns.swap(0, 1);
        for &[part, on] in &turns[0] {
            world.get_mut(ids[part]).unwrap().on.set(ids[on]);
        }
    };
    let plain = move |(all, keys): &mut (Parts, Vec<Key>)| {
        plain_turns.swap(0, 1);
        for [part, on] in plain_turns[0].iter().map(|both| both.map(|it| keys[it])) {
            let [row, new] = [part, on].map(|key| all.row(key));
            let old = all.on[row].replace(on).map(|key| all.row(key)).unwrap();
            all.children[old].retain(|&child| child != part);
            all.children[new].push(part);
        }
    };
    [
        Side::new(machine(&parents(size, LEAFY)), ours, |(world, ids)| {
            ids[..9].iter().flat_map(|&id| world.children::<field!(Part.on)>(id)).count() as u64
        }),
        Side::new(Parts::new(&parents(size, LEAFY)), plain, |(all, _)| {
            all.children[..9].iter().flatten().count() as u64
        }),
    ]
}
