//! The entities that a grid follows.

use std::marker::PhantomData;

use super::layer::{About, Kind};
use super::points::{Positions, Scatter};
use super::view::{Point, Rect};
use crate::bounds::{GridQuery, GridSourceIn};
use crate::explore::parts::{Parts, Probe};
use crate::reflect::{EntityRef, Reflection};
use crate::spatial::Grid;
use crate::{AnyId, HasResource};

struct Followed<'w, W, Q>(&'w W, PhantomData<Q>);

fn from_above<C: Into<f64>>([x, y, _]: [C; 3]) -> Point {
    [x.into(), y.into()]
}

impl<'w, W: HasResource<Grid<Q>>, Q: GridQuery<Source: GridSourceIn<W>>> Positions<'w>
    for Followed<'w, W, Q>
{
    fn about(&self) -> About {
        let [min, max] =
            self.0.resource::<Grid<Q>>().layout().bounds().map(|corner| corner.map(Into::into));
        let (archetypes, bounds) = (Grid::<Q>::archetypes(), Some(Rect(min, max)));
        About { kind: Kind::Grid, archetypes, bounds, depth: 1, has_values: false }
    }

    fn len(&self) -> usize {
        let world = Reflection::of(self.0);
        Grid::<Q>::archetypes().iter().filter_map(|it| world.archetype(it)).map(|it| it.len()).sum()
    }

    fn scan(&self, one_in: usize, inside: Rect, visit: &mut dyn FnMut(EntityRef<'w>, Point)) {
        let world = Reflection::of(self.0);
        Grid::<Q>::sample_positions(
            self.0,
            one_in,
            |at| inside.contains(from_above(at)),
            |id, at| {
                world.entity(id).into_iter().for_each(|entity| visit(entity, from_above(at)));
            },
        );
    }

    fn position_of(&self, id: AnyId) -> Option<Point> {
        Grid::<Q>::position_of(self.0, id).map(from_above)
    }
}

impl<Q: GridQuery> Probe<Grid<Q>> {
    pub fn plain<W>(parts: &mut Parts<W>, name: &'static str)
    where
        W: HasResource<Grid<Q>>,
        Q: crate::bounds::QueryType<Source: GridSourceIn<W>>,
    {
        parts.add_layer(name, |world| {
            Box::new(Scatter(Box::new(Followed::<W, Q>(world, PhantomData))))
        });
    }
}
