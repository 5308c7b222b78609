//! The documented rule for each kind of bad or awkward input.

use ecs::spatial::{Cell, CellSnapshot, GridLayout, Hits, LayoutError, MAX_CELLS, Search};

fn square() -> GridLayout<f32> {
    GridLayout::bounded([-30.0; 2], [30.0; 2], 3.0).unwrap()
}

#[test]
fn a_bad_layout_is_an_error_that_names_the_cause() {
    for size in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        let error = GridLayout::bounded([0.0; 2], [1.0; 2], size).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("a cell size must be positive and finite, not {size}")
        );
    }
    for max in [0.0, -5.0, f32::NAN, f32::INFINITY, f32::MAX] {
        let error = GridLayout::wrapping([0.0; 2], [1.0, max], 1e30).unwrap_err();
        assert!(matches!(error, LayoutError::Bounds { .. }), "{max}: {error}");
    }
    assert_eq!(GridLayout::bounded([0; 2], [1; 2], 0), Err(LayoutError::CellSize(0.0)));
    assert_eq!(GridLayout::bounded([0; 2], [8192; 2], 1).unwrap().cell_counts(), [8192, 8192, 1]);
    let error = GridLayout::bounded([0; 2], [8193, 8192], 1).unwrap_err();
    assert!(
        error
            .to_string()
            .contains(&format!("8193.0 by 8192.0 cells are more than the limit of {MAX_CELLS}"))
    );
    assert!(GridLayout::bounded([0.0; 2], [1e100; 2], 1e-300).is_err());
}

#[test]
fn edges_belong_to_the_higher_cell_and_the_outside_to_the_nearest() {
    for step in 0..20 {
        let edge = -30.0 + 3.0 * step as f32;
        assert_eq!(
            square().cell_of([edge, edge - 0.001]),
            Some(Cell { x: step, y: step.max(1) - 1, z: 0 })
        );
    }
    assert_eq!(square().cell_of([30.0, -1e30]), Some(Cell { x: 19, y: 0, z: 0 }));
    let torus = GridLayout::wrapping([-30.0; 2], [30.0; 2], 3.0).unwrap();
    assert_eq!(torus.cell_of([30.0, -31.0]), Some(Cell { x: 0, y: 19, z: 0 }));
    assert_eq!(torus.cell_of([f32::NAN, 0.0]), None);
}

#[test]
fn what_is_not_finite_is_counted_and_harms_nothing() {
    let mut snapshot = CellSnapshot::new(square());
    snapshot.rebuild((0..).zip([
        [f32::NAN, 0.0, 0.0],
        [1.0, 1.0, 1.0],
        [0.0, 0.0, f32::NEG_INFINITY],
    ]));
    assert_eq!((snapshot.placed(), snapshot.unplaced()), (1, 2));
    let mut hits = Hits::new();
    assert_eq!(snapshot.gather([0.0; 3], f32::INFINITY, &mut hits).ids(), [1]);
    assert_eq!(snapshot.nearest_k([0.0; 3], f32::INFINITY, usize::MAX, &mut hits).ids(), [1]);
    for (center, radius) in [([f32::NAN; 3], 9.0), ([0.0; 3], f32::NAN), ([0.0; 3], -9.0)] {
        assert_eq!(snapshot.gather(center, radius, &mut hits).len(), 0);
        assert_eq!(snapshot.nearest(center, radius), None);
        assert_eq!(square().subscription(center, radius).cells().count(), 0);
    }
}

#[test]
fn fixed_point_distances_are_exact_at_the_ends_of_the_range() {
    let mut snapshot =
        CellSnapshot::new(GridLayout::bounded([i32::MIN; 2], [i32::MAX; 2], 1 << 28).unwrap());
    snapshot.rebuild((0..).zip([[i32::MAX; 3], [-1, i32::MIN, i32::MAX], [0, i32::MIN, 0]]));
    let mut hits = Hits::new();
    let found = snapshot.gather([i32::MIN; 3], i32::MAX, &mut hits);
    assert_eq!(found.ids(), [1]);
    assert_eq!(found.dists_sq(), [(i32::MAX as u128).pow(2) + u128::from(u32::MAX).pow(2)]);
}

