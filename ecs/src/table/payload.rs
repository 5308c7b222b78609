//! What a subscription's columns can do beyond an archetype's: lose and gain single values.

use super::kind::MovableKind;
use super::{At, ColumnWrite, Field, Fields, Kind, Record, Rows, Subscription};
use crate::storage::Paged;
use crate::unwind::HeldPanic;

pub trait Payload<S: Record>: Fields<S> {
    /// All columns, borrowed for a range of slots.
    type Places<'q>;
    type Taken;

    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Taken>;
    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Rows]) -> Self::Places<'w>;
    fn reborrow<'s>(places: &'s mut Self::Places<'_>) -> Self::Places<'s>;
    fn split<'q>(places: &mut Self::Places<'q>, end: usize) -> Self::Places<'q>;
    fn insert(places: &mut Self::Places<'_>, slot: usize, values: Self::Values);
    /// Replaces every value where it is, even if an old one's destructor panics.
    fn assign(
        places: &mut Self::Places<'_>,
        slot: usize,
        values: Self::Values,
        panic: &mut HeldPanic,
    );
    fn remove(places: &mut Self::Places<'_>, slot: usize) -> Option<Self::Taken>;
    fn refs<'s>(places: &'s Self::Places<'_>, slot: usize) -> Self::Refs<'s>;
    fn muts(places: Self::Places<'_>, slot: usize) -> Self::Muts<'_>;
}

impl<S: Record> Payload<S> for () {
    type Places<'q> = ();
    type Taken = ();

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
    #[inline(always)]
    fn assign((): &mut (), _: usize, (): (), _: &mut HeldPanic) {}
    fn refs((): &(), _: usize) {}
    fn muts((): Self::Places<'_>, _: usize) -> Self::Muts<'_> {}
}

impl<S: Field<KEY, Storage = Paged>, const KEY: u64> Payload<S> for At<KEY> {
    type Places<'q> = ColumnWrite<'q, 'q, S::Kind, Paged>;
    type Taken = <S::Kind as Kind>::Taken;

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Taken> {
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
    fn assign(
        places: &mut Self::Places<'_>,
        slot: usize,
        value: Self::Values,
        panic: &mut HeldPanic,
    ) {
        panic.attempt(|| places.assign(slot, value));
    }

    #[inline]
    fn remove(places: &mut Self::Places<'_>, slot: usize) -> Option<Self::Taken> {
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
    type Taken = (A::Taken, B::Taken);

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Rows]) -> Option<Self::Taken> {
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
    fn assign(
        places: &mut Self::Places<'_>,
        slot: usize,
        (a, b): Self::Values,
        panic: &mut HeldPanic,
    ) {
        A::assign(&mut places.0, slot, a, panic);
        B::assign(&mut places.1, slot, b, panic);
    }

    #[inline]
    fn remove((a, b): &mut Self::Places<'_>, slot: usize) -> Option<Self::Taken> {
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

pub type Taken<S> = <<S as Record>::Fields as Payload<S>>::Taken;

/// A subscription whose payload can be taken out of the world: any but one with an `#[ecs(stable)]`
/// field that is not `Unpin`.
#[diagnostic::on_unimplemented(
    message = "the payload of `{Self}` cannot be taken out of the world",
    label = "it has a stable field that is not `Unpin`, and so must not move",
    note = "`discard` ends the membership and drops the payload where it is"
)]
pub trait Movable: Subscription {
    #[doc(hidden)]
    fn unpack(taken: Taken<Self>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<S: Subscription<Fields: Unpack<S>>> Movable for S {
    #[inline(always)]
    fn unpack(taken: Taken<S>) -> S {
        S::from_values(S::Fields::unpack(taken))
    }
}

pub trait Unpack<S: Record>: Payload<S> {
    fn unpack(taken: Self::Taken) -> Self::Values;
}

impl<S: Record> Unpack<S> for () {
    #[inline(always)]
    fn unpack((): ()) {}
}

impl<S: Field<KEY, Storage = Paged, Kind: MovableKind>, const KEY: u64> Unpack<S> for At<KEY> {
    #[inline(always)]
    fn unpack(taken: Self::Taken) -> Self::Values {
        S::Kind::unpack(taken)
    }
}

impl<S: Record, A: Unpack<S>, B: Unpack<S>> Unpack<S> for (A, B) {
    #[inline(always)]
    fn unpack((a, b): Self::Taken) -> Self::Values {
        (A::unpack(a), B::unpack(b))
    }
}
