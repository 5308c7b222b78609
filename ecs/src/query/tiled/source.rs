//! The loop over one tile.

use std::marker::PhantomData;

use super::{Tiled, Tiling};
use crate::names::access::Accesses;
use crate::query::term::read_only;
use crate::query::{Alike, Either, InSystem, Lend, Select, Source, Term, drive};
use crate::storage::Turn;
use crate::storage::bits::WORD;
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

    /// Calls `f` for each match among the turn's rows. Unless `K` asks for it, the key means nothing.
    fn visit<'w: 't, 't, K: Keying>(
        lent: &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
        f: &mut impl for<'s> FnMut(Self::Item<'t, 's>, EntityKey),
    );
}

/// Whether a loop must find each row's key. One that need not can take packed payloads as they lie.
pub trait Keying {
    const IS_KEYED: bool;
}

pub struct SelectLoan<'w, T> {
    rows: &'w Rows,
    offset: usize,
    tag: u64,
    terms: T,
}

impl<W: HasArchetype<A>, A: Archetype, T: Tiled<W>> TiledSource<W> for Select<A, T> {
    type Lent<'w> = SelectLoan<'w, T::Lent<'w>>;

    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        let (rows, offset) = (&lender.table(W::TABLE).rows, tiling.end.next_multiple_of(WORD));
        tiling.end = offset + rows.len();
        tiling.rota.set_offset(offset);
        SelectLoan {
            rows,
            offset,
            tag: tiling.tags[W::TABLE],
            terms: T::lend_tiles(lender, tiling),
        }
    }

    #[inline(always)]
    fn visit<'w: 't, 't, K: Keying>(
        &SelectLoan { rows, offset, tag, ref terms }: &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
        f: &mut impl for<'s> FnMut(Self::Item<'t, 's>, EntityKey),
    ) {
        let slots = turn.slots(offset, rows.len());
        if slots.is_empty() {
            return;
        }
        let terms = T::view(terms, turn);
        if const { K::IS_KEYED } {
            drive::for_each::<Select<A, (T::InTile, IndexOf<A>)>>(
                (rows, (terms, rows)),
                slots,
                #[inline(always)]
                |(item, index)| f(item, EntityKey { archetype: tag, index }),
            );
        } else {
            drive::for_each::<Select<A, T::InTile>>(
                (rows, terms),
                slots,
                #[inline(always)]
                |item| f(item, EntityKey::default()),
            );
        }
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
    fn visit<'w: 't, 't, K: Keying>(
        (left, right): &'t Self::Lent<'w>,
        turn: &mut Turn<'t>,
        f: &mut impl for<'s> FnMut(Self::Item<'t, 's>, EntityKey),
    ) {
        L::visit::<K>(left, turn, f);
        R::visit::<K>(right, turn, f);
    }
}
