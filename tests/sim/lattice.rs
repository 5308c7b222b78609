use std::collections::{BTreeMap, BTreeSet};

use ecs::persist::Migration;

use crate::*;

fn areas() -> impl Iterator<Item = Area> {
    let sizes = [(1, 1), (2, 1), (1, 5), (4, 3), (7, 6)].into_iter();
    sizes.flat_map(|(width, height)| {
        [Area::bounded, Area::wrapping].map(|area| area(width, height).unwrap())
    })
}

fn neighbourhoods() -> impl Iterator<Item = Neighbourhood> {
    [0, 1, 2, 3, u32::MAX].into_iter().flat_map(|radius| [Moore(radius), VonNeumann(radius)])
}

fn is_around(area: Area, neighbourhood: Neighbourhood, a: [u32; 2], b: [u32; 2]) -> bool {
    let [x, y] = [0, 1].map(|axis| {
        let gap = a[axis].abs_diff(b[axis]);
        if area.wraps() { gap.min(area.size()[axis] - gap) } else { gap }
    });
    a != b
        && matches!(neighbourhood, Moore(radius) if x.max(y) <= radius)
            | matches!(neighbourhood, VonNeumann(radius) if x + y <= radius)
}

#[test]
fn a_neighbourhood_has_each_cell_within_its_radius_once() {
    let mut dice = Dice::new(1);
    for (area, neighbourhood) in areas().flat_map(|area| neighbourhoods().map(move |it| (area, it)))
    {
        for cell in area.cells() {
            let mut around = Vec::from_iter(area.around(cell, neighbourhood));
            around.sort_by_key(|&[x, y]| [y, x]);
            assert_eq!(
                around,
                Vec::from_iter(area.cells().filter(|&it| is_around(area, neighbourhood, cell, it)))
            );
            if cell[0] < 2 && cell[1] < 2 || cell == [3, 2] {
                let drawn = Vec::from_iter(
                    (0..40 * around.len() + 1)
                        .map(|_| area.random_neighbour(cell, neighbourhood, &mut dice)),
                );
                assert!(
                    drawn.iter().all(|it| it.map_or(around.is_empty(), |it| around.contains(&it)))
                );
                assert_uniform(around.len().max(1), drawn.into_iter());
            }
        }
    }
}

