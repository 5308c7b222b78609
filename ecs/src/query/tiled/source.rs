//! The loop over one tile.

use std::marker::PhantomData;

use super::{LendTiles, Tiled, Tiling};
use crate::names::access::Accesses;
use crate::query::term::read_only;
use crate::query::{Alike, Either, Gait, InSystem, Lend, Select, Source, Term, Width, drive};
use crate::storage::{Share, Stretch};
use crate::table::Rows;
use crate::world::{Layout, Lender};
use crate::{Archetype, HasArchetype};

/// Tells an [`EntityHook`](crate::extend::EntityHook) which entity its system is about to run for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct EntityKey {
    archetype: u64,
    index: u32,
}

impl EntityKey {
    /// A number that no other live entity has. It is the same in every build, and wherever the entity's
    /// row moves. Once the entity has died, a later one may get it.
    #[must_use]
    #[inline]
    pub fn to_bits(self) -> u128 {
        u128::from(self.archetype) << 64 | u128::from(self.index)
    }
}

/// The index of a row's id. Unlike the whole id, it lies in slot order.
struct IndexOf<A>(PhantomData<fn() -> A>);

impl<A: Archetype> Term for IndexOf<A> {
    const ACCESSES: &'static Accesses = Accesses::NONE;

    read_only!(|rows: &'w Rows, slot| -> u32 { rows.index_at(slot) });
}

/// The terms of a system for one entity, with their archetypes.
pub trait TiledSource<W: Layout>: Source + Lend<W, InSystem> {
    /// What all threads share.
    type Lent<'w>;

    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w>;

    /// Calls `f` for each match among the stretch's rows. Unless `K` asks for it, the key means nothing.
    fn visit<K: Keying>(
        pace: (impl Width, &Gait),
        lent: &Self::Lent<'_>,
        stretch: &mut Stretch,
        f: &mut impl for<'t, 's> FnMut(Self::Item<'t, 's>, EntityKey),
    );
}

/// Whether a loop must find each row's key. One that need not can take packed payloads as they lie.
pub trait Keying {
    const IS_KEYED: bool;
}

pub struct SelectLoan<'w, T> {
    rows: &'w Rows,
    share: Share,
    tag: u64,
    terms: T,
}

impl<W: HasArchetype<A>, A: Archetype, T: LendTiles<W>> TiledSource<W> for Select<A, T> {
    type Lent<'w> = SelectLoan<'w, T::Lent<'w>>;

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let rows = &lender.table(W::TABLE).rows;
        let (share, tag) = (tiling.rota.next_table(rows.len()), tiling.tags[W::TABLE]);
        SelectLoan { rows, share, tag, terms: T::lend_tiles(lender, tiling) }
    }

    #[inline(always)]
    fn visit<K: Keying>(
        pace: (impl Width, &Gait),
        lent: &Self::Lent<'_>,
        stretch: &mut Stretch,
        f: &mut impl for<'t, 's> FnMut(Self::Item<'t, 's>, EntityKey),
    ) {
        visit_table::<A, T, K>(pace, lent, stretch, f);
    }
}

#[inline(always)]
fn visit_table<'w: 't, 't, A: Archetype, T: Tiled, K: Keying>(
    pace: (impl Width, &Gait),
    &SelectLoan { rows, ref share, tag, ref terms }: &'t SelectLoan<'w, T::Lent<'w>>,
    stretch: &'t mut Stretch,
    f: &mut impl for<'s> FnMut(T::Item<'t, 's>, EntityKey),
) {
    let Some(mut turn) = stretch.turn(share) else { return };
    let (slots, terms) = (turn.slots(), T::view(terms, &mut turn));
    if const { K::IS_KEYED } {
        drive::for_each_in::<A, (T::InTile, IndexOf<A>)>(
            pace,
            (rows, (terms, rows)),
            slots,
            #[inline(always)]
            |(item, index)| f(item, EntityKey { archetype: tag, index }),
        );
    } else {
        drive::for_each_in::<A, T::InTile>(
            pace,
            (rows, terms),
            slots,
            #[inline(always)]
            |item| f(item, EntityKey::default()),
        );
    }
}

impl<W: Layout, L: TiledSource<W>, R> TiledSource<W> for Either<L, R>
where
    R: TiledSource<W> + Alike<L, Shared: Alike<L::Shared>>,
{
    type Lent<'w> = (L::Lent<'w>, R::Lent<'w>);

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        (L::lend_tiles(lender, tiling), R::lend_tiles(lender, tiling))
    }

    #[inline(always)]
    fn visit<K: Keying>(
        pace: (impl Width, &Gait),
        (left, right): &Self::Lent<'_>,
        stretch: &mut Stretch,
        f: &mut impl for<'t, 's> FnMut(Self::Item<'t, 's>, EntityKey),
    ) {
        L::visit::<K>(pace, left, stretch, f);
        R::visit::<K>(pace, right, stretch, f);
    }
}
