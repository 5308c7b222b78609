//! The contenders. Each leaves a viewer's hits in a buffer of its own.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::{CELL, LATTICE, NEAREST, Point, RADIUS, ZONE};

pub trait Index: Default {
    fn build(&mut self, entities: &[Point], only_nearest: bool);
    fn gather(&mut self, viewer: Point);
    fn nearest(&mut self, viewer: Point);
    /// The last search's ids and squared distances. It is not timed.
    fn found(&self) -> impl Iterator<Item = (u32, f32)>;
}

/// The plain loop: scalar, fixed point, cell by cell.
#[derive(Default)]
pub struct Hand {
    starts: Vec<u32>,
    ids: Vec<u32>,
    axes: [Vec<i32>; 3],
    hits: Vec<(u64, u32)>,
}

const SIDE: i32 = (ZONE / CELL) as i32;

fn fixed(point: Point) -> [i32; 3] {
    point.map(|metres| (metres * LATTICE) as i32)
}

fn cell_along(value: i32) -> i32 {
    (value / (CELL * LATTICE) as i32).clamp(0, SIDE - 1)
}

impl Index for Hand {
    fn build(&mut self, entities: &[Point], _: bool) {
        let cell = |[x, y, _]: [i32; 3]| (cell_along(y) * SIDE + cell_along(x)) as usize;
        self.starts.clear();
        self.starts.resize((SIDE * SIDE) as usize + 2, 0);
        entities.iter().for_each(|&point| self.starts[cell(fixed(point)) + 2] += 1);
        (1..self.starts.len()).for_each(|i| self.starts[i] += self.starts[i - 1]);
        self.ids.resize(entities.len(), 0);
        self.axes.iter_mut().for_each(|axis| axis.resize(entities.len(), 0));
        for (id, point) in (0..).zip(entities.iter().copied().map(fixed)) {
            let next = &mut self.starts[cell(point) + 1];
            self.ids[*next as usize] = id;
            (0..3).for_each(|axis| self.axes[axis][*next as usize] = point[axis]);
            *next += 1;
        }
    }

    fn gather(&mut self, viewer: Point) {
        let ([x, y, z], radius) = (fixed(viewer), (RADIUS * LATTICE) as i32);
        let square = |gap: i32| (i64::from(gap) * i64::from(gap)) as u64;
        self.hits.clear();
        for row in cell_along(y - radius)..=cell_along(y + radius) {
            for column in cell_along(x - radius)..=cell_along(x + radius) {
                let cell = (row * SIDE + column) as usize;
                let run = self.starts[cell] as usize..self.starts[cell + 1] as usize;
                let [xs, ys, zs] = self.axes.each_ref().map(|axis| &axis[run.clone()]);
                for (i, &id) in self.ids[run].iter().enumerate() {
                    let horizontal = square(xs[i] - x) + square(ys[i] - y);
                    if horizontal <= square(radius) {
                        self.hits.push((horizontal + square(zs[i] - z), id));
                    }
                }
            }
        }
    }

    fn nearest(&mut self, viewer: Point) {
        self.gather(viewer);
        if self.hits.len() > NEAREST {
            self.hits.select_nth_unstable(NEAREST);
            self.hits.truncate(NEAREST);
        }
    }

    fn found(&self) -> impl Iterator<Item = (u32, f32)> {
        self.hits.iter().map(|&(dist, id)| (id, dist as f32 / (LATTICE * LATTICE)))
    }
}

/// The radius is horizontal, so a tree gathers in two dimensions and adds the height afterwards.
/// For the nearest it searches in three; the whole crowd is in range there.
pub struct Trees<Flat, Full> {
    flat: Option<Flat>,
    full: Option<Full>,
    heights: Vec<f32>,
    hits: Vec<(u32, f32)>,
}

impl<Flat, Full> Default for Trees<Flat, Full> {
    fn default() -> Self {
        Self { flat: None, full: None, heights: Vec::new(), hits: Vec::new() }
    }
}

fn horizontal(&[x, y, _]: &Point) -> [f32; 2] {
    [x, y]
}

pub type Kiddo = Trees<ImmutableKdTree<f32, 2>, ImmutableKdTree<f32, 3>>;

impl Index for Kiddo {
    fn build(&mut self, entities: &[Point], only_nearest: bool) {
        if only_nearest {
            self.full = ImmutableKdTree::new_from_slice(entities).ok();
        } else {
            self.heights = entities.iter().map(|point| point[2]).collect();
            let flat: Vec<_> = entities.iter().map(horizontal).collect();
            self.flat = ImmutableKdTree::new_from_slice(&flat).ok();
        }
    }

    fn gather(&mut self, viewer: Point) {
        let (tree, center) = (self.flat.as_ref().expect("built"), horizontal(&viewer));
        self.hits.clear();
        tree.query(&center).within::<SquaredEuclidean<f32>>(RADIUS * RADIUS).unsorted().visit(
            |hit| {
                self.hits.push((
                    hit.item,
                    hit.distance + (self.heights[hit.item as usize] - viewer[2]).powi(2),
                ));
            },
        );
    }

    fn nearest(&mut self, viewer: Point) {
        let query = self.full.as_ref().expect("built").query(&viewer);
        let found =
            query.nearest_n::<SquaredEuclidean<f32>>(const { NonZero::new(NEAREST).unwrap() });
        self.hits.clear();
        self.hits.extend(found.unsorted().execute().iter().map(|hit| (hit.item, hit.distance)));
    }

    fn found(&self) -> impl Iterator<Item = (u32, f32)> {
        self.hits.iter().copied()
    }
}

pub type Rstar = Trees<RTree<GeomWithData<[f32; 2], (u32, f32)>>, RTree<GeomWithData<Point, u32>>>;

impl Index for Rstar {
    fn build(&mut self, entities: &[Point], only_nearest: bool) {
        let numbered = entities.iter().zip(0..);
        if only_nearest {
            self.full = Some(RTree::bulk_load(
                numbered.map(|(&at, id)| GeomWithData::new(at, id)).collect(),
            ));
        } else {
            let flat = numbered.map(|(at, id)| GeomWithData::new(horizontal(at), (id, at[2])));
            self.flat = Some(RTree::bulk_load(flat.collect()));
        }
    }

    fn gather(&mut self, viewer @ [x, y, z]: Point) {
        let tree = self.flat.as_ref().expect("built");
        self.hits.clear();
        self.hits.extend(tree.locate_within_distance(horizontal(&viewer), RADIUS * RADIUS).map(
            |hit| {
                let ([its_x, its_y], (id, its_z)) = (*hit.geom(), hit.data);
                (id, (its_x - x).powi(2) + (its_y - y).powi(2) + (its_z - z).powi(2))
            },
        ));
    }

    fn nearest(&mut self, viewer: Point) {
        let found =
            self.full.as_ref().expect("built").nearest_neighbor_iter_with_distance_2(viewer);
        self.hits.clear();
        self.hits.extend(found.take(NEAREST).map(|(hit, dist)| (hit.data, dist)));
    }

    fn found(&self) -> impl Iterator<Item = (u32, f32)> {
        self.hits.iter().copied()
    }
}
