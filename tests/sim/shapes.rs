//! Hexagons, cubes and areas that wrap along some axes, with their lattices, fields and files.

use std::collections::{BTreeMap, BTreeSet};

use ecs::persist::Parcel;

use crate::*;

/// The steps to the cells that touch one, from the manual's words.
fn steps<const N: usize>(area: Area<N>, cell: [u32; N], is_moore: bool) -> Vec<[i32; N]> {
    let all = (0..3_i32.pow(N as u32))
        .map(|code| std::array::from_fn(|axis| code / 3_i32.pow(axis as u32) % 3 - 1));
    let touches = |step: &[i32; N]| match (area.is_hexagonal(), is_moore) {
        (true, _) => step[1] == 0 || step[0] != if cell[1] % 2 == 1 { -1 } else { 1 },
        (false, true) => true,
        (false, false) => step.iter().map(|it| it.abs()).sum::<i32>() == 1,
    };
    all.filter(touches).collect()
}

/// How many steps each cell is from one, by spreading out from it.
fn spread<const N: usize>(
    area: Area<N>,
    from: [u32; N],
    is_moore: bool,
) -> BTreeMap<[u32; N], u32> {
    let mut distances = BTreeMap::from([(from, 0)]);
    while distances.len() < area.cells().len() {
        for (cell, distance) in distances.clone() {
            for step in steps(area, cell, is_moore) {
                let next = std::array::from_fn(|axis| {
                    let (at, size) = (cell[axis] as i32 + step[axis], area.size()[axis] as i32);
                    (if area.wrapping_axes()[axis] { at.rem_euclid(size) } else { at }) as u32
                });
                if area.contains(next) {
                    distances.entry(next).or_insert(distance + 1);
                }
            }
        }
    }
    distances
}

fn check_geometry<const N: usize>(bounded: Area<N>) {
    let mut dice = Dice::new(1);
    let wraps = (0..1 << N).map(|bits| std::array::from_fn(|axis| bits >> axis & 1 == 1));
    for (area, cell) in wraps.flat_map(|axes| bounded.cells().map(move |it| (axes, it))) {
        let area = bounded.wrap(area).unwrap();
        assert_eq!(area.cell_at(area.centre(cell)), Some(cell));
        for (is_moore, of_radius) in [(true, Moore as fn(_) -> _), (false, VonNeumann)] {
            let distances = spread(area, cell, is_moore);
            assert!(distances.iter().all(|(&to, &it)| area.distance(cell, to, of_radius(1)) == it));
            for radius in [1, 2, 3, u32::MAX] {
                let mut around = Vec::from_iter(area.around(cell, of_radius(radius)));
                around.sort_unstable();
                let near = distances.iter().filter(|it| (1..=radius).contains(it.1));
                assert!(around.iter().eq(near.map(|it| it.0)), "{area:?} {cell:?} {radius}");
                if cell[0] == 1 && cell[1] < 2 && radius < 3 {
                    let draws = (0..30 * around.len())
                        .map(|_| area.random_neighbour(cell, of_radius(radius), &mut dice))
                        .inspect(|it| assert!(it.is_some_and(|it| around.contains(&it))));
                    assert_uniform(around.len(), draws);
                }
            }
        }
    }
}

#[test]
fn neighbourhoods_and_distances_are_those_of_single_steps() {
    for (width, height) in [(1, 2), (2, 2), (3, 4), (7, 6)] {
        check_geometry(Area::bounded(width, height).unwrap());
        check_geometry(Area::hexagonal(width, height).unwrap());
    }
    check_geometry(Area::cubic(2, 1, 3).unwrap());
    check_geometry(Area::cubic(3, 4, 3).unwrap());
}

#[test]
fn an_odd_number_of_hexagons_rows_cannot_wrap() {
    let area = Area::hexagonal(4, 3).unwrap();
    assert!(area.wrap([true, false]).is_ok());
    assert!(area.wrap([false, true]).unwrap_err().to_string().contains("even"));
}

