//! A grid as the entity whose turn it is sees it.

use std::fmt;

use super::cells::{Cells, Entry};
use super::search::{DistSq, Find};
use crate::HasResource;
use crate::names::access::{Accesses, Mode, Side};
use crate::query::{QueryType, Shuffles, Source, Term, Tiling, matches};
use crate::spatial::geometry::number::Arithmetic;
use crate::spatial::grid::resource::{GridType, SourceOf, grid_access};
use crate::spatial::grid::source::{GridSource, GridSourceIn};
use crate::spatial::index::carried::Carried;
use crate::spatial::{Grid, GridLayout, Point, Position};
use crate::storage::Rota;
use crate::system::Param;
use crate::turns::{Beside, BesideIn, Params, Rest, Touched, TurnSource, TurnSourceIn};
use crate::world::Dying;
use crate::world::Lender;

type PointOf<G> = <SourceOf<G> as GridSource>::Point;
type CoordOf<G> = <PointOf<G> as Point>::Coord;
type SightingOf<'t, G, V> = Sighting<
    <SourceOf<G> as GridSource>::Id,
    <SourceOf<G> as GridSource>::Slot<'t>,
    V,
    DistSq<PointOf<G>>,
    <<SourceOf<G> as GridSource>::Carried as Carried>::Values,
>;

/// An entity that [`Around`] has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting<Id, Slot, Offset, DistSq, Carried> {
    /// Its id.
    pub id: Id,
    /// Its slot, which is the quickest key for [`Others`](crate::Others).
    pub slot: Slot,
    /// The shortest step from the centre to it, which may cross an edge that wraps.
    pub offset: Offset,
    /// The square of that step's length.
    pub dist_sq: DistSq,
    /// The values of the grid's further columns: `()`, one value, or a tuple of several.
    pub carried: Carried,
}

/// The parameter of a [`#[system(turns)]`](macro@crate::system) that searches the [`grid!`](crate::spatial::grid)
/// `G`. It finds the others as all earlier turns have left them, but never the acting entity or one that it has despawned. The
/// [rules](crate::spatial#rules) of a search apply.
///
/// # Panics
/// At a search in a turn that has already borrowed another entity's position, carried values or filtered
/// subscription for writing, through [`Others`](crate::Others).
///
/// ```
/// # #[cfg(feature = "sim")] {
/// # use ecs::prelude::*;
/// # use ecs::spatial::{Around, grid};
/// # #[derive(Archetype)] struct Fish { pos: [f32; 2] }
/// type Pond = grid!(Fish { pos });
///
/// #[system(turns)]
/// fn follow(me: each!(Fish { mut pos }), mut pond: Around<Pond>) {
///     if let Some(other) = pond.nearest(*me.pos, 5.0) {
///         *me.pos = [0, 1].map(|axis| me.pos[axis] + 0.1 * other.offset[axis]);
///     }
/// }
/// # }
/// ```
pub struct Around<'t, G: GridType> {
    layout: &'t GridLayout<CoordOf<G>>,
    kept: &'t mut Kept<SourceOf<G>>,
    tables: <SourceOf<G> as GridSource>::Tables<'t>,
    /// Whether a commit may have killed entities that are still in the cells.
    is_resumed: bool,
    dying: Option<&'t Dying>,
    /// The rows that the turn has written, and the parameters by which it can write the grid's columns, if any.
    writes: Option<(&'t Touched, Params)>,
    /// How many of those rows an earlier search has checked.
    checked: usize,
}

pub struct Kept<S: GridSource> {
    cells: Cells<S::Point, S::Carried>,
    finds: Vec<Find<S::Point>>,
    /// By member: its first row, and how many of its rows the cells have seen.
    seen: Vec<(usize, usize)>,
    /// By member: the number of its table.
    numbers: Vec<usize>,
}

impl<S: GridSource> Default for Kept<S> {
    fn default() -> Self {
        Self { cells: Cells::default(), finds: Vec::new(), seen: Vec::new(), numbers: Vec::new() }
    }
}

