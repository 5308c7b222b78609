//! Loops and look-ups, where the model test does not reach.

use ecs::DisjointError;
use ecs::prelude::*;

#[derive(Archetype)]
struct Ship {
    hull: u32,
    fuel: u32,
}

#[derive(Archetype)]
struct Dock {
    hull: u32,
}

subscription! {
    struct Docked;
    struct Cargo { tons: u32, fee: u32 }
}

world! {
    struct Sim { archetypes: [Ship(Docked, Cargo), Dock(Cargo)] }
}

fn fleet(count: u32) -> (Sim, Vec<Id<Ship>>) {
    let mut sim = Sim::new();
    let ids = sim.spawn_batch((0..count).map(|hull| Ship { hull, fuel: 0 }));
    (sim, ids)
}

type Tanks<'w> = query!('w, Ship { hull, mut fuel });

#[test]
fn several_rows_are_borrowed_at_once_but_never_one_twice() {
    let (mut sim, ids) = fleet(5);
    sim.despawn(ids[2]);
    let mut tanks = sim.query_mut::<Tanks>();
    let [(last, to), (first, from)] = tanks.get_disjoint_mut([ids[4], ids[0]]).unwrap();
    (*to, *from) = (*first + 7, *last);
    assert_eq!([tanks.get(ids[0]), tanks.get(ids[4])], [Some((&0, &4)), Some((&4, &7))]);
    let twice = tanks.get_disjoint_mut([ids[3], ids[1], ids[3]]);
    assert_eq!(twice.unwrap_err(), DisjointError::SameEntity { first: 0, second: 2 });
    assert_eq!(
        tanks.get_disjoint_mut([ids[1], ids[2]]).unwrap_err(),
        DisjointError::NoMatch { position: 1 }
    );
}

#[test]
fn runs_are_as_long_as_the_storage_allows() {
    let (mut sim, ids) = fleet(5000);
    sim.despawn(ids[100]);
    ids[60..200].iter().for_each(|&id| _ = sim.subscribe(id, Cargo { tons: 2, fee: 0 }));
    let lengths: Vec<_> = sim.query::<query!(Ship { hull })>().runs().map(<[_]>::len).collect();
    assert_eq!(lengths, [100, 4899]);

    let mut loaded = sim.query_mut::<query!(Ship { hull }, Cargo { tons, mut fee })>();
    let mut starts = Vec::new();
    for (hulls, tons, fees) in loaded.runs() {
        starts.push(hulls[0]);
        (0..hulls.len()).for_each(|i| fees[i] = hulls[i] * tons[i]);
    }
    assert_eq!(starts, [60, 64, 101, 128, 192]);
    assert!(loaded.iter().all(|(hull, _, fee)| *fee == 2 * hull));
}

#[test]
fn long_runs_end_exactly_at_any_word_or_block_boundary() {
    let (mut sim, ids) = fleet(20_480);
    let docked = [3..128, 129..4096, 4160..12_288, 12_289..12_352, 16_383..20_480];
    let all = || docked.iter().cloned().flatten();
    all().for_each(|hull| _ = sim.subscribe(ids[hull as usize], Docked));

    let mut ships = sim.query_mut::<query!(Ship { hull }, with Docked)>();
    let runs = ships.runs().map(|hulls| hulls[0]..hulls[0] + hulls.len() as u32);
    assert_eq!(Vec::from_iter(runs), docked);
    let mut visited = Vec::new();
    ships.for_each(|&hull| visited.push(hull));
    assert!(visited.into_iter().eq(all()));
}

#[test]
fn an_iterator_can_be_finished_by_fold_from_any_point() {
    let (mut sim, ids) = fleet(9000);
    ids.iter().skip(4000).step_by(3).for_each(|&id| _ = sim.subscribe(id, Docked));
    let at_sea = sim.query::<query!(Ship { hull }, without Docked)>();
    let all: Vec<u32> = at_sea.iter().copied().collect();
    for taken in [0, 1, 63, 64, 65, 4063, 4064, 4065, all.len()] {
        let rest = || {
            let mut rest = at_sea.iter();
            (0..taken).for_each(|_| _ = rest.next());
            rest
        };
        assert_eq!(
            (rest().sum::<u32>(), rest().count()),
            (all[taken..].iter().sum(), all.len() - taken)
        );
    }
}

