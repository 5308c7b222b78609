//! Positions among an archetype's fields, which need no grid to be drawn.

use super::axes::{self, Axis};
use super::layer::{About, Kind, Layer};
use super::points::{Positions, QUICK_SCAN, Scatter};
use super::view::{Point, Rect};
use crate::AnyId;
use crate::explore::scalar::{self, Scalar, for_vectors};
use crate::explore::tree::{self, Tree};
use crate::reflect::{ArchetypeRef, ColumnRef, EntityRef, Reflection, TypedColumn};

const NAMES: [&str; 6] = ["pos", "position", "location", "translation", "cell", "transform"];

/// A way to an entity's position.
trait Locator<'w> {
    const SCANS_PER_MARK: usize = 2;

    fn of(&self, entity: EntityRef) -> Option<Point>;

    fn scan(
        &self,
        all: ArchetypeRef<'w>,
        one_in: usize,
        inside: Rect,
        visit: &mut dyn FnMut(EntityRef<'w>, Point),
    ) {
        all.sample(one_in, |entity| {
            self.of(entity)
                .into_iter()
                .filter(|&at| inside.contains(at))
                .for_each(|at| visit(entity, at));
        });
    }
}

struct AnyType<F>(F);

impl<F: Fn(EntityRef) -> Option<Point>> Locator<'_> for AnyType<F> {
    fn of(&self, entity: EntityRef) -> Option<Point> {
        self.0(entity)
    }
}

struct Vectors<'w, T, F>(TypedColumn<'w, T>, F);

impl<'w, T: 'static, F: Fn(&T) -> Point> Locator<'w> for Vectors<'w, T, F> {
    const SCANS_PER_MARK: usize = QUICK_SCAN;

    fn of(&self, entity: EntityRef) -> Option<Point> {
        self.0.with(entity, &self.1)
    }

    fn scan(
        &self,
        _: ArchetypeRef,
        one_in: usize,
        inside: Rect,
        visit: &mut dyn FnMut(EntityRef<'w>, Point),
    ) {
        self.0.sample(
            one_in,
            |it| inside.contains(self.1(it)),
            |entity, it| visit(entity, self.1(it)),
        );
    }
}

struct Columns<'w, L> {
    world: Reflection<'w>,
    archetype: ArchetypeRef<'w>,
    locator: L,
}

impl<'w, L: Locator<'w>> Positions<'w> for Columns<'w, L> {
    fn about(&self) -> About {
        let archetypes = vec![self.archetype.name().to_owned()];
        About { kind: Kind::Points, archetypes, bounds: None, depth: 1, has_values: false }
    }

    fn len(&self) -> usize {
        self.archetype.len()
    }

    fn scans_per_mark(&self) -> usize {
        L::SCANS_PER_MARK
    }

    fn scan(&self, one_in: usize, inside: Rect, visit: &mut dyn FnMut(EntityRef<'w>, Point)) {
        self.locator.scan(self.archetype, one_in, inside, visit);
    }

    fn position_of(&self, id: AnyId) -> Option<Point> {
        self.locator.of(self.world.entity(id)?)
    }
}

fn place(axis: Scalar) -> Option<f64> {
    if let Scalar::Whole(whole) = axis { Some((whole as i64).place()) } else { axis.number() }
}

/// The slow way, for a position without serde's traits, or one inside a transform.
fn position_in(whole: &Tree) -> Option<Point> {
    let inner = NAMES.iter().find_map(|name| tree::part(whole, name)).unwrap_or(whole);
    let [x, y] = ["x", "y"].map(|axis| place(Scalar::of_tree(tree::part(inner, axis)?)));
    Some([x?, y?])
}

fn is_position(column: ColumnRef) -> bool {
    let mut has_axes = false;
    column.for_each_sample(|sample| has_axes |= axes::by_serde(&sample).is_some());
    has_axes
}

/// The layer of an archetype that has a vector with a position's name, or the fields `x` and `y`.
pub(super) fn of<'w>(
    world: Reflection<'w>,
    archetype: ArchetypeRef<'w>,
) -> Option<(String, Box<dyn Layer + 'w>)> {
    macro_rules! found {
        ($field:expr, $locator:expr) => {{
            let columns = Columns { world, archetype, locator: $locator };
            return Some((
                format!("{}.{}", archetype.name(), $field),
                Box::new(Scatter(Box::new(columns))),
            ));
        }};
    }
    for column in NAMES.iter().filter_map(|name| archetype.column(name)) {
        macro_rules! attempt {
            ($ty:ty, |$it:ident| $array:expr) => {
                if let Some(typed) = column.typed::<$ty>() {
                    found!(
                        column.name(),
                        Vectors(typed, |$it: &$ty| [$array[0].place(), $array[1].place()])
                    );
                }
            };
        }
        for_vectors!(attempt);
        if !column.has_serde() || column.name() == "transform" {
            found!(
                column.name(),
                AnyType(move |entity: EntityRef| position_in(&tree::of(column.get(entity)?)))
            );
        }
        if is_position(column) {
            found!(
                column.name(),
                AnyType(move |entity: EntityRef| axes::by_serde(&column.get(entity)?))
            );
        }
    }
    let [x, y] =
        [archetype.column("x")?, archetype.column("y")?].map(|it| scalar::reader(it, None));
    found!("xy", AnyType(move |entity: EntityRef| Some([place(x(entity))?, place(y(entity))?])))
}
