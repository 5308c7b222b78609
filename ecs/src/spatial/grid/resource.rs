//! A snapshot as a resource that follows its source.

use std::marker::PhantomData;
use std::{fmt, iter};

use super::source::{GridSource, GridSourceIn};
use super::version::{Version, version};
use crate::access::{Access, Accesses, Mode, Part};
use crate::label::TypeLabel;
use crate::query::{Lend, QueryType, ReadOnly, Source, Term, Walk};
use crate::sealed::Sealed;
use crate::spatial::{CellSnapshot, GridLayout, Point, Search};
use crate::system::{Job, Param, ParamIn, Prerequisite, System};
use crate::unwind::HeldPanic;
use crate::world::{Commit, CursorsAt, Lender, Shared, State};
use crate::{HasResource, World};

/// The query in a grid's type.
pub trait GridQuery: ReadOnly<Source: GridSource> + 'static {}

impl<Q: ReadOnly<Source: GridSource> + 'static> GridQuery for Q {}

pub(crate) type PointOf<Q> = <<Q as QueryType>::Source as GridSource>::Point;

/// A resource that holds the positions of a query's rows in cell order. Write its type with
/// [`grid!`](crate::spatial::grid), and read it through [`Near`].
///
/// It is never stale. A workload rebuilds it before a reader whenever a position, a filter or the
/// rows may have changed, and its plan shows where. To change the layout, assign a new grid.
pub struct Grid<Q: GridQuery> {
    snapshot: CellSnapshot<PointOf<Q>>,
    built_at: Option<Version>,
}

impl<Q: GridQuery> Grid<Q> {
    /// Makes an empty grid.
    #[must_use]
    pub fn new(layout: GridLayout<<PointOf<Q> as Point>::Coord>) -> Self {
        Self { snapshot: CellSnapshot::unbuilt(layout), built_at: None }
    }

    /// How the plane is cut into cells. It has the [`z_order`](GridLayout::z_order) key.
    #[must_use]
    pub fn layout(&self) -> &GridLayout<<PointOf<Q> as Point>::Coord> {
        &self.snapshot.layout
    }

    fn refresh(&mut self, view: &<Q::Source as Term>::View<'_, '_>, version: Version) {
        if self.built_at == Some(version) {
            return;
        }
        let end = Q::Source::end(view);
        assert!(
            u32::try_from(end).is_ok(),
            "a grid's archetypes have at most {} rows in all",
            u32::MAX
        );
        let mut walk = Walk::new(0..end);
        self.snapshot.rebuild(iter::from_fn(|| {
            let slot = walk.next_slot::<Q::Source>(view)?;
            Some((slot as u32, Q::Source::point(view, slot)))
        }));
        self.built_at = Some(version);
    }
}

/// A clone has the layout, and is built when it is first read.
impl<Q: GridQuery> Clone for Grid<Q> {
    fn clone(&self) -> Self {
        Self::new(*self.layout())
    }

    fn clone_from(&mut self, source: &Self) {
        if self.layout() != source.layout() {
            *self = source.clone();
        }
    }
}

impl<Q: GridQuery> fmt::Debug for Grid<Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Grid").field(&self.snapshot).finish()
    }
}

/// A [`grid!`](crate::spatial::grid).
#[diagnostic::on_unimplemented(message = "expected a `grid!(..)`, found `{Self}`")]
pub trait GridType: Sealed + 'static {
    /// The query in it.
    type Query: GridQuery;
}

impl<Q: GridQuery> Sealed for Grid<Q> {}

impl<Q: GridQuery> GridType for Grid<Q> {
    type Query = Q;
}

type SourceOf<G> = <<G as GridType>::Query as QueryType>::Source;

/// The system parameter that searches the grid `G`, with the methods of [`Search`].
///
/// It shows the world as of the system's start, also to a system that moves things.
pub struct Near<'w, G: GridType> {
    snapshot: &'w CellSnapshot<PointOf<G::Query>>,
    tables: <SourceOf<G> as GridSource>::Tables<'w>,
}

impl<G: GridType> Sealed for Near<'_, G> {}

impl<'w, G: GridType> Search for Near<'w, G> {
    type Point = PointOf<G::Query>;
    type Id = <SourceOf<G> as GridSource>::Id;
    type Slot = <SourceOf<G> as GridSource>::Slot<'w>;