#[test]
fn a_query_over_several_archetypes_writes_to_each() {
    // Exactly a block, so that a run could be taken to go on into the next table.
    let (mut sim, ids) = fleet(4096);
    let dock = sim.spawn_with(Dock { hull: 1 }, Cargo { tons: 1, fee: 0 });
    let mut all = sim.query_mut::<query!(Ship | Dock { mut hull }, maybe Cargo { mut tons })>();
    all.for_each(|(hull, tons)| {
        *hull += 10 * tons.map_or(1, |tons| std::mem::replace(tons, 5) + 1)
    });
    all.par_for_each(|(hull, _)| *hull += 1);
    assert_eq!(Vec::from_iter(all.runs().map(|(hulls, _)| hulls.len())), [4096, 1]);
    let [(ship, _), (pier, tons)] =
        all.get_disjoint_mut([AnyId::from(ids[5]), dock.into()]).unwrap();
    assert_eq!((*ship, *pier, tons), (16, 22, Some(&mut 5)));
    assert_eq!(all.get(dock), Some((&22, Some(&5))));
}

#[test]
fn entries_can_be_held_together_or_forgotten() {
    let (mut sim, ids) = fleet(130);
    let mut ships = sim.query_mut::<query!(Ship { hull }, entry Cargo)>();
    let mut entries: Vec<_> = ships.iter_mut().collect();
    for (hull, cargo) in entries.iter_mut().rev().step_by(2) {
        cargo.insert(Cargo { tons: **hull, fee: 0 });
        assert_eq!(cargo.get().unwrap().tons, *hull);
    }
    std::mem::forget(entries);
    assert_eq!(ships.iter().filter(|(_, is_loaded)| *is_loaded).count(), 65);
    assert_eq!(sim.query::<query!(Ship, Cargo { tons })>().iter().sum::<u32>(), 65 * 65);
    assert_eq!(sim.payload::<Cargo>(ids[129]).unwrap().tons, &129);
}

#[test]
fn an_entry_filters_by_its_own_subscription() {
    let (mut sim, ids) = fleet(200);
    ids[..150].iter().for_each(|&id| _ = sim.subscribe(id, Docked));
    let mut docked = sim.query_mut::<query!(Ship { hull }, with Docked, entry Docked)>();
    docked.for_each(|(hull, mut docked)| docked.set(hull % 2 == 0));
    assert_eq!((docked.len(), docked.contains(ids[1]), docked.contains(ids[2])), (75, false, true));
    let mut at_sea = sim.query_mut::<query!(Ship, entry Docked, without Docked)>();
    assert_eq!(at_sea.iter_mut().map(|mut docked| docked.set(true)).count(), 125);
    assert!(at_sea.is_empty());
}

#[test]
fn every_vector_width_gives_the_same_bits() {
    let outcome = |steps_down| {
        ecs::__private::narrow_simd(steps_down);
        let (mut sim, _) = fleet(1000);
        sim.query_mut::<query!(Ship { hull, mut fuel }, entry Docked)>().for_each(
            |(hull, fuel, mut docked)| {
                *fuel = (*hull as f32 * 0.1 + 0.7).to_bits();
                docked.set(*fuel % 3 == 0);
            },
        );
        let docked = sim.query::<query!(Ship { fuel }, with Docked)>();
        docked.iter().copied().collect::<Vec<_>>()
    };
    let wanted: Vec<_> =
        (0..1000).map(|n| (n as f32 * 0.1 + 0.7).to_bits()).filter(|bits| bits % 3 == 0).collect();
    assert_eq!([2, 1, 0].map(outcome), [wanted.clone(), wanted.clone(), wanted]);
}