#[test]
fn a_lattice_follows_a_plain_map_through_deaths_remaps_restores_and_loads() {
    for (seed, area, is_shared) in
        (0..).zip(areas()).flat_map(|(seed, area)| [(seed, area, false), (seed, area, true)])
    {
        let mut garden =
            garden(seed, if is_shared { Ground::shared(area) } else { Ground::single(area) });
        let (mut dice, mut bugs, mut plain) = (Dice::new(seed), Vec::<Bug>::new(), BTreeMap::new());
        let mut earlier = (garden.snapshot(), plain.clone());
        for _ in 0..600 {
            let host = garden.query::<query!(Ant { @id })>().iter().last();
            if bugs.len() < 2 || dice.chance(0.2) {
                bugs.push(if dice.chance(0.5) {
                    garden.spawn(Ant { load: 0 }).into()
                } else {
                    garden.spawn(Bee { load: 0, host }).into()
                });
            }
            let [a, b] =
                [(); 2].map(|()| bugs[dice.range(bugs.len().saturating_sub(30)..bugs.len())]);
            let (cell, value, is_alive) =
                (area.random_cell(&mut dice), dice.range(0..3), garden.contains(a));
            let has_room = is_shared || plain.iter().all(|(&bug, &(at, _))| at != cell || bug == a);
            let (old, other, mut ground) =
                (plain.get(&a).copied(), plain.get(&b).copied(), Live::<Ground>::of(&mut garden));
            match dice.range(0..40) {
                0..14 => {
                    assert_eq!(ground.insert_with(a, cell, value), is_alive && has_room);
                    plain.extend((is_alive && has_room).then_some((a, (cell, value))));
                }
                14..24 => {
                    assert_eq!(ground.move_to(a, cell), old.is_some() && has_room);
                    plain.extend(old.filter(|_| has_room).map(|old| (a, (cell, old.1))));
                }
                24..30 => {
                    assert_eq!(ground.swap(a, b), old.and(other).is_some());
                    plain.extend(
                        old.zip(other).into_iter().flat_map(|(old, other)| {
                            [(a, (other.0, old.1)), (b, (old.0, other.1))]
                        }),
                    );
                }
                30..32 => assert_eq!(ground.remove(a), plain.remove(&a).map(|it| it.1)),
                32..35 => _ = garden.despawn(a),
                35 => garden.compact_by_key::<Ant, _>(|_| dice.range(0..100)),
                36..38 => garden = reloaded(&garden),
                38 => earlier = (garden.snapshot(), plain.clone()),
                _ => {
                    garden.restore(&earlier.0);
                    plain = earlier.1.clone();
                }
            }
            plain.retain(|&bug, _| garden.contains(bug));

            let (ground, neighbourhood) = (
                garden.resource::<Ground>(),
                dice.choose(Vec::from_iter(neighbourhoods())).unwrap(),
            );
            assert_eq!(
                BTreeMap::from_iter(
                    ground.iter().map(|(bug, at)| (bug, (at, ground.value_of(bug).unwrap())))
                ),
                plain
            );
            assert_eq!(
                (ground.len(), ground.cell_of(a)),
                (plain.len(), plain.get(&a).map(|it| it.0))
            );
            let taken = BTreeSet::from_iter(plain.values().map(|it| it.0));
            assert_eq!(ground.empty_cells(), area.cells().len() - taken.len());
            assert!(
                ground
                    .random_empty(&mut dice)
                    .map_or(ground.empty_cells() == 0, |it| !taken.contains(&it))
            );
            let near = || plain.iter().filter(|it| is_around(area, neighbourhood, cell, it.1.0));
            assert_eq!(
                BTreeSet::from_iter(ground.neighbours(cell, neighbourhood)),
                near().map(|it| *it.0).collect()
            );
            assert_eq!(
                ground.count_around(cell, neighbourhood, |it| it == value),
                near().filter(|it| it.1.1 == value).count()
            );
        }
    }
}

#[test]
fn the_last_empty_cells_of_a_large_lattice_are_drawn_fairly() {
    let area = Area::bounded(600, 500).unwrap();
    let (mut garden, empty) =
        (garden(1, Ground::single(area)), [[0, 0], [1, 0], [70, 0], [9, 300], [599, 499]]);
    let ants = garden.spawn_batch((0..area.cells().len()).map(|_| Ant { load: 0 }));
    let (mut ground, mut dice) = (Live::<Ground>::of(&mut garden), Dice::new(1));
    area.cells()
        .zip(ants)
        .filter(|it| !empty.contains(&it.0))
        .for_each(|(cell, ant)| _ = ground.insert_with(ant, cell, 0));
    let drawn = Vec::from_iter((0..2000).map(|_| ground.random_empty(&mut dice).unwrap()));
    assert!(drawn.iter().all(|cell| empty.contains(cell)));
    assert_uniform(5, drawn.into_iter());
}

#[test]
fn later_steps_see_births_and_deaths_however_they_are_planned() {
    #[system]
    fn hatch(mut born: Spawner<Ant>, mut ground: Live<Ground>, mut dice: Dice) {
        let placed = (0..3).filter(|_| {
            ground.insert_with(born.spawn(Ant { load: 0 }), ground.random_empty(&mut dice), 0)
        });
        assert_eq!(placed.count(), 3);
    }

    #[system]
    fn perish(ants: query!(Ant { @slot }), mut dead: Despawner<Ant>) {
        ants.for_each(|ant| _ = dead.despawn(ant));
    }

    #[system]
    fn expect(ground: Res<Ground>, len: Config<usize>) {
        assert_eq!(ground.len(), *len);
    }

    let (mut garden, mut tick) =
        (small_garden(1), workload![hatch, expect.with(3_usize), perish, expect.with(0_usize)]);
    (0..3).for_each(|_| tick.run(&mut garden));
    assert_eq!(garden.resource::<Ground>().empty_cells(), 4);
}

