//! What a subscription's columns can do beyond an archetype's: lose and gain single values.

use super::{At, ColumnWrite, Field, Fields, Record, Rows};
use crate::storage::Paged;

pub trait Payload<S: Record>: Fields<S> {
    /// All columns, borrowed for a range of slots.
    type Places<'q>;

    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Values>;
    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Rows]) -> Self::Places<'w>;
    fn reborrow<'s>(places: &'s mut Self::Places<'_>) -> Self::Places<'s>;
    fn split<'q>(places: &mut Self::Places<'q>, end: usize) -> Self::Places<'q>;
    fn insert(places: &mut Self::Places<'_>, slot: usize, values: Self::Values);
    fn remove(places: &mut Self::Places<'_>, slot: usize) -> Option<Self::Values>;
    fn refs<'s>(places: &'s Self::Places<'_>, slot: usize) -> Self::Refs<'s>;
    fn muts(places: Self::Places<'_>, slot: usize) -> Self::Muts<'_>;
}

impl<S: Record> Payload<S> for () {
    type Places<'q> = ();

    #[inline(always)]
    fn take(_: &mut S::Columns, _: usize, _: &[Rows]) -> Option<()> {
        Some(())
    }

    fn remove((): &mut (), _: usize) -> Option<()> {
        Some(())
    }

    fn lend<'w>(_: &mut S::Loans<'w>, _: usize, _: &'w [Rows]) {}
    #[inline(always)]
    fn reborrow((): &mut ()) {}
    #[inline(always)]
    fn split<'q>((): &mut Self::Places<'q>, _: usize) -> Self::Places<'q> {}
    fn insert((): &mut (), _: usize, (): ()) {}
    fn refs((): &(), _: usize) {}
    fn muts((): Self::Places<'_>, _: usize) -> Self::Muts<'_> {}
}

impl<S: Field<KEY, Storage = Paged>, const KEY: u64> Payload<S> for At<KEY> {
    type Places<'q> = ColumnWrite<'q, 'q, S::Kind, Paged>;

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Values> {
        S::column_mut(columns).take(slot, tables)
    }

    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Rows]) -> Self::Places<'w> {
        S::loan(loans).edit(len, tables)
    }

    #[inline(always)]
    fn reborrow<'s>(places: &'s mut Self::Places<'_>) -> Self::Places<'s> {
        places.reborrow()
    }

    #[inline(always)]
    fn split<'q>(places: &mut Self::Places<'q>, end: usize) -> Self::Places<'q> {
        places.split(end)
    }

    #[inline]
    fn insert(places: &mut Self::Places<'_>, slot: usize, value: Self::Values) {
        places.put(slot, value);
    }

    #[inline]
    fn remove(places: &mut Self::Places<'_>, slot: usize) -> Option<Self::Values> {
        places.take(slot)
    }

    #[inline]
    fn refs<'s>(places: &'s Self::Places<'_>, slot: usize) -> Self::Refs<'s> {
        places.share().show(slot)
    }

    #[inline]
    fn muts(mut places: Self::Places<'_>, slot: usize) -> Self::Muts<'_> {
        places.item(slot)
    }
}

impl<S: Record, A: Payload<S>, B: Payload<S>> Payload<S> for (A, B) {
    type Places<'q> = (A::Places<'q>, B::Places<'q>);

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Values> {
        Some((A::take(columns, slot, tables)?, B::take(columns, slot, tables)?))
    }

    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Rows]) -> Self::Places<'w> {
        (A::lend(loans, len, tables), B::lend(loans, len, tables))
    }

    #[inline(always)]
    fn reborrow<'s>((a, b): &'s mut Self::Places<'_>) -> Self::Places<'s> {
        (A::reborrow(a), B::reborrow(b))
    }

    #[inline(always)]
    fn split<'q>((a, b): &mut Self::Places<'q>, end: usize) -> Self::Places<'q> {
        (A::split(a, end), B::split(b, end))
    }

    #[inline]
    fn insert(places: &mut Self::Places<'_>, slot: usize, (a, b): Self::Values) {
        A::insert(&mut places.0, slot, a);
        B::insert(&mut places.1, slot, b);
    }

    #[inline]
    fn remove((a, b): &mut Self::Places<'_>, slot: usize) -> Option<Self::Values> {
        Some((A::remove(a, slot)?, B::remove(b, slot)?))
    }

    #[inline]
    fn refs<'s>((a, b): &'s Self::Places<'_>, slot: usize) -> Self::Refs<'s> {
        (A::refs(a, slot), B::refs(b, slot))
    }

    #[inline]
    fn muts((a, b): Self::Places<'_>, slot: usize) -> Self::Muts<'_> {
        (A::muts(a, slot), B::muts(b, slot))
    }
}
