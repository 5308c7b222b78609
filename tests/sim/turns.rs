//! `#[system(turns)]`. The long tests keep a plain map in a resource, and compare with it in every turn.

use std::collections::{BTreeMap, BTreeSet};

use ecs::index::Index;

use crate::panic_of::panic_of;
use crate::*;

#[derive(Archetype)]
struct Hare {
    fat: u32,
}

#[derive(Archetype)]
struct Form {
    #[ecs(index)]
    number: u32,
}

#[derive(Archetype)]
struct Fox {
    fat: u32,
}

family! { enum Beast { Hare, Fox } }
subscription! {
    struct Awake;
    struct Bitten { times: u32 }
}

type Heath = Lattice<Beast, u8>;

#[derive(Clone, Copy, PartialEq, Debug)]
struct Known {
    fat: u32,
    is_awake: bool,
    cell: [u32; 2],
}

#[derive(Default)]
struct Plain {
    beasts: BTreeMap<Beast, Known>,
    /// Those who are still to have their turn.
    waiting: BTreeSet<Beast>,
    order: Vec<Beast>,
}

ecs::model! {
    struct Moor {
        archetypes: [Hare(Awake, Bitten), Fox(Awake), Form],
        groups: [Hare: Awake],
        resources: { heath: Heath, plain: Plain },
    }
}

fn moor(seed: u64, heath: Heath, [hares, foxes]: [u32; 2]) -> Moor {
    let mut moor = Moor::new(seed, MoorResources { heath, plain: Plain::default() });
    let hares = Heath::scatter_with(&mut moor, (0..hares).map(|fat| (Hare { fat }, 0))).unwrap();
    let foxes = Heath::scatter_with(&mut moor, (0..foxes).map(|fat| (Fox { fat }, 1))).unwrap();
    let hares = (0..).zip(hares.into_iter().map(Beast::from));
    for (fat, beast) in hares.chain((0..).zip(foxes.into_iter().map(Beast::from))) {
        moor.subscribe(beast, Awake);
        let cell = moor.resource::<Heath>().cell_of(beast).unwrap();
        moor.resource_mut::<Plain>().beasts.insert(beast, Known { fat, is_awake: true, cell });
    }
    moor
}

fn roomy() -> Heath {
    Heath::shared(Area::wrapping(4, 4).unwrap())
}

#[system]
fn call_the_roll(mut plain: ResMut<Plain>) {
    assert!(plain.waiting.iter().all(|it| !plain.beasts.get(it).is_some_and(|it| it.is_awake)));
    plain.waiting = plain.beasts.iter().filter(|it| it.1.is_awake).map(|it| *it.0).collect();
}

#[system]
fn wake(mut all: query!(Beast { @id }, entry Awake), mut plain: ResMut<Plain>, mut dice: Dice) {
    for (id, mut awake) in all.iter_mut() {
        if !plain.waiting.contains(&id) && dice.chance(0.5) {
            awake.set(true);
            plain.beasts.get_mut(&id).unwrap().is_awake = true;
        }
    }
}