impl<'t, G: GridType> Around<'t, G> {
    /// The grid's layout, whose `wrap` brings a position back in.
    #[must_use]
    #[inline]
    pub fn layout(&self) -> &'t GridLayout<CoordOf<G>> {
        self.layout
    }

    /// The others within a radius of a centre. An offset has the centre's type.
    #[inline(always)]
    pub fn within<V: Position<Point = PointOf<G>> + From<PointOf<G>>>(
        &mut self,
        centre: V,
        radius: CoordOf<G>,
    ) -> impl ExactSizeIterator<Item = SightingOf<'t, G, V>> + Clone {
        let len = self.find(centre.point(), radius);
        self.sightings(len)
    }

    /// The nearest other within a radius.
    #[inline]
    pub fn nearest<V: Position<Point = PointOf<G>> + From<PointOf<G>>>(
        &mut self,
        centre: V,
        radius: CoordOf<G>,
    ) -> Option<SightingOf<'t, G, V>> {
        self.nearest_k(centre, radius, 1).next()
    }

    /// The `k` nearest others within a radius, the nearest first. The radius can be infinite.
    #[inline]
    pub fn nearest_k<V: Position<Point = PointOf<G>> + From<PointOf<G>>>(
        &mut self,
        centre: V,
        radius: CoordOf<G>,
        k: usize,
    ) -> impl ExactSizeIterator<Item = SightingOf<'t, G, V>> + Clone {
        // A small circle that holds enough has the nearest. One far wider than the layout is no saving.
        let (centre, mut tried) =
            (centre.point(), self.kept.cells.spacing() * (1.0 + k as f64).sqrt());
        let widest = (0..3).map(|axis| self.layout.extent(axis)).sum::<f64>().min(radius.into());
        let is_round = !PointOf::<G>::HAS_HEIGHT || self.layout.is_cubic;
        let len = loop {
            let is_last = !(is_round && tried < widest && radius >= Default::default());
            let len = self.find(centre, if is_last { radius } else { CoordOf::<G>::about(tried) });
            if is_last || len >= k {
                break len;
            }
            tried *= 2.0;
        };
        let (Kept { cells, finds, .. }, tables) = (&mut *self.kept, &self.tables);
        let id =
            |it: &Find<_>| SourceOf::<G>::id(tables, cells.entries[it.place as usize].row as usize);
        let order = |a: &Find<PointOf<G>>, b: &Find<PointOf<G>>| {
            a.dist_sq
                .partial_cmp(&b.dist_sq)
                .filter(|it| it.is_ne())
                .unwrap_or_else(|| id(a).cmp(&id(b)))
        };
        if (1..len).contains(&k) {
            finds[..len].select_nth_unstable_by(k - 1, order);
        }
        finds[..k.min(len)].sort_unstable_by(order);
        self.sightings(k.min(len))
    }

    #[inline(always)]
    fn find(&mut self, centre: PointOf<G>, radius: CoordOf<G>) -> usize {
        if let Some((touched, writers)) = self.writes {
            self.checked = self.kept.require_unwritten(touched, self.checked, writers);
        }
        let len = self.kept.cells.search(self.layout, centre, radius, &mut self.kept.finds);
        let has_killed =
            |dying: &&Dying| self.kept.numbers.iter().any(|&it| !dying.slots(it).is_empty());
        match (self.is_resumed, self.dying.filter(has_killed)) {
            (false, None) => len,
            (_, dying) => self.kept.drop_the_dead(&self.tables, dying, len),
        }
    }

    #[inline(always)]
    fn sightings<V: From<PointOf<G>>>(
        &self,
        len: usize,
    ) -> impl ExactSizeIterator<Item = SightingOf<'t, G, V>> + Clone {
        let (entries, tables) = (self.kept.cells.entries.as_slice(), self.tables);
        self.kept.finds[..len].iter().map(move |&Find { offset, dist_sq, place }| {
            let Entry { carried, row, .. } = entries[place as usize];
            let (id, slot) = (
                SourceOf::<G>::id(&tables, row as usize),
                SourceOf::<G>::slot(&tables, row as usize),
            );
            Sighting { id, slot, offset: offset.into(), dist_sq, carried: carried.into_values() }
        })
    }
}

impl<S: GridSource> Kept<S> {
    /// Checks a turn's writes from the `first` on, and returns how many there are. A row that was lent may
    /// still be borrowed, so it cannot be read again, and by the turn's end a change may have been undone.
    #[inline]
    fn require_unwritten(&self, touched: &Touched, first: usize, writers: Params) -> usize {
        let touched = touched.borrow();
        for &((table, _), by) in &touched[first..] {
            assert!(
                by & writers == 0 || !self.numbers.contains(&table),
                "`Around` was searched after this turn had borrowed another entity's position, carried values or \
                 filtered subscription for writing, and would show the old ones: search first and write \
                 afterwards, or write the other fields through a second `Others`"
            );
        }
        touched.len()
    }

    /// Returns how many of the first `len` finds are alive, and moves those to the front.
    #[inline(never)]
    fn drop_the_dead(
        &mut self,
        tables: &S::Tables<'_>,
        dying: Option<&Dying>,
        len: usize,
    ) -> usize {
        (0..len).fold(0, |kept, at| {
            let find = self.finds[at];
            let (member, rows, slot) =
                S::place(tables, self.cells.entries[find.place as usize].row as usize);
            self.finds[kept] = find;
            let is_dying = dying.is_some_and(|it| it.slots(self.numbers[member]).contains(slot));
            kept + usize::from(rows.is_live(slot) && !is_dying)
        })
    }
}

