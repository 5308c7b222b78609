//! Every search, for every kind of coordinate and layout, at every vector width.

use std::fmt::Debug;

use ecs::spatial::{CellSnapshot, Coord, GridLayout, Hits, Point, Search};
use proptest::prelude::*;

use crate::scene::{Scene, scene};
use crate::{neighbours, seeded};

impl Scene {
    /// Returns every result in the order in which it came.
    fn check<C: Coord, const N: usize>(
        &self,
        coord: fn(i32) -> C,
        whole: fn(C::DistSq) -> u64,
    ) -> Vec<(u64, u32)>
    where
        [C; N]: Point<Coord = C> + Debug,
    {
        let point = |point: &[i32; 3]| std::array::from_fn(|axis| coord(point[axis]));
        let layout = self.layout(coord);
        let mut snapshot = CellSnapshot::<[C; N]>::new(layout);
        // What an earlier rebuild leaves behind must not show.
        snapshot.rebuild((0..).zip(self.points.iter().rev().chain(&self.points).map(point)));
        snapshot.rebuild((0..).zip(self.points.iter().map(point)));

        let (mut hits, mut all) = (Hits::new(), Vec::new());
        for (center, radius, k) in &self.searches {
            let (truth, k) = (self.within(*center, *radius, N), *k);
            let (center, radius): ([C; N], C) = (point(center), coord(*radius));
            let pair = |hit: ecs::spatial::Hit<u32, (), C::DistSq>| (whole(hit.dist_sq), hit.id);

            all.extend(snapshot.gather(center, radius, &mut hits).map(pair));
            all.extend(snapshot.nearest_k(center, radius, k, &mut hits).map(pair));
            assert_eq!(
                Vec::from_iter(snapshot.gather(center, radius, &mut hits).sorted().map(pair)),
                truth
            );
            let nearest = snapshot.nearest_k(center, radius, k, &mut hits).sorted().map(pair);
            assert_eq!(Vec::from_iter(nearest), truth[..k.min(truth.len())]);
            assert_eq!(snapshot.nearest(center, radius).map(pair), truth.first().copied());
            let rare = snapshot.nearest_where(center, radius, |hit| hit.id % 9 == 4);
            assert_eq!(rare.map(pair), truth.iter().copied().find(|hit| hit.1 % 9 == 4));

            let subscription = layout.subscription(center, radius);
            let mut cells: Vec<_> = subscription.cells().collect();
            cells.sort();
            assert!(
                cells.is_sorted_by(|a, b| a < b)
                    && cells.iter().all(|&cell| subscription.contains(cell))
            );
            for &(_, id) in truth.iter().step_by(7) {
                let cell = layout.cell_of(point(&self.points[id as usize])).unwrap();
                assert!(
                    subscription.contains(cell) && snapshot.occupants(cell).ids().contains(&id)
                );
            }
        }
        all
    }

