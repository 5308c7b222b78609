//! Positions among an archetype's fields, which need no grid to be drawn.

use super::layer::{About, Kind, Layer};
use super::points::{Positions, Scatter};
use super::view::{Point, Rect};
use crate::AnyId;
use crate::explore::scalar::{self, Scalar, for_vectors};
use crate::reflect::{ArchetypeRef, ColumnRef, EntityRef, Reflection};

const NAMES: [&str; 5] = ["pos", "position", "location", "translation", "cell"];

/// A whole number names a cell, and is drawn in the middle of that.
#[inline]
fn place(axis: Scalar) -> Option<f64> {
    Some(axis.number()? + if matches!(axis, Scalar::Whole(_)) { 0.5 } else { 0.0 })
}

struct Columns<'w, F> {
    world: Reflection<'w>,
    archetype: ArchetypeRef<'w>,
    read: F,
}

impl<'w, F: Fn(EntityRef) -> Option<Point>> Positions<'w> for Columns<'w, F> {
    fn about(&self) -> About {
        let archetypes = vec![self.archetype.name().to_owned()];
        About { kind: Kind::Points, archetypes, bounds: None, depth: 1, has_values: false }
    }

    fn len(&self) -> usize {
        self.archetype.len()
    }

    fn scan(&self, one_in: usize, inside: Rect, visit: &mut dyn FnMut(EntityRef<'w>, Point)) {
        let mut look = |entity| {
            if let Some(position) = (self.read)(entity).filter(|&it| inside.contains(it)) {
                visit(entity, position);
            }
        };
        if one_in == 1 {
            self.archetype.entities().for_each(&mut look)
        } else {
            self.archetype.sample(one_in).for_each(&mut look)
        }
    }

    fn position_of(&self, id: AnyId) -> Option<Point> {
        (self.read)(self.world.entity(id)?)
    }
}

fn layer<'w>(
    (world, archetype): (Reflection<'w>, ArchetypeRef<'w>),
    read: impl Fn(EntityRef) -> Option<Point> + 'w,
) -> Box<dyn Layer + 'w> {
    Box::new(Scatter(Box::new(Columns { world, archetype, read })))
}

/// The names of the first two members of a struct or a list, if they are numbers.
fn axes(column: ColumnRef) -> Option<[&'static str; 2]> {
    let mut found = None;
    column.for_each_sample(|sample| {
        let has = |parts: &[&str; 2]| {
            parts.iter().all(|it| Scalar::by_serde(&sample, Some(it)).number().is_some())
        };
        found = found.or([["0", "1"], ["x", "y"]].into_iter().find(has));
    });
    found
}

/// The layer of an archetype that has a vector with a position's name, or the fields `x` and `y`.
pub(super) fn of<'w>(
    world: Reflection<'w>,
    archetype: ArchetypeRef<'w>,
) -> Option<(String, Box<dyn Layer + 'w>)> {
    let named = NAMES.iter().find_map(|name| archetype.column(name));
    let name = |field| format!("{}.{field}", archetype.name());
    macro_rules! attempt {
        ($ty:ty, |$it:ident| $array:expr) => {
            if let Some((column, typed)) = named.and_then(|it| Some((it, it.typed::<$ty>()?))) {
                let read = move |entity: EntityRef| {
                    typed.with(entity, |$it| {
                        Some([place($array[0].into())?, place($array[1].into())?])
                    })?
                };
                return Some((name(column.name()), layer((world, archetype), read)));
            }
        };
    }
    for_vectors!(attempt);
    let (field, [x, y]) = match named.and_then(|it| Some((it, axes(it)?))) {
        Some((column, parts)) => (column.name(), parts.map(|it| scalar::reader(column, Some(it)))),
        None => (
            "xy",
            [archetype.column("x")?, archetype.column("y")?].map(|it| scalar::reader(it, None)),
        ),
    };
    Some((
        name(field),
        layer((world, archetype), move |entity| Some([place(x(entity))?, place(y(entity))?])),
    ))
}
