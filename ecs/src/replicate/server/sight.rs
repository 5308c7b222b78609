//! A world's grid, with its type erased.

use std::marker::PhantomData;

use super::store::Entity;
use super::survey::{Hit, SearchFn};
use super::tracker::{Space, Tracker};
use crate::names::label::TypeLabel;
use crate::query::{Lend, Source, word_of};
use crate::replicate::Quantise;
use crate::replicate::schema::Schema;
use crate::runtime::threads::Pool;
use crate::spatial::bounds::{Distance, GridSource, GridSourceIn, GridType};
use crate::spatial::{Grid, Hits, Near, Point, Search, SourceOf, Spatial};
use crate::storage::bits::{WORD, ones};
use crate::world::Lender;
use crate::{AnyId, HasResource, World};

pub(super) trait Sight<W>: Send {
    /// Brings the grid up to date.
    fn refresh(&self, world: &mut W);

    fn has_archetype(&self, archetype: TypeLabel) -> bool;

    fn track(&self, world: &W, schema: &Schema, tracker: &mut Tracker);

    fn with_search(&self, world: &W, schema: &Schema, then: &mut dyn FnMut(&SearchFn));
}

#[inline]
fn entity(id: impl Into<AnyId>, schema: &Schema) -> Entity {
    Entity::of(id.into(), schema).expect("the world lists the archetypes of its grid")
}

type PointOf<G> = <SourceOf<G> as GridSource>::Point;
pub(super) type CoordOf<G> = <PointOf<G> as Point>::Coord;

pub(super) struct Within<G: GridType> {
    radius: CoordOf<G>,
    hits: Pool<Hits<CoordOf<G>>>,
    grid: PhantomData<fn() -> G>,
}

impl<G: GridType> Within<G> {
    pub(super) fn new(radius: CoordOf<G>) -> Self {
        Self { radius, hits: Pool::default(), grid: PhantomData }
    }
}

impl<W: World + HasResource<Grid<G::Query>>, G: GridType> Sight<W> for Within<G>
where
    SourceOf<G>: GridSourceIn<W>,
    CoordOf<G>: Quantise,
{
    fn refresh(&self, world: &mut W) {
        world.near::<G>();
    }

    fn has_archetype(&self, archetype: TypeLabel) -> bool {
        SourceOf::<G>::ROWS.to_vec().iter().any(|access| access.owner == archetype)
    }

    fn track(&self, world: &W, schema: &Schema, tracker: &mut Tracker) {
        let (state, layout) = (W::state(world), world.resource::<Grid<G::Query>>().layout());
        tracker.space = Space {
            loops: layout.loops::<PointOf<G>>().map(|bounds| Some(bounds?.map(Into::into))),
            is_cubic: layout.is_cubic_for::<PointOf<G>>(),
            rounding: layout.rounding(0.0),
        };
        let (view, tables) = (
            SourceOf::<G>::lend(&mut Lender::read_only(state)),
            SourceOf::<G>::tables(&state.tables),
        );
        for word in 0..SourceOf::<G>::end(&view).div_ceil(WORD) {
            for slot in ones(word, word_of::<SourceOf<G>>(&view, word)) {
                let entity = entity(SourceOf::<G>::id(&tables, slot), schema);
                if let Some(point) = layout.place(SourceOf::<G>::read(&view, slot).0) {
                    tracker.note(
                        entity,
                        point.xyz().map(Into::into),
                        schema.kinds[entity.kind].is_public(),
                    );
                }
            }
        }
    }

    fn with_search(&self, world: &W, schema: &Schema, then: &mut dyn FnMut(&SearchFn)) {
        let near = Near::<G>::as_it_is(W::state(world));
        then(&|centre, count, in_order, found| {
            let centre = PointOf::<G>::from_xyz(centre.map(|axis| Quantise::from_numbers(&[axis])));
            found.clear();
            self.hits.with(|hits| {
                let hits = near.nearest_k(centre, self.radius, count, hits);
                let hits = if in_order { hits.sorted() } else { hits };
                found.extend(hits.iter().map(|hit| Hit {
                    entity: entity(hit.id, schema),
                    distance_sq: hit.dist_sq.approximate(),
                }));
            });
        });
    }
}
