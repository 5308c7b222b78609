//! The grid in which clients see entities.

use std::any::TypeId;

use super::space::Space;
use super::store::Entity;
use super::survey::{Hit, SearchFn};
use super::tracker::Tracker;
use crate::names::access::Part;
use crate::names::label::TypeLabel;
use crate::query::{Lend, Source, Term, word_of};
use crate::replicate::Quantise;
use crate::replicate::schema::Schema;
use crate::runtime::threads::Pool;
use crate::spatial::bounds::{Distance, GridSource, GridSourceIn, GridType};
use crate::spatial::{AnySlot, Grid, Hits, Near, Point, Search, SourceOf, Spatial};
use crate::storage::bits::{WORD, ones};
use crate::world::Lender;
use crate::{HasResource, World};

const LISTED: &str = "the world lists the archetypes of its grid";

pub(super) type PointOf<G> = <SourceOf<G> as GridSource>::Point;
pub(super) type CoordOf<G> = <PointOf<G> as Point>::Coord;

type WithSearch<W> = dyn Fn(&W, &Schema, &mut dyn FnMut(&SearchFn)) + Send;

/// What the server does with a world's grid, without the grid's type.
pub(super) struct ErasedGrid<W> {
    /// Brings the grid up to date.
    pub(super) refresh: fn(&mut W),
    pub(super) type_id: TypeId,
    /// The name of the first column of an archetype's position, if the grid has that archetype.
    pub(super) position_of: fn(TypeLabel) -> Option<&'static str>,
    /// Tells the tracker where each entity of the grid is.
    pub(super) track: fn(&W, &Schema, &mut Tracker),
    /// Lends a search to a callback.
    pub(super) with_search: Box<WithSearch<W>>,
}

impl<W: World> ErasedGrid<W> {
    pub(super) fn new<G: GridType>() -> Self
    where
        W: HasResource<Grid<G::Query>>,
        SourceOf<G>: GridSourceIn<W>,
        CoordOf<G>: Quantise,
    {
        let pool = Pool::<Hits<CoordOf<G>>>::default();
        let with_search = move |world: &W, schema: &Schema, then: &mut dyn FnMut(&SearchFn)| {
            let near = Near::<G>::as_it_is(W::state(world));
            then(&|(centre, radius), count, in_order, found| {
                let radius = Quantise::from_numbers(&[radius]);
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
            type_id: TypeId::of::<G>(),
            position_of: |label| {
                let mut accesses = SourceOf::<G>::ACCESSES.to_vec().into_iter();
                Some(accesses.find(|it| it.owner == label && it.part == Part::Values)?.column)
            },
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
    tracker.space = Space::of::<PointOf<G>>(layout);
    let (view, tables) =
        (SourceOf::<G>::lend(&mut Lender::read_only(state)), SourceOf::<G>::tables(&state.tables));
    for word in 0..SourceOf::<G>::end(&view).div_ceil(WORD) {
        for slot in ones(word, word_of::<SourceOf<G>>(&view, word)) {
            let entity = Entity::of(SourceOf::<G>::id(&tables, slot).into(), schema).expect(LISTED);
            if let Some(point) = layout.place(SourceOf::<G>::read(&view, slot).0) {
                tracker.note(entity, point.xyz().map(Into::into), &schema.types[entity.net_type]);
            }
        }
    }
}
