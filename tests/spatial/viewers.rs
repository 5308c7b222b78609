//! What a viewer is told.

use std::collections::BTreeSet;

use ecs::spatial::{Cell, CellSnapshot, GridLayout, Hits, Search, ViewLimits, ViewScratch, Viewer};
use proptest::prelude::*;

use crate::seeded;

fn snapshot() -> CellSnapshot<[f32; 2]> {
    CellSnapshot::new(GridLayout::wrapping([0.0; 2], [100.0; 2], 10.0).unwrap())
}

#[test]
fn cells_are_entered_and_left_across_a_wrapping_edge() {
    let (snapshot, mut viewer, mut scratch) =
        (snapshot(), Viewer::default(), ViewScratch::default());
    let cells = |xs: &[u32]| Vec::from_iter(xs.iter().map(|&x| Cell { x, y: 5, z: 0 }));
    for (x, entered, left) in
        [(85.0, &[8][..], &[][..]), (88.0, &[9], &[]), (99.0, &[0], &[8]), (99.5, &[], &[])]
    {
        let view = viewer.update(&snapshot, [x, 55.0], 4.0, &mut scratch);
        assert_eq!(
            (view.cells_entered().collect(), view.cells_left().collect()),
            (cells(entered), cells(left))
        );
    }
    assert_eq!(Vec::from_iter(viewer.cells().cells()), cells(&[9, 0]));
}

#[test]
fn an_entity_that_changes_cell_within_view_stays_visible() {
    let (mut snapshot, mut viewer, mut scratch) =
        (snapshot(), Viewer::default(), ViewScratch::default());
    let mut told = |x: f32| {
        snapshot.rebuild([(7, [x, 50.0])]);
        let view = viewer.update(&snapshot, [50.0, 50.0], 8.0, &mut scratch);
        [view.entered().len(), view.updated().len(), view.left().len()]
    };
    assert_eq!(
        [45.0, 55.0, 58.0, 58.1].map(&mut told),
        [[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]
    );
}

/// Shows a viewer two entities with one key, after it has known so many of them.
fn see_namesakes(known: u32) {
    let (mut snapshot, mut viewer, mut scratch) =
        (snapshot(), Viewer::default(), ViewScratch::default());
    for count in [known, 2] {
        snapshot.rebuild((0..count).map(|id| (id, [50.0, 50.0])));
        _ = viewer.update(&snapshot.keyed_by(|_, ()| "Ann"), [50.0, 50.0], 8.0, &mut scratch);
    }
}

#[test]
#[should_panic = "have the same id or key"]
fn two_that_enter_with_one_key_are_refused() {
    see_namesakes(0);
}

#[test]
#[should_panic = "have the same id or key"]
fn one_that_enters_with_a_known_key_is_refused() {
    see_namesakes(1);
}

#[test]
fn nearer_entities_are_updated_more_often() {
    let (mut snapshot, mut scratch) = (snapshot(), ViewScratch::default());
    snapshot.rebuild((0..100).map(|n| (n, [50.0 + 0.3 * n as f32, 50.0])));
    let mut viewer = Viewer::new(ViewLimits::new(10, 100));
    let mut updates = [0; 4];
    for _ in 0..401 {
        let view = viewer.update(&snapshot, [50.0, 50.0], 40.0, &mut scratch);
        view.updated().for_each(|hit| updates[hit.id as usize / 25] += 1);
    }
    assert_eq!(updates.iter().sum::<u32>(), 400 * 10);
    assert!(
        updates.is_sorted_by(|near, far| near > far) && updates[0] > 2 * updates[3],
        "{updates:?}"
    );
}

proptest! {
    #![proptest_config(seeded::config(48))]

    #[test]
    fn the_stream_keeps_a_mirror_right_and_starves_none(
        mut points in prop::collection::vec([40..60_u8, 40..60_u8], 1..150),
        moves in prop::collection::vec((0..150_usize, [0..100_u8, 40..60_u8]), 80),
        budget in 1..30_u16,
        max_known in 0..70_u16,
    ) {
        let (mut snapshot, mut scratch) = (snapshot(), ViewScratch::default());
        let mut viewer = Viewer::new(ViewLimits::new(budget, max_known));
        let mut ages = std::collections::BTreeMap::new();
        for (mover, to) in moves {
            let mover = mover % points.len();
            points[mover] = to;
            snapshot.rebuild((0..).zip(points.iter().map(|point| point.map(f32::from))));
            let view = viewer.update(&snapshot, [50.0, 50.0], 12.0, &mut scratch);

            view.left().iter().for_each(|id| assert!(ages.remove(id).is_some()));
            ages.values_mut().for_each(|age| *age += 1);
            prop_assert_eq!(view.updated().len(), ages.len().min(budget.into()));
            view.updated().for_each(|hit| assert!(ages.insert(hit.id, 0) > Some(0)));
            view.entered().for_each(|hit| assert!(ages.insert(hit.id, 0).is_none()));
            prop_assert!(ages.values().all(|&age| age <= 5 * max_known.div_ceil(budget)));

            let mut hits = Hits::new();
            let nearest = snapshot.gather([50.0, 50.0], 12.0, &mut hits).sorted().take(max_known.into());
            let wanted: BTreeSet<u32> = nearest.map(|hit| hit.id).collect();
            prop_assert!(ages.keys().eq(&wanted));
            prop_assert_eq!(viewer.known().copied().collect::<BTreeSet<_>>(), wanted);
        }
    }
}

#[test]
fn a_viewer_among_cubes_sees_a_sphere_and_follows_the_layers() {
    let layout = GridLayout::cubic([0.0; 3], [100.0; 3], 10.0, [false, false, true]).unwrap();
    let (mut snapshot, mut viewer) = (CellSnapshot::new(layout), Viewer::default());
    let mut scratch = ViewScratch::default();
    snapshot.rebuild((0..).zip([85.0, 2.0].map(|z| [55.0, 35.0, z])));
    let mut told = |z: f32| {
        let view = viewer.update(&snapshot, [55.0, 35.0, z], 4.0, &mut scratch);
        let cells = Vec::from_iter(view.cells_entered().map(|Cell { x, y, z }| [x, y, z]));
        (Vec::from_iter(view.entered().map(|hit| hit.id)), view.left().to_vec(), cells)
    };
    assert_eq!(told(85.0), (vec![0], vec![], vec![[5, 3, 8]]));
    assert_eq!(told(99.0), (vec![1], vec![0], vec![[5, 3, 9], [5, 3, 0]]));
}
