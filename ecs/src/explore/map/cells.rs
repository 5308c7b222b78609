//! Lattices and fields.

use std::array;
use std::fmt::Debug;

use serde::Serialize;

use super::colour::{Colouring, Painter};
use super::layer::{About, Job, Kind, Layer, Picture, Places};
use super::legend::Mark;
use super::view::{Point, Rect};
use crate::bounds::ArchetypeOrFamily;
use crate::explore::parts::{Parts, Probe};
use crate::explore::scalar::Scalar;
use crate::explore::tree;
use crate::reflect::Reflection;
use crate::sim::{Area, Field, Lattice};
use crate::{AnyId, HasResource};

/// One layer of an area's cells, seen from above.
#[derive(Clone, Copy)]
struct Plane<const N: usize>(Area<N>);

impl<const N: usize> Plane<N> {
    fn cell(self, [x, y]: [u32; 2], z: u32) -> [u32; N] {
        array::from_fn(|axis| [x, y, z.min(self.0.size()[N - 1] - 1)][axis])
    }

    fn cell_at(self, [x, y]: Point, z: u32) -> Option<[u32; N]> {
        let cell = self.0.cell_at(array::from_fn::<_, N, _>(|axis| [x, y, 0.5][axis]))?;
        self.bounds().contains([x, y]).then(|| self.cell([cell[0], cell[1]], z))
    }

    fn centre(self, cell: [u32; N]) -> Point {
        let centre = self.0.centre(cell);
        [centre[0], centre[1]]
    }

    fn row_height(self) -> f64 {
        2.0 * self.centre([0; N])[1]
    }

    fn bounds(self) -> Rect {
        let (size, shift) =
            (self.0.size().map(f64::from), if self.0.is_hexagonal() { 0.5 } else { 0.0 });
        Rect([0.0; 2], [size[0] + shift, size[1] * self.row_height()])
    }

    fn about(self, kind: Kind) -> About {
        let depth = self.0.size().get(2).copied().unwrap_or(1);
        About {
            kind,
            archetypes: Vec::new(),
            bounds: Some(self.bounds()),
            depth,
            has_values: false,
        }
    }

    /// Marks the cells on the screen, or one of each square of them.
    fn draw(
        self,
        job: &mut Job,
        mut mark: impl FnMut([u32; N], &mut Job) -> Mark,
    ) -> (Picture, Vec<Mark>) {
        let (window, units) = (job.view.window(), [1.0, self.row_height()]);
        let edge = |at: f64, axis: usize| (at as u32).min(self.0.size()[axis]);
        let [columns, rows] = [0, 1].map(|axis| {
            edge(window.0[axis] / units[axis] - 1.0, axis)
                ..edge(window.1[axis] / units[axis] + 2.0, axis)
        });
        let cells = columns.len() as f64 * rows.len() as f64;
        let stride = (cells / job.detail as f64)
            .sqrt()
            .ceil()
            .max(1.0 / job.view.scale)
            .clamp(1.0, f64::from(u16::MAX)) as u32;
        // So that panning keeps the same cells.
        let first = [&columns, &rows].map(|it| it.start / stride * stride);
        let size =
            [(columns.end - first[0]).div_ceil(stride), (rows.end - first[1]).div_ceil(stride)];
        let mut marks = Vec::with_capacity(size[0] as usize * size[1] as usize);
        let last = [0, 1].map(|axis| self.0.size()[axis] - 1);
        for row in 0..size[1] {
            marks.extend((0..size[0]).map(|column| {
                // A thin wall shows, as dots, wherever it lies.
                let (x, y) = (first[0] + column * stride, first[1] + row * stride);
                let cell = if stride == 1 {
                    [x, y]
                } else {
                    [x + y / stride % stride, y + x / stride % stride]
                };
                mark(self.cell([cell[0].min(last[0]), cell[1].min(last[1])], job.z), job)
            }));
        }
        let places = Places::Cells { first, size, stride, hexagonal: self.0.is_hexagonal() };
        (Picture { one_in: (stride as usize).pow(2), places }, marks)
    }
}

struct Ground<'w, T, Name, const N: usize, F>(&'w Field<T, Name, N>, F);

impl<T, Name, const N: usize, F: Fn(&T) -> Scalar> Layer for Ground<'_, T, Name, N, F> {
    fn about(&self) -> About {
        Plane(self.0.area()).about(Kind::Field)
    }

    fn draw(&self, job: &mut Job) -> (Picture, Vec<Mark>) {
        Plane(self.0.area()).draw(job, |cell, job| job.legend.mark(self.1(&self.0[cell])))
    }

    fn value_at(&self, point: Point, z: u32) -> Option<Scalar> {
        Some(self.1(&self.0[Plane(self.0.area()).cell_at(point, z)?]))
    }
}

struct Seats<'w, A, T, const N: usize, F> {
    lattice: &'w Lattice<A, T, N>,
    world: Reflection<'w>,
    read: F,
}