#[system(turns)]
fn meddle(
    me: each!(Beast { @id, mut fat }, with Awake),
    mut others: Others<query!(Beast { @id, mut fat }, entry Awake)>,
    (mut heath, mut plain, mut dice): (Here<Heath>, ResMut<Plain>, Dice),
    (mut born, mut dead): (Spawner<Hare>, Despawner<Beast>),
) {
    let Plain { beasts, waiting, .. } = &mut *plain;
    assert!(waiting.remove(&me.id), "a second turn, or a newborn's");
    assert_eq!(beasts[&me.id], Known { fat: *me.fat, is_awake: true, cell: heath.cell() });
    let rest = || beasts.iter().filter(|it| *it.0 != me.id);
    let seen = BTreeMap::from_iter(others.iter().map(|(id, fat, _)| (id, *fat)));
    assert_eq!(seen, rest().map(|(&id, it)| (id, it.fat)).collect());
    assert_eq!((others.len(), others.contains(me.id)), (seen.len(), false));
    let near = rest().filter(|it| heath.area().distance(heath.cell(), it.1.cell, Moore(1)) <= 1);
    let near = BTreeSet::from_iter(near.map(|it| *it.0));
    assert_eq!(BTreeSet::from_iter(heath.neighbours(Moore(1))), near);
    let foxes = near.iter().filter(|it| matches!(it, Beast::Fox(_))).count();
    assert_eq!(heath.count_neighbours(Moore(1), |it| it == 1), foxes);

    let other = heath.random_neighbour(Moore(1));
    assert_eq!(other.is_some_and(|it| near.contains(&it)), !near.is_empty());
    match dice.range(0..7) {
        0 => beasts.get_mut(&me.id).unwrap().cell = heath.walk(Moore(1)),
        1 => {
            if let Some((id, fat, _)) = others.random_mut(&mut dice) {
                std::mem::swap(fat, me.fat);
                beasts.get_mut(&id).unwrap().fat = *fat;
                beasts.get_mut(&me.id).unwrap().fat = *me.fat;
            }
        }
        2 => {
            if let Some((id, _, mut awake)) = others.get_mut(other) {
                awake.set(false);
                beasts.get_mut(&id).unwrap().is_awake = false;
            }
        }
        3 if beasts.len() > 8 => {
            let victim = other.filter(|_| dice.chance(0.7)).unwrap_or(me.id);
            assert!(dead.despawn(victim) && heath.lattice().cell_of(victim).is_none());
            beasts.remove(&victim);
        }
        4 | 5 if beasts.len() < 30 => {
            let fat = dice.range(0..100);
            if let Some(child) = heath.spawn_near(Moore(1), || born.spawn(Hare { fat })) {
                heath.lattice_mut().set_value(child, 0);
                let cell = heath.lattice().cell_of(child).unwrap();
                beasts.insert(child.into(), Known { fat, is_awake: false, cell });
            }
        }
        _ => others.for_each(|(id, fat, _)| {
            *fat += 1;
            beasts.get_mut(&id).unwrap().fat += 1;
        }),
    }
}

#[test]
fn each_turn_sees_all_that_those_before_it_did() {
    let (squares, hexagons) = (Area::bounded(6, 5).unwrap(), Area::hexagonal(5, 6).unwrap());
    let areas = [squares, squares.wrap([true, false]).unwrap(), hexagons.wrap([true; 2]).unwrap()];
    let heaths = areas.into_iter().flat_map(|area| [Heath::single(area), Heath::shared(area)]);
    for (seed, heath) in (0..).zip(heaths) {
        let mut moor = moor(seed, heath, [12, 8]);
        let mut tick = workload![call_the_roll, meddle, wake];
        (0..150).for_each(|_| tick.run(&mut moor));
        let plain = &moor.resource::<Plain>().beasts;
        let all = moor.query::<query!(Beast { @id, fat })>();
        let fats = BTreeMap::from_iter(all.iter().map(|(id, fat)| (id, *fat)));
        assert_eq!(fats, plain.iter().map(|(&id, it)| (id, it.fat)).collect());
    }
}

#[system(turns)]
fn sign(me: each!(Beast { @id }), mut plain: ResMut<Plain>) {
    plain.order.push(me.id);
}

#[test]
fn every_order_is_as_likely_across_archetypes() {
    let (mut moor, mut tick) = (moor(1, roomy(), [2, 2]), workload![sign]);
    let orders = (0..2400).map(|_| {
        tick.run(&mut moor);
        std::mem::take(&mut moor.resource_mut::<Plain>().order)
    });
    assert_uniform(24, orders);
}

