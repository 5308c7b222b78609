use crate::*;

fn noise(area: Area) -> Field<f64> {
    let mut dice = Dice::new(1);
    Field::from_fn(area, |_| dice.range(0.0..1.0))
}

#[test]
fn diffusion_is_the_plain_rule_and_keeps_the_sum_at_any_thread_count_and_width() {
    let sizes = [(1, 1), (1, 4), (2, 2), (5, 3), (300, 200)].into_iter();
    for area in sizes.flat_map(|(width, height)| {
        [Area::bounded, Area::wrapping].map(|area| area(width, height).unwrap())
    }) {
        let before = noise(area);
        let diffused = || {
            let mut field = before.clone();
            field.diffuse(0.4);
            field
        };
        let after = on_threads(3, diffused);
        for cell in area.cells() {
            let beside = [[-1, 0], [1, 0], [0, -1], [0, 1]]
                .into_iter()
                .filter_map(|steps| area.step(cell, steps));
            let gained: f64 = beside.map(|other| 0.1 * (before[other] - before[cell])).sum();
            assert!((after[cell] - before[cell] - gained).abs() < 1e-12);
        }
        let [sum_before, sum_after] =
            [&before, &after].map(|field| field.values().iter().sum::<f64>());
        assert!((sum_before - sum_after).abs() < 1e-7);
        ecs::__private::narrow_simd(2);
        assert!(on_threads(1, diffused).values() == after.values());
        ecs::__private::narrow_simd(0);
    }
}

#[test]
fn updates_reach_every_cell_once_and_a_replacement_reads_the_old_values() {
    let area = Area::wrapping(300, 200).unwrap();
    let mut field = Field::new(area, 1_u32);
    on_threads(3, || {
        field.par_update(|[x, y], value| *value += x + 1000 * y);
        field.update(|value| *value -= 1);
        (0..2).for_each(|_| {
            field.par_replace(|cell, before| before[area.step(cell, [0, -1]).unwrap()])
        });
    });
    assert!(area.cells().all(|[x, y]| field[[x, y]] == x + 1000 * ((y + 198) % 200)));
}

#[test]
fn a_sample_blends_the_nearest_cells() {
    let ramp = |area| Field::from_fn(area, |[x, y]| (x + 10 * y) as f32);
    let (bounded, wrapping) =
        (ramp(Area::bounded(4, 3).unwrap()), ramp(Area::wrapping(4, 3).unwrap()));
    assert_eq!(
        [[1.5, 2.5], [1.75, 1.0], [-9.0, 99.0]].map(|at| bounded.sample(at)),
        [21.0, 6.25, 20.0]
    );
    assert_eq!([[0.0, 0.5], [5.5, -0.5]].map(|at| wrapping.sample(at)), [1.5, 21.0]);
    assert!(
        bounded.sample([f32::NAN, 0.0]).is_nan() && wrapping.sample([f32::INFINITY, 0.0]).is_nan()
    );
    assert_eq!(
        [bounded.area(), wrapping.area()].map(|area| area.cell_at([-0.5, 2.9])),
        [None, Some([3, 2])]
    );
}

#[test]
fn a_cell_that_is_not_finite_counts_only_in_the_samples_that_it_has_a_share_in() {
    for area in [Area::bounded, Area::wrapping].map(|area| area(3, 3).unwrap()) {
        for wall in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
            let is_wall = |value: f64| value == wall || value.is_nan() && wall.is_nan();
            let mut field = Field::from_fn(area, |[x, y]| f64::from(x + 10 * y));
            field[[1, 1]] = wall;
            for cell in area.cells().filter(|&cell| cell != [1, 1]) {
                assert_eq!(field.sample(cell.map(|it| f64::from(it) + 0.5)), field[cell]);
            }
            assert_eq!([[1.0, 0.5], [0.5, 2.0]].map(|at| field.sample(at)), [0.5, 15.0]);
            let touching = [[1.5, 1.5], [1.0, 1.5], [2.0, 1.5], [0.6, 0.6], [2.4, 2.4]];
            assert!(touching.map(|at| field.sample(at)).into_iter().all(is_wall));
        }
    }
}

#[test]
fn an_infinity_diffuses_as_an_infinity() {
    const INF: f32 = f32::INFINITY;
    let diffused = |share| {
        let row = [1.0, 1.0, INF, 1.0, 1.0];
        let mut field = Field::from_fn(Area::bounded(5, 1).unwrap(), |[x, _]| row[x as usize]);
        field.diffuse(share);
        field.values().to_vec()
    };
    assert_eq!(diffused(0.0), [1.0, 1.0, INF, 1.0, 1.0]);
    assert_eq!(diffused(0.5), [1.0, INF, INF, INF, 1.0]);
    assert_eq!(diffused(1.0), [1.0, INF, INF, INF, 1.0]);
}

#[test]
fn the_largest_finite_values_blend_and_diffuse_without_overflow() {
    let area = Area::wrapping(4, 4).unwrap();
    let mut board = Field::from_fn(area, |[x, y]| [f64::MAX, f64::MIN][(x + y) as usize % 2]);
    assert_eq!(
        [[0.5, 0.5], [1.0, 0.5], [1.0, 1.0]].map(|at| board.sample(at)),
        [f64::MAX, 0.0, 0.0]
    );
    board.diffuse(0.25);
    assert!(board.values().iter().all(|it| (it.abs() / f64::MAX - 0.5).abs() < 1e-12));

    for share in (0..=20_u8).map(|it| f32::from(it) / 20.0) {
        let (mut single, mut double) = (Field::new(area, f32::MAX), Field::new(area, f64::MAX));
        single.diffuse(share);
        double.diffuse(share.into());
        assert!(single.values() == [f32::MAX; 16]);
        assert!(double.values().iter().all(|it| (it / f64::MAX - 1.0).abs() < 1e-12));
    }
}

#[test]
fn a_file_keeps_a_field_and_refuses_one_of_the_wrong_length() {
    let text =
        serde_json::to_string(&Field::from_fn(Area::bounded(2, 1).unwrap(), |[x, _]| x)).unwrap();
    assert_eq!(serde_json::from_str::<Field<u8>>(&text).unwrap().values(), [0, 1]);
    assert!(serde_json::from_str::<Field<u8>>(&text.replace("[0,1]", "[0]")).is_err());
}
