//! Searches and viewers that go by a stable key.

use ecs::prelude::*;
use ecs::spatial::{
    CellSnapshot, Grid, GridLayout, Hits, Near, Search, ViewLimits, ViewScratch, Viewer, grid,
};
use proptest::prelude::*;

use crate::seeded;

fn layout() -> GridLayout<i32> {
    GridLayout::bounded([0; 2], [8; 2], 2).unwrap()
}

#[derive(Archetype)]
struct Body {
    name: char,
    pos: [i32; 2],
}

#[derive(Archetype)]
struct Double {
    name: char,
    pos: [i32; 2],
}

type Everyone = grid!(Body | Double { pos });

world! {
    struct Stage {
        archetypes: [Body, Double],
        resources: { everyone: Everyone, viewer: Viewer<char>, told: String },
    }
}

#[system]
fn watch(
    everyone: Near<Everyone>,
    names: query!(Body | Double { name }),
    mut viewer: ResMut<Viewer<char>>,
    mut told: ResMut<String>,
) {
    let by_name = everyone.keyed_by(|_, slot| *names.get(slot).unwrap());
    let mut scratch = ViewScratch::default();
    let view = viewer.update(&by_name, [4, 4], 3, &mut scratch);
    told.extend(view.entered().flat_map(|hit| ['+', hit.id]));
    told.extend(view.updated().flat_map(|hit| ['=', hit.id]));
    told.extend(view.left().iter().flat_map(|&name| ['-', name]));
}

#[test]
fn an_entity_that_is_replaced_under_its_key_stays_in_view() {
    let (everyone, viewer, told) = (Grid::new(layout()), Viewer::default(), String::new());
    let mut stage = Stage::new(StageResources { everyone, viewer, told });
    let mut tick = workload![watch];
    let body = stage.spawn(Body { name: 'a', pos: [3, 4] });
    tick.run(&mut stage);
    stage.despawn(body);
    let double = stage.spawn(Double { name: 'a', pos: [5, 4] });
    tick.run(&mut stage);
    stage.despawn(double);
    tick.run(&mut stage);
    assert_eq!(stage.resource::<String>(), "+a=a-a");
}

/// All that the searches and a viewer make of some points, in an order of its own.
fn answers(search: &impl Search<Point = [i32; 2], Id = u32>, k: u16) -> Vec<Vec<u32>> {
    let (mut hits, mut scratch) = (Hits::new(), ViewScratch::default());
    let mut answers = vec![
        search.nearest([4, 4], 3).iter().map(|hit| hit.id).collect(),
        search.nearest_k([4, 4], 3, k.into(), &mut hits).sorted().map(|hit| hit.id).collect(),
    ];
    let mut viewer = Viewer::new(ViewLimits::new(3, k));
    for x in 2..6 {
        let view = viewer.update(search, [x, 4], 3, &mut scratch);
        let entered = view.entered().map(|hit| hit.id).collect();
        let mut told = [entered, view.updated().map(|hit| hit.id).collect(), view.left().to_vec()];
        told.iter_mut().for_each(|ids| ids.sort_unstable());
        answers.extend(told);
    }
    answers
}

proptest! {
    #![proptest_config(seeded::config(48))]

    #[test]
    fn ties_go_by_key_whatever_the_ids_and_their_order(
        points in prop::collection::vec([0..8, 0..8], 1..200),
        k in 1..40_u16,
    ) {
        let (mut forwards, mut backwards) = (CellSnapshot::new(layout()), CellSnapshot::new(layout()));
        forwards.rebuild((0..).zip(&points));
        backwards.rebuild((0..).zip(points.iter().rev()));
        let keyed = backwards.keyed_by(|id, ()| points.len() as u32 - 1 - id);
        prop_assert_eq!(answers(&keyed, k), answers(&forwards, k));
    }
}