#[test]
fn a_cell_shows_its_occupants_as_slices() {
    let (xs, ys) = ([1.0, -20.0, 2.0], [1.5, -20.0, 2.5]);
    let mut snapshot = CellSnapshot::new(square());
    assert_eq!(snapshot.occupants(Cell { x: 10, y: 10, z: 0 }).ids(), [0; 0]);
    snapshot.rebuild((0..).zip(xs.iter().zip(&ys)));
    let cell = snapshot.occupants(Cell { x: 10, y: 10, z: 0 });
    assert_eq!(
        (cell.ids(), cell.xs, cell.ys, cell.zs),
        (&[0, 2][..], &[1.0, 2.0][..], &[1.5, 2.5][..], &[][..])
    );
    assert_eq!(snapshot.occupants(Cell { x: 30, y: 9, z: 0 }).ids(), [0; 0]);
}

#[test]
fn z_order_interleaves_the_cell() {
    let layout = GridLayout::bounded([0.0; 2], [8.0; 2], 1.0).unwrap();
    let keys = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [2.0, 0.0], [7.0, 5.0], [f32::NAN, 0.0]]
        .map(|at| layout.z_order(at));
    assert_eq!(keys, [0, 1, 2, 4, 0b11_0111, u64::MAX]);
}

#[test]
fn a_search_in_or_beside_a_crowd_tests_few_of_it() {
    let mut snapshot =
        CellSnapshot::new(GridLayout::bounded([0.0; 2], [4096.0; 2], 1024.0).unwrap());
    // Rows come nearer one after the other, so a scan of all would ask about thousands.
    snapshot.rebuild((0..40_000).map(|n| (n, [(n % 200) as f32, (n / 200) as f32])));
    for center in [[199.2, 199.2], [900.0, 900.0], [100.2, 1500.0]] {
        let mut asked = 0;
        let nearest = snapshot.nearest_where(center, 2000.0, |_| {
            asked += 1;
            true
        });
        assert_eq!(nearest.unwrap().id / 200, 199);
        assert!(asked < 400, "{asked} were asked about from {center:?}");
    }
}

#[test]
fn warm_searches_and_rebuilds_allocate_nothing() {
    let points: Vec<[f32; 2]> =
        (0..5000).map(|n| [(n % 71) as f32 * 0.05, (n % 67) as f32]).collect();
    let (mut snapshot, mut hits) = (CellSnapshot::new(square()), Hits::new());
    let (mut viewer, mut scratch) = (ecs::spatial::Viewer::default(), Default::default());
    let mut tick = || {
        snapshot.rebuild((0..).zip(&points));
        assert!(snapshot.gather([1.0, 29.0], 9.0, &mut hits).sorted().len() > 1000);
        assert_eq!(snapshot.nearest_k([1.0, 29.0], 9.0, 58, &mut hits).len(), 58);
        assert_eq!(viewer.update(&snapshot, [1.0, 29.0], 9.0, &mut scratch).left(), [0; 0]);
    };
    (0..20).for_each(|_| tick());
    assert_eq!(allocation_counter::measure(tick).count_total, 0);
}

#[test]
fn a_large_grid_keeps_the_input_order_within_each_cell() {
    let layout = GridLayout::bounded([0; 2], [300; 2], 1).unwrap();
    let point = |id: u32| [id % 300, id.wrapping_mul(2_654_435_761) % 300].map(u32::cast_signed);
    let mut snapshot = CellSnapshot::new(layout);
    snapshot.rebuild((0..200_000).map(|id| (id, point(id))));
    let mut seen = 0;
    for cell in layout.subscription([0, 0], 1000).cells() {
        let ids = snapshot.occupants(cell).ids();
        assert!(
            ids.is_sorted_by(|a, b| a < b)
                && ids.iter().all(|&id| layout.cell_of(point(id)) == Some(cell))
        );
        seen += ids.len();
    }
    assert_eq!(seen, 200_000);
}

