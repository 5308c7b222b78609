//! The operations that only a subscription's columns have: adding and removing single values.

use std::any::Any;

use super::kind::MovableKind;
use super::{At, CloneKind, ColumnStripe, ColumnWrite, Field, Fields, Kind, Record, Table};
use crate::runtime::unwind::HeldPanic;
use crate::storage::{Flag, Paged, Rota, Turn};

/// The fields of the subscription `S`, or some of them.
pub trait Payload<S: Record>: Fields<S> {
    /// All columns, borrowed for a range of slots.
    type View<'q>;
    /// All columns, borrowed by a system in a run of tiles.
    type Stripes<'w>;
    type Taken;
    const IS_EMPTY: bool = false;

    fn tidy(columns: &mut S::Columns);
    fn spread(columns: &mut S::Columns);
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Table]) -> Option<Self::Taken>;
    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Table]) -> Self::View<'w>;
    fn stripe<'w>(
        loans: &mut S::Loans<'w>,
        len: usize,
        rota: &mut Rota,
        tables: &'w [Table],
    ) -> Self::Stripes<'w>;
    fn claim<'w: 't, 't>(stripes: &'t Self::Stripes<'w>, turn: &mut Turn<'t>) -> Self::View<'t>;
    fn reborrow<'s>(view: &'s mut Self::View<'_>) -> Self::View<'s>;
    fn split<'q>(view: &mut Self::View<'q>, end: usize) -> Self::View<'q>;
    fn insert(view: &mut Self::View<'_>, slot: usize, values: Self::Values);
    /// Replaces every value without moving it, even if an old value's destructor panics.
    fn assign(view: &mut Self::View<'_>, slot: usize, values: Self::Values, panic: &mut HeldPanic);
    fn remove(view: &mut Self::View<'_>, slot: usize) -> Option<Self::Taken>;
    fn refs<'s>(view: &'s Self::View<'_>, slot: usize) -> Self::Refs<'s>;
    fn muts(view: Self::View<'_>, slot: usize) -> Self::Muts<'_>;

    /// What the field with this key stores.
    #[inline(always)]
    fn field<'s>(_view: &'s Self::View<'_>, _key: u64, _slot: usize) -> Option<&'s dyn Any> {
        None
    }

    #[inline(always)]
    fn field_mut(
        _view: Self::View<'_>,
        _key: u64,
        _slot: usize,
    ) -> Option<(&mut dyn Any, Flag<'_>)> {
        None
    }
}

impl<S: Record> Payload<S> for () {
    type View<'q> = ();
    type Stripes<'w> = ();
    type Taken = ();
    const IS_EMPTY: bool = true;

    #[inline(always)]
    fn tidy(_: &mut S::Columns) {}
    #[inline(always)]
    fn spread(_: &mut S::Columns) {}

    #[inline(always)]
    fn take(_: &mut S::Columns, _: usize, _: &[Table]) -> Option<()> {
        Some(())
    }

    fn remove((): &mut (), _: usize) -> Option<()> {
        Some(())
    }

    fn lend<'w>(_: &mut S::Loans<'w>, _: usize, _: &'w [Table]) {}
    fn stripe<'w>(_: &mut S::Loans<'w>, _: usize, _: &mut Rota, _: &'w [Table]) {}
    #[inline(always)]
    fn claim<'w: 't, 't>((): &'t Self::Stripes<'w>, _: &mut Turn<'t>) {}
    #[inline(always)]
    fn reborrow((): &mut ()) {}
    #[inline(always)]
    fn split<'q>((): &mut Self::View<'q>, _: usize) -> Self::View<'q> {}
    fn insert((): &mut (), _: usize, (): ()) {}
    #[inline(always)]
    fn assign((): &mut (), _: usize, (): (), _: &mut HeldPanic) {}
    fn refs((): &(), _: usize) {}
    fn muts((): Self::View<'_>, _: usize) -> Self::Muts<'_> {}
}

impl<S: Field<KEY, Storage = Paged>, const KEY: u64> Payload<S> for At<KEY> {
    type View<'q> = ColumnWrite<'q, 'q, S::Kind, Paged>;
    type Stripes<'w> = ColumnStripe<'w, S::Kind, Paged>;
    type Taken = <S::Kind as Kind>::Taken;

    #[inline]
    fn tidy(columns: &mut S::Columns) {
        S::column_mut(columns).pages().tidy();
    }

    fn spread(columns: &mut S::Columns) {
        S::column_mut(columns).pages().spread();
    }

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Table]) -> Option<Self::Taken> {
        S::column_mut(columns).take(slot, tables)
    }

    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Table]) -> Self::View<'w> {
        S::loan(loans).edit(len, tables)
    }

    fn stripe<'w>(
        loans: &mut S::Loans<'w>,
        len: usize,
        rota: &mut Rota,
        tables: &'w [Table],
    ) -> Self::Stripes<'w> {
        S::loan(loans).stripe_to_edit(len, rota, tables)
    }

    #[inline(always)]
    fn claim<'w: 't, 't>(stripe: &'t Self::Stripes<'w>, turn: &mut Turn<'t>) -> Self::View<'t> {
        stripe.write(turn)
    }

    #[inline(always)]
    fn reborrow<'s>(view: &'s mut Self::View<'_>) -> Self::View<'s> {
        view.shorten()
    }

    #[inline(always)]
    fn split<'q>(view: &mut Self::View<'q>, end: usize) -> Self::View<'q> {
        view.split(end)
    }

    #[inline(always)]
    fn insert(view: &mut Self::View<'_>, slot: usize, value: Self::Values) {
        view.put(slot, value);
    }

    #[inline(always)]
    fn assign(view: &mut Self::View<'_>, slot: usize, value: Self::Values, panic: &mut HeldPanic) {
        panic.attempt_if_dropping::<Self::Values>(
            #[inline(always)]
            || view.assign(slot, value),
        );
    }

    #[inline(always)]
    fn remove(view: &mut Self::View<'_>, slot: usize) -> Option<Self::Taken> {
        view.take(slot)
    }

    #[inline(always)]
    fn refs<'s>(view: &'s Self::View<'_>, slot: usize) -> Self::Refs<'s> {
        view.share().show(slot)
    }

    #[inline(always)]
    fn muts(mut view: Self::View<'_>, slot: usize) -> Self::Muts<'_> {
        view.item(slot)
    }

    #[inline(always)]
    fn field<'s>(view: &'s Self::View<'_>, key: u64, slot: usize) -> Option<&'s dyn Any> {
        (key == KEY).then(|| view.share().stored(slot) as _)
    }

    #[inline(always)]
    fn field_mut(
        mut view: Self::View<'_>,
        key: u64,
        slot: usize,
    ) -> Option<(&mut dyn Any, Flag<'_>)> {
        (key == KEY).then(|| view.stored(slot)).map(|(stored, written)| (stored as _, written))
    }
}