impl<G: GridType> fmt::Debug for Around<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Around").field(self.layout).finish()
    }
}

impl<G: GridType> Param for Around<'_, G> {
    type Item<'t> = Around<'t, G>;
    type Kept = Kept<SourceOf<G>>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(grid_access::<G::Query>(Mode::Read)),
        &Accesses::As(Side::Between, SourceOf::<G>::ACCESSES),
    ]);
}

pub struct Lent<'w, S: GridSource + TurnSource> {
    source: <S as TurnSource>::Lent<'w>,
    layout: GridLayout<<S::Point as Point>::Coord>,
    kept: &'w mut Kept<S>,
    tables: S::Tables<'w>,
    is_resumed: bool,
}

impl<S: GridSource + TurnSource> Lent<'_, S> {
    /// The query's row of a slot in a table.
    #[inline(always)]
    fn row(&self, (table, slot): (usize, usize)) -> Option<usize> {
        let member = (0..S::MEMBERS).find(|&member| S::table(&self.source, member) == table)?;
        Some(if member == 0 { slot } else { self.kept.seen[member].0 + slot })
    }
}

impl<G: GridType, S> Beside for Around<'_, G>
where
    G::Query: QueryType<Source = S>,
    S: GridSource + TurnSource<Part: GridSource<Point = S::Point, Carried = S::Carried>>,
{
    type Lent<'w> = Lent<'w, S>;
    const FOLLOWS: bool = true;

    #[inline(always)]
    fn for_turn<'w: 't, 't>(lent: &'t mut Lent<'w, S>, rest: &mut Rest<'t>) -> Around<'t, G> {
        lent.row(rest.own).into_iter().for_each(|row| lent.kept.cells.hide(row));
        let Lent { layout, kept, tables, is_resumed, .. } = lent;
        Around {
            layout,
            kept,
            tables: S::shorten(*tables),
            is_resumed: *is_resumed,
            dying: rest.dying,
            writes: rest.touched.filter(|_| rest.writers != 0).map(|it| (it, rest.writers)),
            checked: 0,
        }
    }

    fn begin(lent: &mut Lent<'_, S>, rota: &mut Rota, is_resumed: bool) {
        let view = &S::view(&lent.source, &mut rota.whole(Side::Between));
        let (Kept { cells, seen, .. }, read) = (&mut *lent.kept, |row| S::Part::read(view, row));
        let extent = |member| (S::Part::row_of(view, member, 0), S::Part::rows(view, member).len());
        // One archetype's newborns can push the rows of the next along.
        if is_resumed && seen.iter().enumerate().all(|(member, it)| it.0 == extent(member).0) {
            for (member, &(first, len)) in seen.iter().enumerate() {
                for row in
                    (first + len..first + extent(member).1).filter(|&row| S::Part::has(view, row))
                {
                    cells.set(&lent.layout, row, Some(read(row)));
                }
            }
        } else {
            let (end, matching) = (S::Part::end(view), matches::<S::Part>(view));
            if S::Part::is_unbroken(view) {
                cells.rebuild(&lent.layout, end, (0..end).map(|row| (row, read(row))));
            } else {
                cells.rebuild(&lent.layout, end, matching.map(|row| (row, read(row))));
            }
        }
        seen.clear();
        seen.extend((0..S::MEMBERS).map(extent));
        lent.is_resumed = is_resumed;
    }

    #[inline(always)]
    fn follow(lent: &mut Lent<'_, S>, rota: &mut Rota, place: (usize, usize)) {
        let Some(row) = lent.row(place) else { return };
        let view = &S::view(&lent.source, &mut rota.whole(Side::Between));
        let now = S::Part::has(view, row).then(|| S::Part::read(view, row));
        lent.kept.cells.set(&lent.layout, row, now);
    }
}

impl<W: HasResource<Grid<G::Query>>, G: GridType, S> BesideIn<W> for Around<'_, G>
where
    G::Query: QueryType<Source = S>,
    S: GridSourceIn<W> + TurnSourceIn<W, Part: GridSource<Point = S::Point, Carried = S::Carried>>,
{
    #[inline]
    fn lend<'w>(
        kept: &'w mut Kept<S>,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Lent<'w, S> {
        let layout = *W::stored_loan(lender.loans()).share().layout();
        let (source, tables) =
            (S::lend_to(Side::Between, lender, tiling), S::tables(lender.shared.tables));
        kept.numbers.extend((kept.numbers.len()..S::MEMBERS).map(|it| S::table(&source, it)));
        Lent { source, layout, kept, tables, is_resumed: false }
    }
}
