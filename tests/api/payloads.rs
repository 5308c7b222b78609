//! Every kind of loop yields the same rows, however many hold a payload and however they came by it.

use std::collections::BTreeMap;

use ecs::prelude::*;

use crate::panic_of;

/// Two blocks, and a short last word.
const ROWS: u32 = 2 * 4096 + 100;

#[derive(Archetype)]
struct Cell {
    number: u32,
}

subscription! {
    #[derive(Clone)]
    struct Charge { level: u32, wide: [u32; 40] }
    struct Marked;
}

world! {
    struct Tissue { archetypes: [Cell(Charge, Marked)] }
}

/// Which cells hold a charge: a share of them, that differs with the round.
#[derive(Clone, Copy)]
struct Draw {
    percent: u32,
    round: u32,
}

impl Draw {
    fn holds(self, number: u32) -> bool {
        (number.wrapping_mul(0x9e37_79b9).wrapping_mul(2 * self.round + 1) >> 8) % 100
            < self.percent
    }

    fn apply(self, number: u32, mut entry: ecs::Entry<Charge>) {
        if !self.holds(number) {
            entry.discard();
        } else if !entry.is_subscribed() {
            entry.insert(charge(number));
        }
    }
}

fn charge(number: u32) -> Charge {
    Charge { level: number, wide: [number; 40] }
}

#[system]
fn recharge(mut cells: query!(Cell { number }, entry Charge), draw: Config<Draw>) {
    cells.par_for_each(|(&number, entry)| draw.apply(number, entry));
}

fn tissue() -> (Tissue, BTreeMap<u32, Id<Cell>>) {
    let mut tissue = Tissue::new();
    let ids = tissue.spawn_batch((0..ROWS).map(|number| Cell { number }));
    (tissue, (0..).zip(ids).collect())
}

/// The items of an iterator, the first few by `next` and the rest by `fold`.
fn stepped_then_folded<T>(mut items: impl Iterator<Item = T>, steps: usize) -> Vec<T> {
    let first = Vec::from_iter((0..steps).map_while(|_| items.next()));
    items.fold(first, |mut all, item| {
        all.push(item);
        all
    })
}

fn check_loops(tissue: &mut Tissue, draw: Draw) {
    let numbers = tissue.query::<query!(Cell { number })>();
    let wanted = Vec::from_iter(numbers.iter().copied().filter(|&number| draw.holds(number)));

    let levels = tissue.query::<query!(Cell, Charge { level })>();
    for steps in [0, 1, 70, 5000, usize::MAX] {
        assert!(stepped_then_folded(levels.iter(), steps).into_iter().eq(&wanted));
        let mut rest = levels.iter();
        let taken = (0..steps).map_while(|_| rest.next()).count();
        assert_eq!(taken + rest.count(), wanted.len());
    }
    assert!(levels.runs().flatten().eq(&wanted));
    let push = |front: Vec<u32>, &level: &u32| front.into_iter().chain([level]).collect();
    assert_eq!(levels.par_fold(Vec::new, push, |front, back| [front, back].concat()), wanted);

    let mut seen = Vec::new();
    tissue.query_mut::<query!(Cell, Charge { mut level, wide })>().for_each(|(level, wide)| {
        seen.push(wide[39]);
        *level += 1;
    });
    assert_eq!(seen, wanted);
    tissue.query_mut::<query!(Cell, Charge { mut level })>().par_for_each(|level| *level += 2);
    for level in &mut tissue.query_mut::<query!(Cell, Charge { mut level })>() {
        *level += 4;
    }
    let mut beside = tissue.query_mut::<query!(Cell { mut number }, Charge { mut level })>();
    beside.for_each(|(_, level)| *level += 8);
    for (number, level) in stepped_then_folded(beside.iter_mut(), 3) {
        *level -= 15;
        assert_eq!(level, number);
    }
}

#[test]
fn all_loops_agree_at_every_density_and_after_every_kind_of_edit() {
    let (mut tissue, mut ids) = tissue();
    let shares = [1, 10, 100, 24, 27, 95, 3, 0, 50, 12, 100].repeat(3);
    for (round, percent) in (0..).zip(shares) {
        let draw = Draw { percent, round };
        match round % 3 {
            0 => workload![recharge.with(draw)].run(&mut tissue),
            1 => tissue
                .query_mut::<query!(Cell { number }, entry Charge)>()
                .for_each(|(&number, entry)| draw.apply(number, entry)),
            _ => ids.iter().rev().for_each(|(&number, &id)| {
                _ = draw.holds(number) && tissue.subscribe(id, charge(number))
                    || tissue.discard::<Charge>(id);
            }),
        }
        check_loops(&mut tissue, draw);
        let snapshot = tissue.snapshot();
        if round % 4 == 3 {
            ids.retain(|number, id| number % 997 != round || !tissue.despawn(*id));
            check_loops(&mut tissue, draw);
            tissue.cleanup();
        } else {
            tissue.clear();
            tissue.restore(&snapshot);
        }
        check_loops(&mut tissue, draw);
    }
}

#[test]
fn a_loop_that_only_marks_skips_what_it_filters_out_and_keeps_its_marks_at_a_panic() {
    for percent in [2, 10, 40] {
        let (mut tissue, ids) = tissue();
        let draw = Draw { percent, round: 1 };
        ids.iter()
            .filter(|it| draw.holds(*it.0))
            .for_each(|(_, &id)| _ = tissue.subscribe(id, Marked));
        let last = (5000..).find(|&number| number % 3 == 0 && !draw.holds(number)).unwrap();
        let mut seen = Vec::new();
        panic_of(|| {
            let mut unmarked =
                tissue.query_mut::<query!(Cell { number }, without Marked, entry Marked)>();
            unmarked.for_each(|(&number, mut marked)| {
                seen.push(number);
                marked.set(number % 3 == 0);
                assert!(number != last, "that was the last");
            });
        });
        assert!(seen.into_iter().eq((0..=last).filter(|&number| !draw.holds(number))));
        for (number, id) in ids {
            let wanted = draw.holds(number) || number % 3 == 0 && number <= last;
            assert_eq!(tissue.is_subscribed::<Marked>(id), wanted, "cell {number}");
        }
    }
}