#[test]
fn an_offset_takes_the_shorter_way_round() {
    let round = GridLayout::wrapping([-10.0, 0.0], [10.0, 8.0], 2.0).unwrap();
    assert_eq!(round.wrap([11.0, -1.0, 99.0]), [-9.0, 7.0, 99.0]);
    assert_eq!(round.offset([9.0, 1.0, 0.0], [-9.0, 7.0, 50.0]), [2.0, -2.0, 50.0]);
    assert_eq!(round.offset([49.0, 1.0], [8.0, 4.0]), [-1.0, 3.0]);
    let [min, max] = round.bounds();
    let flat = GridLayout::bounded(min, max, 2.0).unwrap();
    assert_eq!(flat.offset([9.0, 1.0], [-19.0, 7.0]), [-28.0, 6.0]);

    let (min, max) = ([i32::MIN; 2], [i32::MAX; 2]);
    let (from, to) = ([i32::MIN, i32::MAX - 2], [i32::MAX - 1, i32::MIN]);
    assert_eq!(GridLayout::wrapping(min, max, 1 << 30).unwrap().offset(from, to), [-1, 2]);
    assert_eq!(
        GridLayout::bounded(min, max, 1 << 30).unwrap().offset(from, to),
        [i32::MAX, i32::MIN]
    );
}

fn cubes() -> GridLayout<f32> {
    GridLayout::cubic([0.0; 3], [40.0, 30.0, 20.0], 10.0, [false, false, true]).unwrap()
}

#[test]
fn a_bad_cubic_layout_is_an_error_that_names_the_cause() {
    let refusal = |max| GridLayout::cubic([0.0; 3], max, 1.0, [true; 3]).unwrap_err().to_string();
    assert!(refusal([1.0, 1.0, f32::NAN]).ends_with("not [0.0, 0.0, 0.0] to [1.0, 1.0, NaN]"));
    assert!(refusal([512.0, 512.0, 257.0]).starts_with("512.0 by 512.0 by 257.0 cells are more"));
    assert!(GridLayout::cubic([0; 3], [512, 512, 256], 1, [false; 3]).is_ok());
}

#[test]
fn a_cubic_layout_has_cells_along_three_axes() {
    let (cell, layout) = (Cell { x: 3, y: 2, z: 1 }, cubes());
    assert_eq!((layout.cell_of([99.0, 25.0, -1.0]), layout.cell_counts()), (Some(cell), [4, 3, 2]));
    assert_eq!(layout.cell_of([99.0, 25.0]), Some(Cell { z: 0, ..cell }));
    assert_eq!((layout.heights(), square().heights()), (Some([0.0, 20.0]), None));
    assert_eq!(layout.offset([1.0; 3], [39.0, 1.0, 19.0]), [38.0, 0.0, -2.0]);

    let mut snapshot = CellSnapshot::new(layout);
    snapshot.rebuild([(7, [99.0, 25.0, -1.0])]);
    assert_eq!(snapshot.occupants(cell).ids(), [7]);
    for empty in [Cell { z: 0, ..cell }, Cell { z: 2, ..cell }, Cell { x: 3, y: 5, z: 0 }] {
        assert_eq!(snapshot.occupants(empty).ids(), [0; 0]);
    }
}

#[test]
fn a_cell_that_was_saved_without_a_z_is_in_the_lowest_layer() {
    use ecs::prelude::*;

    mod former {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Cell {
            pub x: u32,
            pub y: u32,
        }
    }
    world! { struct Before { resources: { home: former::Cell } } }
    world! { struct After { resources: { home: Cell } } }

    let mut file = Vec::new();
    Before::new(BeforeResources { home: former::Cell { x: 3, y: 5 } }).save(&mut file).unwrap();
    let mut after = After::new(AfterResources { home: Cell { x: 1, y: 1, z: 1 } });
    after.load(&file[..]).unwrap();
    assert_eq!(*after.resource::<Cell>(), Cell { x: 3, y: 5, z: 0 });
}

