//! The grid in which clients see entities.

use super::store::Entity;
use super::survey::{Hit, SearchFn};
use super::tracker::{Space, Tracker};
use crate::names::label::TypeLabel;
use crate::query::{Lend, Source, word_of};
use crate::replicate::Quantise;
use crate::replicate::schema::Schema;
use crate::runtime::threads::Pool;
use crate::spatial::bounds::{Distance, GridSource, GridSourceIn, GridType};
use crate::spatial::{AnySlot, Grid, Hits, Near, Point, Search, SourceOf, Spatial};
use crate::storage::bits::{WORD, ones};
use crate::world::Lender;
use crate::{HasResource, World};

const LISTED: &str = "the world lists the archetypes of its grid";

type PointOf<G> = <SourceOf<G> as GridSource>::Point;
pub(super) type CoordOf<G> = <PointOf<G> as Point>::Coord;

type WithSearch<W> = dyn Fn(&W, &Schema, &mut dyn FnMut(&SearchFn)) + Send;

/// What the server does with a world's grid, without the grid's type.
pub(super) struct ErasedGrid<W> {
    /// Brings the grid up to date.
    pub(super) refresh: fn(&mut W),
    pub(super) has_archetype: fn(TypeLabel) -> bool,
    /// Tells the tracker where each entity of the grid is.
    pub(super) track: fn(&W, &Schema, &mut Tracker),
    /// Lends a search within the radius to a callback.
    pub(super) with_search: Box<WithSearch<W>>,
}

impl<W: World> ErasedGrid<W> {
    pub(super) fn new<G: GridType>(radius: CoordOf<G>) -> Self
    where
        W: HasResource<Grid<G::Query>>,
        SourceOf<G>: GridSourceIn<W>,
        CoordOf<G>: Quantise,
    {
        let pool = Pool::<Hits<CoordOf<G>>>::default();
        let with_search = move |world: &W, schema: &Schema, then: &mut dyn FnMut(&SearchFn)| {
            let near = Near::<G>::as_it_is(W::state(world));
            then(&|centre, count, in_order, found| {
                let centre =
                    PointOf::<G>::from_xyz(centre.map(|axis| Quantise::from_numbers(&[axis])));
                found.clear();
                pool.with(|hits| {
                    let hits = near.nearest_k(centre, radius, count, hits);
                    let hits = if in_order { hits.sorted() } else { hits };
                    let (mut tag, mut net_type) = (None, 0);
                    found.extend(hits.iter().map(|hit| {
                        let AnySlot { archetype, index: slot, .. } = hit.slot.into();
                        if tag.replace(archetype) != Some(archetype) {
                            net_type = schema.table_with(archetype).expect(LISTED) as u32;
                        }
                        Hit { net_type, slot, distance_sq: hit.dist_sq.approximate() }
                    }));
                });
            });
        };
        Self {
            refresh: |world| _ = world.near::<G>(),
            has_archetype: |label| SourceOf::<G>::ROWS.to_vec().iter().any(|it| it.owner == label),
            track: track::<W, G>,
            with_search: Box::new(with_search),
        }
    }
}

fn track<W, G: GridType>(world: &W, schema: &Schema, tracker: &mut Tracker)
where
    W: World + HasResource<Grid<G::Query>>,
    SourceOf<G>: GridSourceIn<W>,
{
    let (state, layout) = (W::state(world), world.resource::<Grid<G::Query>>().layout());
    tracker.space = Space {
        loops: layout.loops::<PointOf<G>>().map(|bounds| Some(bounds?.map(Into::into))),
        is_cubic: layout.is_cubic_for::<PointOf<G>>(),
        rounding: layout.rounding(0.0),
    };
    let (view, tables) =
        (SourceOf::<G>::lend(&mut Lender::read_only(state)), SourceOf::<G>::tables(&state.tables));
    for word in 0..SourceOf::<G>::end(&view).div_ceil(WORD) {
        for slot in ones(word, word_of::<SourceOf<G>>(&view, word)) {
            let entity = Entity::of(SourceOf::<G>::id(&tables, slot).into(), schema).expect(LISTED);
            if let Some(point) = layout.place(SourceOf::<G>::read(&view, slot).0) {
                tracker.note(
                    entity,
                    point.xyz().map(Into::into),
                    schema.types[entity.net_type].is_public(),
                );
            }
        }
    }
}
