//! Knowing that nothing a grid is built from has changed, so that its rebuild can be skipped.

use crate::query::{Either, Filtered, Lending, Read, Select, With, Without};
use crate::table::SubscriptionTable;
use crate::world::{ColumnIn, Layout};
use crate::{Archetype, HasArchetype, HasSubscription, Subscription};

/// A world, and the edit count of a query in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Version(u64, u64);

pub(super) fn version<'w, W: Layout, S: Edits<W>>(
    loans: &mut W::Loans<'w>,
    lending: &Lending<'w>,
) -> Version {
    Version(lending.serial, S::edits(loans, lending))
}

#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "a grid's only filters are `with` and `without`"
)]
pub trait Edits<W: Layout> {
    /// A count that rises whenever what the query yields may have changed.
    fn edits<'w>(loans: &mut W::Loans<'w>, lending: &Lending<'w>) -> u64;
}

impl<W: Layout, F: ColumnIn<W>> Edits<W> for Read<F> {
    fn edits<'w>(loans: &mut W::Loans<'w>, _: &Lending<'w>) -> u64 {
        F::loan(loans).edits()
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Edits<W> for With<A, S> {
    fn edits<'w>(loans: &mut W::Loans<'w>, _: &Lending<'w>) -> u64 {
        W::subscription_loan(loans).parts(SubscriptionTable::lend).members.share().edits
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Edits<W> for Without<A, S> {
    fn edits<'w>(loans: &mut W::Loans<'w>, lending: &Lending<'w>) -> u64 {
        <With<A, S> as Edits<W>>::edits(loans, lending)
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: Edits<W>> Edits<W> for Select<A, T> {
    fn edits<'w>(loans: &mut W::Loans<'w>, lending: &Lending<'w>) -> u64 {
        lending.tables[W::TABLE].edits + T::edits(loans, lending)
    }
}

macro_rules! sums {
    ($($name:ty: $($part:ident)*;)*) => {$(
        impl<W: Layout, $($part: Edits<W>),*> Edits<W> for $name {
            fn edits<'w>(loans: &mut W::Loans<'w>, lending: &Lending<'w>) -> u64 {
                0 $(+ $part::edits(loans, lending))*
            }
        }
    )*};
}

sums! {
    (X,): X;
    (X, Y): X Y;
    (X, Y, Z): X Y Z;
    Filtered<X, Y>: X Y;
    Either<X, Y>: X Y;
}
