//! Random layouts, crowds and searches, with brute force as the truth.

use std::array;

use ecs::spatial::{Coord, GridLayout};
use proptest::prelude::*;

/// All on a lattice, so that ties, edges and exact radii are common and integers are the truth.
#[derive(Clone, Debug)]
pub struct Scene {
    min: [i32; 3],
    extent: [i32; 3],
    cell_size: i32,
    wraps: [bool; 3],
    is_cubic: bool,
    pub points: Vec<[i32; 3]>,
    /// A centre, a radius and a `k`.
    pub searches: Vec<([i32; 3], i32, usize)>,
}

pub fn scene() -> impl Strategy<Value = Scene> {
    any::<bool>().prop_flat_map(|is_cubic| {
        let point = move |reach: i32| {
            let height = if is_cubic { reach } else { 6 };
            [-reach..=reach, -reach..=reach, -height..=height]
        };
        let spread = prop::sample::select(vec![0, 2, 12, 90]);
        let crowd = (point(250), spread, 0..400_usize).prop_flat_map(move |(at, spread, count)| {
            let member =
                point(spread).prop_map(move |by| array::from_fn(|axis| at[axis] + by[axis]));
            prop::collection::vec(member, count)
        });
        let radius = prop_oneof![0..12, 0..150, Just(1000)];
        let searches = prop::collection::vec((point(400), radius, 0..90_usize, any::<bool>()), 12);
        let sizes = if is_cubic { 12..200 } else { 3..200 };
        let bounds = (prop::array::uniform3(-200..20), prop::array::uniform3(1..400));
        let layout = (bounds, sizes, any::<[bool; 3]>());
        (layout, prop::collection::vec(crowd, 0..4), searches).prop_map(
            move |(((min, extent), cell_size, wraps), crowds, searches)| {
                let points = crowds.concat();
                let from_a_point = |k: usize| points.get(k * 7 % points.len().max(1)).copied();
                let searches = searches.into_iter().map(|(anywhere, radius, k, among_them)| {
                    (from_a_point(k).filter(|_| among_them).unwrap_or(anywhere), radius, k)
                });
                let (searches, flat) = (searches.collect(), [wraps[0], wraps[0], false]);
                let wraps = if is_cubic { wraps } else { flat };
                Scene { min, extent, cell_size, wraps, is_cubic, searches, points }
            },
        )
    })
}

fn dot(a: [i128; 3], b: [i128; 3]) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Scene {
    pub fn layout<C: Coord>(&self, coord: fn(i32) -> C) -> GridLayout<C> {
        let (min, size) = (self.min.map(coord), coord(self.cell_size));
        let max = array::from_fn(|axis| coord(self.min[axis] + self.extent[axis]));
        if self.is_cubic {
            return GridLayout::cubic(min, max, size, self.wraps).unwrap();
        }
        let make = if self.wraps[0] { GridLayout::wrapping } else { GridLayout::bounded };
        make([min[0], min[1]], [max[0], max[1]], size).unwrap()
    }

    /// The shortest step, on the first `axes` axes. Of two equal ones it crosses no edge.
    pub fn offset(&self, from: [i32; 3], to: [i32; 3], axes: usize) -> [i32; 3] {
        array::from_fn(|axis| {
            let (period, inside) = (self.extent[axis], |at: [i32; 3]| at[axis] - self.min[axis]);
            let direct = inside(to).rem_euclid(period) - inside(from).rem_euclid(period);
            match (axis < axes, self.wraps[axis]) {
                (false, _) => 0,
                (true, false) => to[axis] - from[axis],
                _ if 2 * direct.abs() > period => direct - period * direct.signum(),
                _ => direct,
            }
        })
    }

    /// The squared distances and ids of all in range, nearest first.
    pub fn within(&self, center: [i32; 3], radius: i32, axes: usize) -> Vec<(u64, u32)> {
        let mut hits = Vec::new();
        for (id, &point) in (0..).zip(&self.points) {
            let [x, y, z] = self.offset(center, point, axes).map(|gap| (gap * gap) as u64);
            let is_hit = x + y + if self.is_cubic { z } else { 0 } <= (radius * radius) as u64;
            hits.extend(is_hit.then_some((x + y + z, id)));
        }
        hits.sort_unstable();
        hits
    }

    pub fn in_box(&self, min: [i32; 3], max: [i32; 3], axes: usize) -> Vec<u32> {
        let is_inside = |point: [i32; 3], axis: usize| match point[axis] - min[axis] {
            past if self.wraps[axis] => past.rem_euclid(self.extent[axis]) <= max[axis] - min[axis],
            past => (0..=max[axis] - min[axis]).contains(&past),
        };
        let hits =
            (0..).zip(&self.points).filter(|(_, at)| (0..axes).all(|axis| is_inside(**at, axis)));
        hits.map(|(id, _)| id).collect()
    }

    /// The share of the way at which a ball first touches a point, or one of its copies.
    pub fn touch(
        &self,
        [from, to]: [[i32; 3]; 2],
        radius: i32,
        point: [i32; 3],
        axes: usize,
    ) -> Option<f64> {
        let [step, nearest] = [to, point].map(|end| self.offset(from, end, axes).map(i128::from));
        let (length_sq, radius_sq) = (dot(step, step), i128::from(radius).pow(2));
        let copies = (0..27).filter_map(|copy| {
            let turns = [copy % 3 - 1, copy / 3 % 3 - 1, copy / 9 - 1];
            let exists = (0..3).all(|axis| turns[axis] == 0 || self.wraps[axis] && axis < axes);
            exists.then(|| {
                array::from_fn(|axis| nearest[axis] + turns[axis] * i128::from(self.extent[axis]))
            })
        });
        let times = copies.filter_map(|offset| {
            // The lower root of `|offset - time * step|² = radius²`.
            let (half, constant) = (dot(offset, step), dot(offset, offset) - radius_sq);
            let discriminant = half * half - length_sq * constant;
            let is_in_time = half <= length_sq || length_sq - 2 * half + constant <= 0;
            match constant {
                ..=0 => Some(0.0),
                _ if half <= 0 || discriminant < 0 || !is_in_time => None,
                _ => Some((half as f64 - (discriminant as f64).sqrt()) / length_sq as f64),
            }
        });
        times.min_by(f64::total_cmp)
    }
}
