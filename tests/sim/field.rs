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
fn a_file_keeps_a_field_and_refuses_one_of_the_wrong_length() {
    let text =
        serde_json::to_string(&Field::from_fn(Area::bounded(2, 1).unwrap(), |[x, _]| x)).unwrap();
    assert_eq!(serde_json::from_str::<Field<u8>>(&text).unwrap().values(), [0, 1]);
    assert!(serde_json::from_str::<Field<u8>>(&text.replace("[0,1]", "[0]")).is_err());
}