#[test]
fn the_z_order_of_cubes_takes_a_bit_of_each_axis_in_turn() {
    let layout = GridLayout::cubic([0; 3], [400; 3], 1, [false; 3]).unwrap();
    let keys =
        [[1, 0, 0], [0, 1, 0], [0, 0, 1], [2, 0, 0], [256, 0, 257]].map(|at| layout.z_order(at));
    assert_eq!(keys, [1, 2, 4, 8, 5 << 24 | 4]);
    let shaft = GridLayout::cubic([0; 3], [2, 2, 1 << 24], 1, [false; 3]).unwrap();
    assert!((0..24).map(|bit| shaft.z_order([1, 1, 1 << bit])).is_sorted_by(|a, b| a < b));
}

#[test]
fn a_box_may_be_endless_and_a_segment_may_not() {
    let (mut snapshot, mut hits) = (CellSnapshot::new(cubes()), Hits::new());
    let (endless, nan) = (f32::INFINITY, f32::NAN);
    snapshot.rebuild((0..).zip([
        [5.0; 3],
        [5.0, 5.0, 19.0],
        [-1e9, 5.0, 5.0],
        [5.0, endless, 5.0],
    ]));
    let mut inside = |min, max| snapshot.gather_box(min, max, &mut hits).sorted().ids().to_vec();
    assert_eq!(inside([-endless; 3], [endless; 3]), [0, 1, 2]);
    assert_eq!(inside([0.0, 0.0, -1.0], [5.0, 5.0, 4.0]), [1]);
    assert!(inside([6.0; 3], [4.0; 3]).is_empty() && inside([0.0; 3], [9.0, nan, 9.0]).is_empty());

    let first =
        |from, to, radius| snapshot.first_along(from, to, radius, |_| true).map(|it| it.0.id);
    assert_eq!(first([-1e30, 5.0, 5.0], [30.0, 5.0, 5.0], 1.0).map(|id| id % 2), Some(0));
    assert_eq!(first([5.0, 5.0, 2.0], [5.0, 5.0, 15.0], 0.0), Some(1));
    assert_eq!(
        [1.0, 0.9].map(|radius| first([6.0, 5.0, 5.0], [6.0, 5.0, 5.0], radius)),
        [Some(0), None]
    );
    assert_eq!([nan, endless].map(|x| first([0.0; 3], [x, 5.0, 5.0], 9.0)), [None; 2]);
    assert_eq!([nan, -1.0, endless].map(|it| first([0.0; 3], [1.0; 3], it)), [None, None, Some(1)]);
}

#[test]
fn a_segment_may_be_as_long_as_a_number_can_say() {
    let mut snapshot = CellSnapshot::new(GridLayout::bounded([0.0; 2], [100.0; 2], 4.0).unwrap());
    snapshot.rebuild((0..).zip([[50.0, 5.5], [1e6, 40.0]]));
    for (y, first) in [(5.0, Some(0)), (20.0, None), (40.0, Some(1))] {
        let found = snapshot.first_along([10.0, y], [f64::MAX, y], 1.0, |_| true);
        assert_eq!(found.map(|(hit, fraction)| (hit.id, fraction > 0.0)), first.zip(Some(true)));
    }
}

/// The input is sorted in pieces, in one way if they are in order and in another if not.
#[test]
fn a_large_rebuild_keeps_the_order_within_each_cell() {
    let layout = GridLayout::wrapping([0; 2], [200; 2], 1).unwrap();
    let mut snapshot = CellSnapshot::new(layout);
    for in_order in [0, 20_000, 50_000] {
        let cell = |id: u32| if id < in_order { id / 2 } else { id * 7919 % 40_000 };
        snapshot.rebuild((0..50_000).map(|id| (id, [cell(id) as i32, cell(id) as i32 / 200])));
        let mut ids = Vec::from_iter(0..50_000);
        ids.sort_by_key(|&id| cell(id));
        let cells = (0..40_000).map(|at| Cell { x: at % 200, y: at / 200, z: 0 });
        assert!(cells.flat_map(|cell| snapshot.occupants(cell).ids()).eq(&ids));
    }
}