impl<S: Record, A: Payload<S>, B: Payload<S>> Payload<S> for (A, B) {
    type View<'q> = (A::View<'q>, B::View<'q>);
    type Stripes<'w> = (A::Stripes<'w>, B::Stripes<'w>);
    type Taken = (A::Taken, B::Taken);

    #[inline]
    fn tidy(columns: &mut S::Columns) {
        A::tidy(columns);
        B::tidy(columns);
    }

    fn spread(columns: &mut S::Columns) {
        A::spread(columns);
        B::spread(columns);
    }

    #[inline(always)]
    fn take(columns: &mut S::Columns, slot: usize, tables: &[Table]) -> Option<Self::Taken> {
        Some((A::take(columns, slot, tables)?, B::take(columns, slot, tables)?))
    }

    fn lend<'w>(loans: &mut S::Loans<'w>, len: usize, tables: &'w [Table]) -> Self::View<'w> {
        (A::lend(loans, len, tables), B::lend(loans, len, tables))
    }

    fn stripe<'w>(
        loans: &mut S::Loans<'w>,
        len: usize,
        rota: &mut Rota,
        tables: &'w [Table],
    ) -> Self::Stripes<'w> {
        (A::stripe(loans, len, rota, tables), B::stripe(loans, len, rota, tables))
    }

    #[inline(always)]
    fn claim<'w: 't, 't>((a, b): &'t Self::Stripes<'w>, turn: &mut Turn<'t>) -> Self::View<'t> {
        (A::claim(a, turn), B::claim(b, turn))
    }

    #[inline(always)]
    fn reborrow<'s>((a, b): &'s mut Self::View<'_>) -> Self::View<'s> {
        (A::reborrow(a), B::reborrow(b))
    }

    #[inline(always)]
    fn split<'q>((a, b): &mut Self::View<'q>, end: usize) -> Self::View<'q> {
        (A::split(a, end), B::split(b, end))
    }

    #[inline(always)]
    fn insert(view: &mut Self::View<'_>, slot: usize, (a, b): Self::Values) {
        A::insert(&mut view.0, slot, a);
        B::insert(&mut view.1, slot, b);
    }

    #[inline(always)]
    fn assign(view: &mut Self::View<'_>, slot: usize, (a, b): Self::Values, panic: &mut HeldPanic) {
        A::assign(&mut view.0, slot, a, panic);
        B::assign(&mut view.1, slot, b, panic);
    }

    #[inline(always)]
    fn remove((a, b): &mut Self::View<'_>, slot: usize) -> Option<Self::Taken> {
        Some((A::remove(a, slot)?, B::remove(b, slot)?))
    }

    #[inline(always)]
    fn refs<'s>((a, b): &'s Self::View<'_>, slot: usize) -> Self::Refs<'s> {
        (A::refs(a, slot), B::refs(b, slot))
    }

    #[inline(always)]
    fn muts((a, b): Self::View<'_>, slot: usize) -> Self::Muts<'_> {
        (A::muts(a, slot), B::muts(b, slot))
    }

    #[inline(always)]
    fn field<'s>((a, b): &'s Self::View<'_>, key: u64, slot: usize) -> Option<&'s dyn Any> {
        A::field(a, key, slot).or_else(|| B::field(b, key, slot))
    }

    #[inline(always)]
    fn field_mut(
        (a, b): Self::View<'_>,
        key: u64,
        slot: usize,
    ) -> Option<(&mut dyn Any, Flag<'_>)> {
        A::field_mut(a, key, slot).or_else(|| B::field_mut(b, key, slot))
    }
}

/// Implemented where every field can move.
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

/// Implemented where every field is `Clone`.
pub trait ClonePayload<S: Record>: Payload<S> {
    fn cloned(view: &Self::View<'_>, slot: usize) -> Self::Values;
}

impl<S: Record> ClonePayload<S> for () {
    fn cloned((): &(), _: usize) {}
}

impl<S: Field<KEY, Storage = Paged, Kind: CloneKind>, const KEY: u64> ClonePayload<S> for At<KEY> {
    #[inline(always)]
    fn cloned(view: &Self::View<'_>, slot: usize) -> Self::Values {
        view.share().cloned(slot)
    }
}

impl<S: Record, A: ClonePayload<S>, B: ClonePayload<S>> ClonePayload<S> for (A, B) {
    #[inline(always)]
    fn cloned((a, b): &Self::View<'_>, slot: usize) -> Self::Values {
        (A::cloned(a, slot), B::cloned(b, slot))
    }
}