#[test]
fn a_crowd_that_is_prefetched_has_one_turn_each() {
    #[system(turns)]
    fn stroll(me: each!(Hare { mut fat }), mut heath: Here<Heath>) {
        heath.walk(Moore(1));
        *me.fat += 1;
    }
    let mut moor = moor(1, Heath::single(Area::bounded(250, 250).unwrap()), [40_000, 0]);
    workload![stroll].run(&mut moor);
    assert!(moor.query::<query!(Hare { fat })>().iter().copied().eq(1..=40_000));
    let (heath, plain) = (moor.resource::<Heath>(), &moor.resource::<Plain>().beasts);
    assert!(heath.iter().all(|(id, at)| heath.area().distance(at, plain[&id].cell, Moore(1)) <= 1));
}

#[test]
fn an_index_is_up_to_date_in_every_turn() {
    #[system(turns)]
    fn claim(_me: each!(Fox), taken: Index<field!(Form.number)>, mut made: Spawner<Form>) {
        let number = (0..).find(|number| taken.of(number).next().is_none()).unwrap();
        made.spawn(Form { number });
    }
    let mut moor = moor(1, roomy(), [0, 9]);
    workload![claim].run(&mut moor);
    assert!(moor.query::<query!(Form { number })>().iter().copied().eq(0..9));
}

#[test]
fn a_payload_that_one_turn_adds_is_there_for_the_next() {
    #[system(turns)]
    fn bite(_me: each!(Hare), mut others: Others<query!(Hare, entry Bitten)>) {
        others.for_each(|mut bitten| {
            let times = bitten.get().map_or(0, |it| *it.times) + 1;
            bitten.insert(Bitten { times });
        });
    }
    let mut moor = moor(1, roomy(), [130, 0]);
    workload![bite].run(&mut moor);
    let bitten = moor.query::<query!(Hare, Bitten { times })>();
    assert!(bitten.iter().copied().eq([129; 130]));
}

#[test]
fn a_failed_turn_ends_the_round_and_the_next_run_starts_afresh() {
    #[system(turns)]
    fn tire(
        me: each!(Hare { @id }),
        _others: Others<query!(Hare)>,
        (mut born, mut plain): (Spawner<Hare>, ResMut<Plain>),
    ) -> Result<(), String> {
        plain.order.push(me.id.into());
        if plain.order.len() == 3 {
            return Err("the third is tired".into());
        }
        born.spawn(Hare { fat: 0 });
        Ok(())
    }
    let (mut moor, mut tick) = (moor(1, roomy(), [5, 0]), workload![tire]);
    assert!(tick.try_run(&mut moor).unwrap_err().to_string().contains("tire"));
    assert_eq!(moor.count::<Hare>(), 7);
    tick.run(&mut moor);
    assert_eq!((moor.resource::<Plain>().order.len(), moor.count::<Hare>()), (3 + 7, 14));
}

#[test]
fn draws_do_not_start_again_after_a_birth() {
    #[system(turns)]
    fn breed(_me: each!(Hare), _: Others<query!(Hare)>, mut born: Spawner<Hare>, mut dice: Dice) {
        born.spawn(Hare { fat: dice.range(0..u32::MAX) });
    }
    let mut moor = moor(1, roomy(), [50, 0]);
    workload![breed].run(&mut moor);
    assert_eq!(BTreeSet::from_iter(moor.query::<query!(Hare { fat })>().iter()).len(), 100);
}

#[test]
fn an_agent_without_a_cell_is_named() {
    #[system(turns)]
    fn roam(_me: each!(Fox), mut heath: Here<Heath>) {
        heath.walk(Moore(1));
    }
    let mut moor = moor(1, roomy(), [0, 0]);
    moor.spawn(Fox { fat: 0 });
    assert!(panic_of(|| workload![roam].run(&mut moor)).contains("has its turn but no cell"));
}

