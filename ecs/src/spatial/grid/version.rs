//! Knowing that nothing a grid is built from has changed, so that its rebuild can be skipped.

use crate::query::{Either, Filtered, Read, Select, With, Without};
use crate::table::Edits;
use crate::world::{ColumnIn, Layout, Lender};
use crate::{Archetype, HasArchetype, HasSubscription, Subscription};

/// A world, and the edit count of a query in it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Version(u64, Edits);

pub(crate) fn version<W: Layout, S: Versioned<W>>(lender: &mut Lender<'_, '_, W>) -> Version {
    Version(lender.shared.serial, S::edits(lender))
}

/// Terms that can tell whether what they yield may have changed.
#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "a grid's only filters are `with` and `without`"
)]
pub trait Versioned<W: Layout> {
    fn edits(lender: &mut Lender<'_, '_, W>) -> Edits;
}

impl<W: Layout, F: ColumnIn<W>> Versioned<W> for Read<F> {
    fn edits(lender: &mut Lender<'_, '_, W>) -> Edits {
        F::loan(lender.loans()).edits()
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Versioned<W> for With<A, S> {
    fn edits(lender: &mut Lender<'_, '_, W>) -> Edits {
        lender.table(W::TABLE).members[W::POSITION].edits
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Versioned<W> for Without<A, S> {
    fn edits(lender: &mut Lender<'_, '_, W>) -> Edits {
        <With<A, S> as Versioned<W>>::edits(lender)
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: Versioned<W>> Versioned<W> for Select<A, T> {
    fn edits(lender: &mut Lender<'_, '_, W>) -> Edits {
        lender.table(W::TABLE).rows.edits + T::edits(lender)
    }
}

macro_rules! sums {
    ($($name:ty: $($part:ident)*;)*) => {$(
        impl<W: Layout, $($part: Versioned<W>),*> Versioned<W> for $name {
            fn edits(lender: &mut Lender<'_, '_, W>) -> Edits {
                Edits::NONE $(+ $part::edits(lender))*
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