#[test]
fn entities_that_a_load_leaves_out_leave_the_lattice_and_the_timers() {
    world! { struct Before { archetypes: [Ant], resources: { clock: Clock } } }

    let (mut garden, mut file) = (small_garden(1), Vec::new());
    let ant = garden.spawn(Ant { load: 0 });
    assert!(Live::<Ground>::of(&mut garden).insert_with(ant, [1, 1], 0));
    Live::<Alarms>::of(&mut garden).set(ant, 5, String::new());
    Before::new(BeforeResources { clock: Clock::new(1) }).save(&mut file).unwrap();
    Migration::new().load(&mut garden, &file[..]).unwrap();
    assert!(garden.resource::<Ground>().is_empty() && garden.resource::<Alarms>().is_empty());
}

#[test]
fn impossible_areas_and_saved_lattices_are_refused() {
    assert_eq!(
        Area::bounded(0, 5).unwrap_err().to_string(),
        "an area has from 1 to 268435456 cells, not 0 by 5"
    );
    assert!(Area::wrapping(u32::MAX, u32::MAX).is_err());
    let read = |width: u32, occupants: &str| {
        let text = format!(
            r#"{{"area":{{"width":{width},"height":1,"wraps":false}},"is_shared":false,"occupants":[{occupants}]}}"#
        );
        serde_json::from_str::<Lattice<Ant>>(&text).map(|it| it.len()).ok()
    };
    assert_eq!(read(2, "[4294967296,0,null],[4294967297,1,null]"), Some(2));
    for occupants in [
        "[4294967296,2,null]",
        "[4294967296,0,null],[4294967297,0,null]",
        "[4294967296,0,null],[4294967296,1,null]",
        "[8589934591,0,null]",
    ] {
        assert_eq!(read(2, occupants), None);
    }
    assert_eq!(read(0, ""), None);
}

#[test]
#[should_panic = "the cell [2, 0] is outside an area of 2 by 2"]
fn a_cell_outside_is_refused() {
    _ = small_garden(1).resource::<Ground>().occupants([2, 0]);
}

#[test]
fn neighbours_come_in_the_order_of_their_cells_inland_and_at_edges() {
    let shapes = [Area::bounded(70, 9), Area::bounded(7, 7), Area::hexagonal(9, 8)];
    let areas = shapes.map(Result::unwrap).into_iter().flat_map(|area| {
        [[false; 2], [true, false], [false, true], [true; 2]].map(|axes| area.wrap(axes).unwrap())
    });
    for (area, is_shared) in areas.flat_map(|area| [(area, false), (area, true)]) {
        let ground = if is_shared { Ground::shared(area) } else { Ground::single(area) };
        let (mut garden, mut dice) = (garden(1, ground), Dice::new(1));
        for _ in 0..area.cells().len() * 2 / 3 {
            let ant = garden.spawn(Ant { load: 0 });
            let mut ground = Live::<Ground>::of(&mut garden);
            _ = ground.insert_with(ant, area.random_cell(&mut dice), dice.range(0..2));
            ground.move_to(ant, area.random_cell(&mut dice));
        }
        let ground = garden.resource::<Ground>();
        for (cell, around) in
            area.cells().flat_map(|cell| neighbourhoods().map(move |it| (cell, it)))
        {
            let expected =
                Vec::from_iter(area.around(cell, around).flat_map(|it| ground.occupants(it)));
            assert_eq!(Vec::from_iter(ground.neighbours(cell, around)), expected);
            let ones = expected.iter().filter(|&&bug| ground.value_of(bug) == Some(1));
            assert_eq!(ground.count_around(cell, around, |value| value == 1), ones.count());
        }
    }
}