#[test]
fn a_newborn_is_not_taken_for_missing_in_its_parents_turn() {
    #[system(turns)]
    fn nurse(
        _me: each!(Hare),
        mut others: Others<query!(Beast { mut fat })>,
        (mut heath, mut born): (Here<Heath>, Spawner<Hare>),
    ) {
        heath.spawn_near(Moore(1), || born.spawn(Hare { fat: 0 }));
        others.get_mut(heath.random_neighbour(Moore(1)));
    }
    let mut moor = moor(1, roomy(), [1, 0]);
    assert!(panic_of(|| workload![nurse].run(&mut moor)).contains("this very turn has spawned"));
}

#[test]
fn a_crowd_in_a_wide_lattice_is_born_and_dies_as_a_small_one_does() {
    #[system(turns)]
    fn live(
        me: each!(Hare { @slot, mut fat }),
        mut heath: Here<Heath>,
        (mut born, mut dead): (Spawner<Hare>, Despawner<Hare>),
    ) {
        heath.walk(Moore(1));
        *me.fat += 1;
        if me.fat.is_multiple_of(2) {
            assert!(dead.despawn(me.slot));
            heath.spawn_here(|| born.spawn(Hare { fat: *me.fat }));
        }
    }
    for (side, hares) in [(20, 400), (400, 40_000)] {
        let area = Area::wrapping(side, side).unwrap();
        let (mut moor, mut tick) = (moor(1, Heath::shared(area), [hares, 0]), workload![live]);
        (0..3).for_each(|_| tick.run(&mut moor));
        let fats = BTreeSet::from_iter(moor.query::<query!(Hare { fat })>().iter().copied());
        assert!(fats.into_iter().eq(3..hares + 3));
        let (heath, ids) = (moor.resource::<Heath>(), moor.query::<query!(Hare { @id })>());
        let taken = BTreeSet::from_iter(ids.iter().map(|id| heath.cell_of(id).unwrap()));
        assert!(area.cells().all(|cell| heath.is_vacant(cell) != taken.contains(&cell)));
        assert_eq!(heath.empty_cells(), area.cells().len() - taken.len());
        assert_eq!(heath.iter().count(), hares as usize);
    }
}

#[test]
fn none_is_born_without_room() {
    #[system(turns)]
    fn breed(_me: each!(Hare), mut heath: Here<Heath>, mut born: Spawner<Hare>) {
        assert!(heath.spawn_here(|| born.spawn(Hare { fat: 0 })).is_none());
        heath.spawn_near(Moore(1), || born.spawn(Hare { fat: 0 }));
    }
    let mut moor = moor(1, Heath::single(Area::wrapping(3, 3).unwrap()), [7, 0]);
    workload![breed].run(&mut moor);
    let refusal = Heath::scatter_with(&mut moor, [(Fox { fat: 0 }, 1)]).unwrap_err();
    assert_eq!(refusal.to_string(), "1 entities do not fit into a lattice's 0 empty cells");
    assert_eq!((moor.count::<Hare>(), moor.count::<Fox>()), (9, 0));
}

#[test]
fn whole_tables_of_others_come_in_slot_order() {
    #[system(turns)]
    fn count_off(
        me: each!(Beast { @id, mut fat }),
        hares: Others<query!(Hare { @id, fat }, maybe Awake)>,
        foxes: Others<query!(Fox { @id, fat })>,
        mut plain: ResMut<Plain>,
    ) {
        let hares = hares.iter().map(|(id, fat, awake)| (id.into(), *fat, awake));
        let seen = hares.chain(foxes.iter().map(|(id, fat)| (id.into(), *fat, true)));
        let known = plain.beasts.iter().map(|(&id, it)| (id, it.fat, it.is_awake));
        assert_eq!(Vec::from_iter(seen), Vec::from_iter(known.filter(|it| it.0 != me.id)));
        *me.fat += 1000;
        plain.beasts.get_mut(&me.id).unwrap().fat += 1000;
    }
    workload![count_off].run(&mut moor(1, roomy(), [70, 3]));
}
