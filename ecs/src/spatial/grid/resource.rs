//! A snapshot as a resource that follows its source.

use std::fmt;
use std::marker::PhantomData;

use super::source::{GridSource, GridSourceIn};
use super::upkeep::Index;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::{TypeFacts, TypeLabel};
use crate::query::{Lend, QueryType, ReadOnly, Several, Source, Term, word_of};
use crate::sealed::Sealed;
use crate::spatial::index::carried::Carried;
use crate::spatial::{CellSnapshot, GridLayout, Point, Search};
use crate::storage::bits::{WORD, bit};
use crate::storage::sample::for_each_sampled;
use crate::system::{Borrower, EachParam, Job, Param, ParamIn, Prerequisite, System};
use crate::world::{CursorsAt, Lender, Shared, State};
use crate::{AnyId, HasResource, World};

/// The query in a grid's type.
pub trait GridQuery: ReadOnly<Source: GridSource> + 'static {}

impl<Q: ReadOnly<Source: GridSource> + 'static> GridQuery for Q {}

pub(crate) type PointOf<Q> = <<Q as QueryType>::Source as GridSource>::Point;
type Xyz<Q> = [<PointOf<Q> as Point>::Coord; 3];
type CarriedOf<Q> = <<Q as QueryType>::Source as GridSource>::Carried;

/// A resource that holds the positions of a query's rows in cell order. Write its type with
/// [`grid!`](crate::spatial::grid), and read it through [`Near`].
///
/// It is never stale. A workload updates it before a reader whenever a column, a filter or the rows
/// may have changed, and its plan shows where. The cost follows the changes while the changes are few. To
/// change the layout, assign a new grid.
///
/// [The module](crate::spatial) has an example.
pub struct Grid<Q: GridQuery> {
    index: Index<PointOf<Q>, CarriedOf<Q>>,
}

impl<Q: GridQuery> Grid<Q> {
    /// Makes an empty grid.
    #[must_use]
    pub fn new(layout: GridLayout<<PointOf<Q> as Point>::Coord>) -> Self {
        Self { index: Index::new(layout) }
    }

    /// How space is cut into cells. It has the [`z_order`](GridLayout::z_order) key.
    #[must_use]
    pub fn layout(&self) -> &GridLayout<<PointOf<Q> as Point>::Coord> {
        &self.index.snapshot.layout
    }

    /// Visits each entity that the grid follows in a world, with its three coordinates as they are now. The
    /// third is zero if the positions have none.
    pub fn for_each_position<W: World>(world: &W, mut visit: impl FnMut(AnyId, Xyz<Q>))
    where
        Q::Source: GridSourceIn<W>,
    {
        Self::sample_positions(world, 1, |_| true, &mut visit);
    }

    /// Like [`for_each_position`](Self::for_each_position), for about one in so many entities, and of those
    /// for the ones at a position that `is_wanted`. It takes time only for that share.
    pub fn sample_positions<W: World>(
        world: &W,
        one_in: usize,
        is_wanted: impl Fn(Xyz<Q>) -> bool,
        mut visit: impl FnMut(AnyId, Xyz<Q>),
    ) where
        Q::Source: GridSourceIn<W>,
    {
        let state = W::state(world);
        let (view, tables) =
            (Q::Source::lend(&mut Lender::read_only(state)), Q::Source::tables(&state.tables));
        let is_followed = |row: usize| word_of::<Q::Source>(&view, row / WORD) & bit(row) != 0;
        let position = |row| Q::Source::read(&view, row).0.xyz();
        let is_wanted = |row| is_followed(row) && is_wanted(position(row));
        for_each_sampled(Q::Source::end(&view), one_in, is_wanted, |row| {
            visit(Q::Source::id(&tables, row).into(), position(row));
        });
    }

    /// An entity's three coordinates as they are now, if the grid follows it.
    #[must_use]
    pub fn position_of<W: World>(world: &W, id: AnyId) -> Option<Xyz<Q>>
    where
        Q::Source: GridSourceIn<W>,
    {
        let view = Q::Source::lend(&mut Lender::read_only(W::state(world)));
        Some(Q::Source::read(&view, Q::Source::locate::<Several>(&view, id)?).0.xyz())
    }

    /// What a file calls each archetype that the grid is over.
    #[must_use]
    pub fn archetypes() -> Vec<String> {
        Q::Source::ROWS.to_vec().iter().map(|it| it.owner.saved_name()).collect()
    }
}

/// A grid has the names of `Near`'s methods under this bound, which never holds. rustc then prints the bound's
/// name, which is the advice, in place of "no method".
pub trait TakeNearInASystemOrCallNear {}

macro_rules! unusable {
    ($($method:ident)*) => { $(pub fn $method(&self) {})* };
}

#[doc(hidden)]
impl<Q: GridQuery> Grid<Q>
where
    Self: TakeNearInASystemOrCallNear,
{
    unusable! { within within_box nearest_within gather gather_box nearest nearest_k nearest_where first_along occupants keyed_by par_neighbours }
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
        f.debug_tuple("Grid").field(&self.index.snapshot).finish()
    }
}

/// A [`grid!`](crate::spatial::grid).
#[diagnostic::on_unimplemented(message = "expected a `grid!(..)`, found `{Self}`")]
pub trait GridType: Sealed + 'static {
    /// The grid's query.
    type Query: GridQuery;
}

impl<Q: GridQuery> Sealed for Grid<Q> {}

impl<Q: GridQuery> GridType for Grid<Q> {
    type Query = Q;
}

pub(crate) type SourceOf<G> = <<G as GridType>::Query as QueryType>::Source;