impl<A: ArchetypeOrFamily, T: Copy, const N: usize, F: Fn(&T) -> Scalar> Layer
    for Seats<'_, A, T, N, F>
{
    fn about(&self) -> About {
        let is_member = |hash: u64| {
            AnyId::from_bits(u128::from(hash) << 64 | 1 << 32).and_then(A::from_any).is_some()
        };
        let members = self.world.archetypes().filter(|it| is_member(it.name_hash()));
        let archetypes = members.map(|it| it.name().to_owned()).collect();
        About {
            archetypes,
            has_values: size_of::<T>() > 0,
            ..Plane(self.lattice.area()).about(Kind::Lattice)
        }
    }

    fn draw(&self, job: &mut Job) -> (Picture, Vec<Mark>) {
        let (Self { lattice, read, .. }, world, mut painter) =
            (self, job.world, Painter::new(job.colouring));
        let mut mark = |id, job: &mut Job| match job.colouring {
            Colouring::Value => Some(job.legend.mark(read(&lattice.value_of(id)?))),
            _ => Some(painter.mark(world.entity(A::to_any(id))?, job.legend)),
        };
        let (plane, window) = (Plane(lattice.area()), job.view.window());
        let cells = plane
            .0
            .size()
            .iter()
            .take(2)
            .map(|&it| f64::from(it))
            .product::<f64>()
            .min(window.size().iter().product());
        // A sample of the cells would miss most of a few occupants.
        if lattice.len() > job.detail || cells <= job.detail as f64 && job.view.scale >= 2.0 {
            return plane.draw(job, |cell, job| {
                lattice.occupants(cell).next().and_then(|id| mark(id, job)).unwrap_or(Mark::Nothing)
            });
        }
        let (mut points, mut marks) = (Vec::new(), Vec::new());
        for (id, cell) in lattice.iter() {
            let centre = plane.centre(cell);
            if window.contains(centre) && cell == plane.cell([cell[0], cell[1]], job.z) {
                points.extend(window.place_of(centre).map(u16::to_le_bytes).as_flattened());
                marks.push(mark(id, job).unwrap_or(Mark::NoValue));
            }
        }
        (Picture { one_in: 1, places: Places::Points { window, points } }, marks)
    }

    fn locate(&self, id: AnyId) -> Option<Point> {
        Some(Plane(self.lattice.area()).centre(self.lattice.cell_of(A::from_any(id)?)?))
    }

    fn seat_of(&self, id: AnyId) -> Option<String> {
        let id = A::from_any(id)?;
        let (cell, value) = (self.lattice.cell_of(id)?, (self.read)(&self.lattice.value_of(id)?));
        Some(if size_of::<T>() == 0 {
            format!("{cell:?}")
        } else {
            format!("{cell:?} with {value}")
        })
    }

    fn nearest(&self, to: Point, z: u32, radius: f64) -> Option<(f64, AnyId)> {
        let plane = Plane(self.lattice.area());
        // Where cells are smaller than a finger, those around the point count too.
        let offsets = (-8..=8).map(|nth| f64::from(nth) * radius / 8.0);
        let around = offsets.clone().flat_map(|x| offsets.clone().map(move |y| [x, y]));
        let found = around.filter_map(|[x, y]| {
            let id = self.lattice.occupants(plane.cell_at([to[0] + x, to[1] + y], z)?).next()?;
            Some((x.hypot(y), A::to_any(id)))
        });
        found.filter(|it| it.0 <= radius).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// A way to show the values of fields and lattices, for the types that have it.
macro_rules! probes {
    ($($way:ident: $bound:path, $read:expr;)*) => {$(
        impl<T: $bound + 'static, Name: 'static, const N: usize> Probe<Field<T, Name, N>> {
            pub fn $way<W: HasResource<Field<T, Name, N>>>(parts: &mut Parts<W>, name: &'static str) {
                parts.add_layer(name, |world| {
                    let read = |value: &T| Scalar::of_primitive(value).unwrap_or_else(|| $read(value));
                    Box::new(Ground(world.resource::<Field<T, Name, N>>(), read))
                });
            }
        }

        impl<A: ArchetypeOrFamily, T: $bound + Copy + 'static, const N: usize> Probe<Lattice<A, T, N>> {
            pub fn $way<W: HasResource<Lattice<A, T, N>>>(parts: &mut Parts<W>, name: &'static str) {
                parts.add_layer(name, |world| {
                    let read = |value: &T| Scalar::of_primitive(value).unwrap_or_else(|| $read(value));
                    Box::new(Seats { lattice: world.resource::<Lattice<A, T, N>>(), world: Reflection::of(world), read })
                });
            }
        }
    )*};
}

probes! {
    by_serde: Serialize, |value| serde_value::to_value(value).map_or(Scalar::Missing, |it| Scalar::of_tree(&it));
    by_debug: Debug, |value| Scalar::of_tree(&tree::by_debug(value, std::any::type_name::<T>()));
    plain: Sized, |_| Scalar::Missing;
}