    fn check_shapes<C: Coord, const N: usize>(
        &self,
        coord: fn(i32) -> C,
        whole: fn(C::DistSq) -> u64,
    ) where
        [C; N]: Point<Coord = C>,
    {
        let point = |point: &[i32; 3]| -> [C; N] { std::array::from_fn(|axis| coord(point[axis])) };
        let (mut snapshot, mut hits) = (CellSnapshot::new(self.layout(coord)), Hits::new());
        snapshot.rebuild((0..).zip(self.points.iter().map(point)));
        for &[(from, radius, k), (to, size, _)] in self.searches.array_windows() {
            let max = [from[0] + radius % 550, from[1] + size % 550, from[2] + k as i32];
            let found = snapshot.gather_box(point(&from), point(&max), &mut hits);
            assert_eq!(found.sorted().ids(), self.in_box(from, max, N));

            let (radius, accepts) = (radius % 40, |id: u32| id as usize % 3 != k % 4);
            let touch = |id: u32| self.touch([from, to], radius, self.points[id as usize], N);
            let ids = (0..self.points.len() as u32).filter(|&id| accepts(id));
            let first = ids.filter_map(touch).min_by(f64::total_cmp);
            let found =
                snapshot.first_along(point(&from), point(&to), coord(radius), |it| accepts(it.id));
            assert_eq!(found.is_some(), first.is_some());
            if let Some(((hit, share), first)) = found.zip(first) {
                let is_first = |share: f64| (share - first).abs() < 1e-9;
                assert!(accepts(hit.id) && is_first(share) && touch(hit.id).is_some_and(is_first));
                let offset = self.offset(from, self.points[hit.id as usize], N);
                assert_eq!(
                    whole(hit.dist_sq),
                    offset.iter().map(|gap| (gap * gap) as u64).sum::<u64>()
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded::config(64))]

    /// The only test here that narrows the vectors, which holds for the whole process.
    #[test]
    fn searches_match_brute_force_at_every_width(scene in scene()) {
        let (mut results, mut sums, mut few) = (Vec::new(), Vec::new(), scene.clone());
        few.points.truncate(if scene.points.len().is_multiple_of(4) { 300 } else { 40 });
        for steps_down in 0..3 {
            ecs::__private::narrow_simd(steps_down);
            results.push([
                scene.check::<f32, 2>(|x| x as f32 / 8.0, |d| (d * 64.0) as u64),
                scene.check::<f32, 3>(|x| x as f32, |d| d as u64),
                scene.check::<f64, 3>(|x| f64::from(x) * 1024.0, |d| (d / 1024.0 / 1024.0) as u64),
                scene.check::<i32, 2>(|x| x, |d| d as u64),
                scene.check::<i32, 3>(|x| x << 21, |d| (d >> 42) as u64),
            ]);
            sums.push(neighbours::check_f32(&few));
        }
        prop_assert!(results[0] == results[1] && results[1] == results[2]);
        prop_assert!(sums[0] == sums[1] && sums[1] == sums[2]);
    }

    #[test]
    fn boxes_and_segments_match_brute_force(scene in scene()) {
        match scene.points.len() % 3 {
            0 => scene.check_shapes::<f32, 2>(|x| x as f32 / 8.0, |d| (d * 64.0) as u64),
            1 => scene.check_shapes::<f64, 3>(f64::from, |d| d as u64),
            _ => scene.check_shapes::<i32, 3>(|x| x << 21, |d| (d >> 42) as u64),
        }
    }

    /// Here rounding decides who is in range, so the truth uses the documented arithmetic.
    #[test]
    fn floats_of_any_size_match_brute_force(
        points in prop::collection::vec([float(), float(), float()], 0..400),
        searches in prop::collection::vec(([float(), float(), float()], float(), 1..40_usize), 10),
        cell_size in 0.3..70.0_f32,
        is_cubic: bool,
    ) {
        let layout = match is_cubic {
            true => GridLayout::cubic([-33.3, 0.1, -9.9], [41.7, 59.9, 30.3], cell_size + 2.0, [false; 3]),
            false => GridLayout::bounded([-33.3, 0.1], [41.7, 59.9], cell_size),
        };
        let mut snapshot = CellSnapshot::new(layout.unwrap());
        snapshot.rebuild((0..).zip(&points));
        let is_finite = |point: &[f32; 3]| point.iter().all(|x| x.is_finite());
        prop_assert_eq!(snapshot.unplaced(), points.iter().filter(|point| !is_finite(point)).count());
        let mut hits = Hits::new();
        let mut one_cell = CellSnapshot::new(GridLayout::bounded([-1e18; 2], [1e18; 2], 1e19).unwrap());
        for (center, radius, k) in searches {
            let mut truth = Vec::new();
            for (id, point) in (0..).zip(&points).filter(|it| is_finite(it.1) && is_finite(&center) && radius >= 0.0) {
                let [x, y, z] = [0, 1, 2].map(|axis| (point[axis] - center[axis]) * (point[axis] - center[axis]));
                truth.extend((x + y + if is_cubic { z } else { 0.0 } <= radius * radius).then_some(((x + y + z).to_bits(), id)));
            }
            truth.sort_unstable();
            let pair = |hit: ecs::spatial::Hit<u32, (), f32>| (hit.dist_sq.to_bits(), hit.id);
            prop_assert_eq!(&Vec::from_iter(snapshot.gather(center, radius, &mut hits).sorted().map(pair)), &truth);
            let nearest = Vec::from_iter(snapshot.nearest_k(center, radius, k, &mut hits).sorted().map(pair));
            prop_assert_eq!(&nearest, &truth[..k.min(truth.len())]);
            prop_assert_eq!(snapshot.nearest(center, radius).map(pair), truth.first().copied());

            let max = center.map(|low| low + radius);
            let is_inside = |point: &[f32; 3]| (0..3).all(|axis| (center[axis]..=max[axis]).contains(&point[axis]));
            let inside = (0..).zip(&points).filter(|it| is_finite(it.1) && is_inside(it.1)).map(|it| it.0);
            let found = snapshot.gather_box(center, max, &mut hits).sorted();
            prop_assert_eq!(found.ids(), Vec::from_iter(inside));

            // With one cell, every point is tested.
            let (to, mut alone) = (points.get(k).copied().unwrap_or(max), None::<(f64, (u32, u32))>);
            for (id, point) in (0..).zip(&points) {
                one_cell.rebuild([(id, point)]);
                let hit = one_cell.first_along(center, to, radius, |_| true).map(|(hit, at)| (at, pair(hit)));
                alone = [alone, hit].into_iter().flatten().min_by(|a, b| a.partial_cmp(b).unwrap());
            }
            let first = snapshot.first_along(center, to, radius, |_| true);
            prop_assert_eq!(first.map(|(hit, at)| (at, pair(hit))), alone);
        }
    }
}

fn float() -> impl Strategy<Value = f32> {
    prop_oneof![20 => -50.0..70.0_f32, 40 => 7.0..7.001_f32, 3 => -1e-22..1e-22_f32, 3 => prop::num::f32::ANY, 1 => prop::sample::select(vec![f32::NAN, f32::INFINITY, -f32::INFINITY])]
}
