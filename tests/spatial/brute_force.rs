//! Every search, for every kind of coordinate and layout, at every vector width.

use std::fmt::Debug;

use ecs::spatial::{CellSnapshot, Coord, GridLayout, Hits, Point, Search};
use proptest::prelude::*;

use crate::seeded;

/// All on a lattice, so that ties, edges and exact radii are common and `i128` is the truth.
#[derive(Clone, Debug)]
struct Scene {
    min: [i32; 2],
    extent: [i32; 2],
    cell_size: i32,
    wraps: bool,
    points: Vec<[i32; 3]>,
    /// A centre, a radius and a `k`.
    searches: Vec<([i32; 3], i32, usize)>,
}

fn scene() -> impl Strategy<Value = Scene> {
    let point = |reach: i32| [-reach..=reach, -reach..=reach, -6..=6];
    let crowd = (point(250), prop::sample::select(vec![0, 2, 12, 90]), 0..400_usize).prop_flat_map(
        move |([x, y, _], spread, count)| {
            prop::collection::vec(
                point(spread).prop_map(move |[dx, dy, z]| [x + dx, y + dy, z]),
                count,
            )
        },
    );
    let radius = prop_oneof![0..12, 0..150, Just(1000)];
    let searches = prop::collection::vec((point(400), radius, 0..90_usize, any::<bool>()), 12);
    let layout = ([-200..20, -200..20], [1..400, 1..400], 3..200, any::<bool>());
    (layout, prop::collection::vec(crowd, 0..4), searches).prop_map(
        |((min, extent, cell_size, wraps), crowds, searches)| {
            let points = crowds.concat();
            let from_a_point = |k: usize| points.get(k * 7 % points.len().max(1)).copied();
            let searches = searches.into_iter().map(|(anywhere, radius, k, among_them)| {
                (from_a_point(k).filter(|_| among_them).unwrap_or(anywhere), radius, k)
            });
            Scene { min, extent, cell_size, wraps, searches: searches.collect(), points }
        },
    )
}

impl Scene {
    /// The squared distances and ids of all in range, nearest first.
    fn truth(&self, center: [i32; 3], radius: i32, axes: usize) -> Vec<(u64, u32)> {
        let square = |point: &[i32; 3], axis: usize| {
            let mut gap = (point[axis] - center[axis]).abs();
            if self.wraps && axis < 2 {
                gap = (gap % self.extent[axis]).min(self.extent[axis] - gap % self.extent[axis]);
            }
            (gap * gap) as u64
        };
        let in_range = |point| square(point, 0) + square(point, 1) <= (radius * radius) as u64;
        let hits = self.points.iter().zip(0..).filter(|(point, _)| in_range(point));
        let mut hits: Vec<_> =
            hits.map(|(point, id)| ((0..axes).map(|axis| square(point, axis)).sum(), id)).collect();
        hits.sort_unstable();
        hits
    }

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
        let (min, max) =
            (self.min.map(coord), [0, 1].map(|axis| coord(self.min[axis] + self.extent[axis])));
        let make = if self.wraps { GridLayout::wrapping } else { GridLayout::bounded };
        let layout = make(min, max, coord(self.cell_size)).unwrap();
        let mut snapshot = CellSnapshot::<[C; N]>::new(layout);
        // What an earlier rebuild leaves behind must not show.
        snapshot.rebuild((0..).zip(self.points.iter().rev().chain(&self.points).map(point)));
        snapshot.rebuild((0..).zip(self.points.iter().map(point)));

        let (mut hits, mut all) = (Hits::new(), Vec::new());
        for (center, radius, k) in &self.searches {
            let (truth, k) = (self.truth(*center, *radius, N), *k);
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
}

proptest! {
    #![proptest_config(seeded::config(64))]

    /// The only test here that narrows the vectors, which holds for the whole process.
    #[test]
    fn searches_match_brute_force_at_every_width(scene in scene()) {
        let mut results = Vec::new();
        for steps_down in 0..3 {
            ecs::__private::narrow_simd(steps_down);
            results.push([
                scene.check::<f32, 2>(|x| x as f32 / 8.0, |d| (d * 64.0) as u64),
                scene.check::<f32, 3>(|x| x as f32, |d| d as u64),
                scene.check::<f64, 3>(|x| f64::from(x) * 1024.0, |d| (d / 1024.0 / 1024.0) as u64),
                scene.check::<i32, 2>(|x| x, |d| d as u64),
                scene.check::<i32, 3>(|x| x << 21, |d| (d >> 42) as u64),
            ]);
        }
        prop_assert!(results[0] == results[1] && results[1] == results[2]);
    }

    /// Here rounding decides who is in range, so the truth uses the documented arithmetic.
    #[test]
    fn floats_of_any_size_match_brute_force(
        points in prop::collection::vec([float(), float(), float()], 0..400),
        searches in prop::collection::vec(([float(), float(), float()], float(), 1..40_usize), 10),
        cell_size in 0.3..70.0_f32,
    ) {
        let mut snapshot = CellSnapshot::new(GridLayout::bounded([-33.3, 0.1], [41.7, 59.9], cell_size).unwrap());
        snapshot.rebuild((0..).zip(&points));
        let is_finite = |point: &[f32; 3]| point.iter().all(|x| x.is_finite());
        prop_assert_eq!(snapshot.unplaced(), points.iter().filter(|point| !is_finite(point)).count());
        let mut hits = Hits::new();
        for (center, radius, k) in searches {
            let mut truth = Vec::new();
            for (id, point) in (0..).zip(&points).filter(|it| is_finite(it.1) && is_finite(&center) && radius >= 0.0) {
                let [x, y, z] = [0, 1, 2].map(|axis| (point[axis] - center[axis]) * (point[axis] - center[axis]));
                truth.extend((x + y <= radius * radius).then_some(((x + y + z).to_bits(), id)));
            }
            truth.sort_unstable();
            let pair = |hit: ecs::spatial::Hit<u32, (), f32>| (hit.dist_sq.to_bits(), hit.id);
            prop_assert_eq!(&Vec::from_iter(snapshot.gather(center, radius, &mut hits).sorted().map(pair)), &truth);
            let nearest = Vec::from_iter(snapshot.nearest_k(center, radius, k, &mut hits).sorted().map(pair));
            prop_assert_eq!(&nearest, &truth[..k.min(truth.len())]);
            prop_assert_eq!(snapshot.nearest(center, radius).map(pair), truth.first().copied());
        }
    }
}

fn float() -> impl Strategy<Value = f32> {
    prop_oneof![20 => -50.0..70.0_f32, 40 => 7.0..7.001_f32, 3 => -1e-22..1e-22_f32, 3 => prop::num::f32::ANY]
}