/// The system parameter that searches the grid `G`, with the methods of [`Search`].
///
/// It shows the world as of the system's start, also to a system that moves things.
///
/// [The module](crate::spatial) has an example.
pub struct Near<'w, G: GridType> {
    index: &'w Index<PointOf<G::Query>, CarriedOf<G::Query>>,
    pub(super) tables: <SourceOf<G> as GridSource>::Tables<'w>,
}

impl<G: GridType> Near<'_, G> {
    #[inline(always)]
    pub(crate) fn reborrow(&self) -> Near<'_, G> {
        Near { index: self.index, tables: SourceOf::<G>::shorten(self.tables) }
    }

    /// Where columns are carried, a search knows an entry by its place. This cannot panic, so that an
    /// unused slot costs nothing.
    #[inline(always)]
    fn slot_of(&self, key: u32) -> usize {
        if CarriedOf::<G::Query>::IS_EMPTY {
            return key as usize;
        }
        self.index.snapshot.lists.ids.get(key as usize).map_or(0, |&slot| slot as usize)
    }
}

#[cfg(feature = "replicate")]
impl<'w, G: GridType> Near<'w, G> {
    /// Borrows a grid that has been brought up to date.
    pub(crate) fn as_it_is<W: HasResource<Grid<G::Query>>>(state: &'w State<W>) -> Self
    where
        SourceOf<G>: GridSourceIn<W>,
    {
        Self { index: &W::stored(&state.store).index, tables: SourceOf::<G>::tables(&state.tables) }
    }
}

impl<G: GridType> Sealed for Near<'_, G> {}

impl<'w, G: GridType> Search for Near<'w, G> {
    type Point = PointOf<G::Query>;
    type Id = <SourceOf<G> as GridSource>::Id;
    type Slot = <SourceOf<G> as GridSource>::Slot<'w>;
    type Carried = CarriedOf<G::Query>;

    #[inline(always)]
    fn snapshot(&self) -> &CellSnapshot<Self::Point> {
        &self.index.snapshot
    }

    #[inline(always)]
    fn columns(&self) -> &<Self::Carried as Carried>::Columns {
        &self.index.columns
    }

    #[inline(always)]
    fn id(&self, key: u32) -> Self::Id {
        SourceOf::<G>::id(&self.tables, self.slot_of(key))
    }

    #[inline(always)]
    fn slot(&self, key: u32) -> Self::Slot {
        SourceOf::<G>::slot(&self.tables, self.slot_of(key))
    }
}

impl<G: GridType> fmt::Debug for Near<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Near").field(&self.index.snapshot).finish()
    }
}

pub(in crate::spatial) const fn grid_access<Q: GridQuery>(mode: Mode) -> Access {
    Access::new(
        mode,
        Part::Resource,
        TypeLabel(const { &TypeFacts::named::<Grid<Q>>(describe::<Q>) }),
    )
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
            index: &W::stored_loan(lender.loans()).share().index,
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

impl<W, C, G: GridType> EachParam<W, C> for Near<'_, G>
where
    W: HasResource<Grid<G::Query>>,
    SourceOf<G>: GridSourceIn<W>,
    for<'w> <SourceOf<G> as Term>::View<'w, 'w>: Send,
{
    crate::system::shared!(|near| near.reborrow());
}

struct Rebuild<Q>(PhantomData<fn() -> Q>);

impl<W: World, Q: GridQuery> Borrower<W> for Rebuild<Q> {
    fn accesses(&self) -> Vec<Access> {
        let mut accesses = Q::Source::ACCESSES.to_vec();
        accesses.push(grid_access::<Q>(Mode::Write));
        accesses
    }
}

impl<W: HasResource<Grid<Q>>, Q: GridQuery<Source: GridSourceIn<W>>> System<W> for Rebuild<Q>
where
    for<'w> <Q::Source as Term>::View<'w, 'w>: Send,
{
    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        shared: Shared<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    ) {
        let index = &mut W::stored_loan(loans).take().index;
        let mut lender = Lender::new(loans, shared);
        index.pending.take_in::<W, Q::Source>(&mut lender);
        let view = Q::Source::lend(&mut lender);
        then(loans, &mut move || {
            index.refresh::<Q::Source>(&view);
            Ok(true)
        });
    }
}

/// Searching a world's grids outside systems.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::spatial::{Grid, GridLayout, Search, Spatial, grid};
///
/// #[derive(Archetype)]
/// struct Tree { pos: [f32; 2] }
/// type Map = grid!(Tree { pos });
/// world! { struct Wood { archetypes: [Tree], resources: { map: Map } } }
///
/// let map = Grid::new(GridLayout::bounded([0.0; 2], [100.0; 2], 10.0)?);
/// let mut wood = Wood::new(WoodResources { map });
/// let oak = wood.spawn(Tree { pos: [3.0, 4.0] });
/// assert_eq!(wood.near::<Map>().nearest([0.0, 0.0], 5.0).map(|hit| hit.id), Some(oak));
/// # Ok::<(), ecs::spatial::LayoutError>(())
/// ```
pub trait Spatial: World {
    /// Brings the grid `G` up to date, if it is not, and borrows it.
    fn near<G: GridType>(&mut self) -> Near<'_, G>
    where
        Self: HasResource<Grid<G::Query>>,
        SourceOf<G>: GridSourceIn<Self>,
    {
        let (mut loans, shared) = Self::state_mut(self).lend(CursorsAt::NONE);
        let index = &mut Self::stored_loan(&mut loans).take().index;
        let mut lender = Lender::new(&mut loans, shared);
        index.pending.take_in::<Self, SourceOf<G>>(&mut lender);
        index.refresh::<SourceOf<G>>(&SourceOf::<G>::lend(&mut lender));
        Near { index, tables: SourceOf::<G>::tables(shared.tables) }
    }
}

impl<W: World> Spatial for W {}