#[test]
fn a_drop_diffuses_evenly_to_the_cells_that_touch_it() {
    fn check<const N: usize>(area: Area<N>, touching: f64) {
        let mut field = Field::<f64, (), N>::new(area, 0.0);
        field[[2; N]] = touching;
        field.diffuse(1.0);
        let wet = BTreeSet::from_iter(field.iter().filter(|it| *it.1 > 0.5).map(|it| it.0));
        assert_eq!(wet, area.around([2; N], VonNeumann(1)).collect());
        (0..20).for_each(|_| field.diffuse(0.5));
        assert!((field.values().iter().sum::<f64>() - touching).abs() < 1e-9);
    }
    check(Area::hexagonal(5, 6).unwrap(), 6.0);
    check(Area::bounded(5, 6).unwrap().wrap([false, true]).unwrap(), 4.0);
    check(Area::cubic(5, 6, 4).unwrap().wrap([true, false, true]).unwrap(), 6.0);
}

#[test]
fn rows_make_a_field_unless_they_are_ragged() {
    let field = Field::from_rows([[1, 2, 3], [4, 5, 6]]).unwrap();
    assert_eq!((field.area().size(), field[[2, 0]], field[[0, 1]]), ([3, 2], 3, 4));
    assert!(field.with_area(Area::wrapping(2, 3).unwrap()).is_err());
    let ragged = Field::from_rows([vec![1, 2], vec![3, 4], vec![5]]).unwrap_err().to_string();
    assert!(ragged.contains("row 3"), "{ragged}");
    assert!(Field::<u8>::from_rows(Vec::<Vec<u8>>::new()).is_err());
}

#[derive(Archetype)]
struct Grub;

struct Honey;
struct Wax;

type Soil = Lattice3<Grub, u8>;

ecs::model! {
    struct Hive {
        archetypes: [Grub],
        resources: { soil: Soil, honey: Field<u8, Honey>, wax: Field<u8, Wax>, time: Timeline<String> },
    }
}

fn hive(side: u32) -> Hive {
    let soil = Soil::shared(Area::cubic(side, 3, 4).unwrap().wrap([false, false, true]).unwrap());
    let honey = Field::new(Area::hexagonal(side, 2).unwrap(), side as u8).named();
    let wax = Field::new(Area::bounded(side, 1).unwrap().wrap([true, false]).unwrap(), 9).named();
    Hive::new(1, HiveResources { soil, honey, wax, time: Timeline::new() })
}

/// Every release must open these files, so neither they nor the schema change.
#[test]
fn new_shapes_open_from_their_samples() {
    const WORLD: &[u8] = include_bytes!("version_2_shapes.world");
    const PARCEL: &[u8] = include_bytes!("version_2_shapes.parcel");
    let (mut sample, mut file) = (hive(2), Vec::new());
    let grub = sample.spawn(Grub);
    assert!(Live::<Soil>::of(&mut sample).insert_with(grub, [1, 2, 3], 7));
    sample.resource_mut::<Timeline<String>>().schedule(0.25, "swarm".into());
    sample.save(&mut file).unwrap();
    let parcel = sample.pack([grub]).unwrap();
    assert!(file == WORLD && parcel.as_bytes() == PARCEL, "other bytes need a new version");

    let mut loaded = hive(5);
    loaded.load(WORLD).unwrap();
    assert_eq!(loaded.resource::<Soil>().area(), sample.resource::<Soil>().area());
    assert!(loaded.resource::<Soil>().neighbours([0, 1, 0], Moore(1)).eq([grub]));
    let (honey, wax) = (loaded.resource::<Field<u8, Honey>>(), loaded.resource::<Field<u8, Wax>>());
    assert_eq!((honey.area().is_hexagonal(), honey[[1, 1]]), (true, 2));
    assert_eq!((wax.area().wrapping_axes(), wax[[1, 0]]), ([true, false], 9));
    let time = loaded.resource_mut::<Timeline<String>>();
    assert_eq!((time.next_event(), time.now()), (Some("swarm".into()), 0.25));

    let mut wider = hive(5);
    let ids = wider.adopt(&Parcel::from_bytes(PARCEL.to_vec())).unwrap();
    assert_eq!(wider.resource::<Soil>().cell_of(ids.get(grub).unwrap()), Some([1, 2, 3]));
}