    #[inline(always)]
    fn snapshot(&self) -> &CellSnapshot<Self::Point> {
        self.snapshot
    }

    #[inline(always)]
    fn id(&self, key: u32) -> Self::Id {
        SourceOf::<G>::id(&self.tables, key as usize)
    }

    #[inline(always)]
    fn slot(&self, key: u32) -> Self::Slot {
        SourceOf::<G>::slot(&self.tables, key as usize)
    }
}

impl<G: GridType> fmt::Debug for Near<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Near").field(self.snapshot).finish()
    }
}

const fn grid_access<Q: GridQuery>(mode: Mode) -> Access {
    Access::new(mode, Part::Resource, TypeLabel::named::<Grid<Q>>(describe::<Q>))
}

/// `grid of Creature.pos by Creature(Grass)`, since the type's own name fills a screen.
fn describe<Q: GridQuery>() -> String {
    let accesses = Q::Source::ACCESSES.to_vec();
    let names = |part| {
        let names: Vec<_> =
            accesses.iter().filter(|it| it.part == part).map(Access::name).collect();
        names.join(", ")
    };
    match (names(Part::Values), names(Part::Members)) {
        (columns, filters) if filters.is_empty() => format!("grid of {columns}"),
        (columns, filters) => format!("grid of {columns} by {filters}"),
    }
}

impl<G: GridType> Param for Near<'_, G> {
    type Item<'w> = Near<'w, G>;
    type Kept = ();
    const ACCESSES: &'static Accesses =
        &Accesses::All(&[&Accesses::One(grid_access::<G::Query>(Mode::Read)), SourceOf::<G>::ROWS]);
}

impl<W, C, G: GridType> ParamIn<W, C> for Near<'_, G>
where
    W: HasResource<Grid<G::Query>>,
    SourceOf<G>: GridSourceIn<W>,
    for<'w> <SourceOf<G> as Term>::View<'w, 'w>: Send,
{
    fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Near<'w, G> {
        Near {
            snapshot: &W::stored_loan(lender.loans()).share().snapshot,
            tables: SourceOf::<G>::tables(lender.shared.tables),
        }
    }

    fn prerequisites(list: &mut Vec<Prerequisite<W>>) {
        list.push(Prerequisite {
            resource: grid_access::<G::Query>(Mode::Read).owner,
            rebuild: || Box::new(Rebuild::<G::Query>(PhantomData)),
        });
    }
}

struct Rebuild<Q>(PhantomData<fn() -> Q>);

impl<W: HasResource<Grid<Q>>, Q: GridQuery<Source: GridSourceIn<W>>> System<W> for Rebuild<Q>
where
    for<'w> <Q::Source as Term>::View<'w, 'w>: Send,
{
    fn accesses(&self) -> Vec<Access> {
        let mut accesses = Q::Source::ACCESSES.to_vec();
        accesses.push(grid_access::<Q>(Mode::Write));
        accesses
    }

    fn prerequisites(&self) -> Vec<Prerequisite<W>> {
        Vec::new()
    }

    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        shared: Shared<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    ) {
        let mut lender = Lender::new(loans, shared);
        let version = version::<W, Q::Source>(&mut lender);
        let (view, grid) = (Q::Source::lend(&mut lender), W::stored_loan(loans).take());
        then(loans, &mut move || {
            grid.refresh(&view, version);
            Ok(true)
        });
    }

    fn commit(&mut self, _: &mut State<W>, _: Commit) -> HeldPanic {
        HeldPanic::default()
    }
}

/// Searching a world's grids outside systems.
pub trait Spatial: World {
    /// Brings the grid `G` up to date, if it is not, and borrows it.
    fn near<G: GridType>(&mut self) -> Near<'_, G>
    where
        Self: HasResource<Grid<G::Query>>,
        SourceOf<G>: GridSourceIn<Self>,
    {
        let (mut loans, shared) = Self::state_mut(self).lend(CursorsAt::NONE);
        let grid = Self::stored_loan(&mut loans).take();
        let mut lender = Lender::new(&mut loans, shared);
        let version = version::<Self, SourceOf<G>>(&mut lender);
        grid.refresh(&SourceOf::<G>::lend(&mut lender), version);
        Near { snapshot: &grid.snapshot, tables: SourceOf::<G>::tables(shared.tables) }
    }
}

impl<W: World> Spatial for W {}
