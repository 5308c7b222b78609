//! Types that name one column without naming a world, and finding that column in one.

use std::marker::PhantomData;

use super::{HasArchetype, HasSubscription, Layout};
use crate::names::access::{Access, Mode, Part};
use crate::names::label::TypeLabel;
use crate::sealed::Sealed;
use crate::storage::{Dense, Paged, Storage};
use crate::table::{Abilities, Column, ColumnLoan, Field, FieldInfo, Kind, Record, TrackedField};
use crate::{Archetype, Subscription};

/// The archetype's own columns.
#[doc(hidden)]
pub struct Own<A>(PhantomData<fn() -> A>);

/// The payload columns of `S` under `A`.
#[doc(hidden)]
pub struct PayloadOf<A, S>(PhantomData<fn() -> (A, S)>);

/// What `field!` expands to; `O` is an `Own` or a `PayloadOf`. `K` follows from the rest, but rustc
/// must have it at hand to infer the signature of a closure. For a family, `X` has each member's
/// `FieldOf`.
#[doc(hidden)]
pub struct FieldOf<O, const KEY: u64, K, X = ()>(PhantomData<(O, K, X)>);

impl<O, const KEY: u64, K, X> Sealed for FieldOf<O, KEY, K, X> {}

/// One archetype's column.
pub trait ColumnName: Sealed + 'static {
    /// The archetype whose rows the column has values for.
    type Table: Archetype;
    #[doc(hidden)]
    type Record: Record;
    #[doc(hidden)]
    type Kind: Kind;
    #[doc(hidden)]
    type Storage: Storage;
    #[doc(hidden)]
    const SUBSCRIPTION: Option<TypeLabel>;
    #[doc(hidden)]
    const INFO: FieldInfo;
    #[doc(hidden)]
    const ABILITIES: Abilities;
    #[doc(hidden)]
    const DEFAULT: Option<fn() -> <Self::Kind as Kind>::Value>;
}

/// A column of a table that the world `W` lists.
pub trait ColumnIn<W: Layout>: ColumnName {
    #[doc(hidden)]
    const TABLE: usize;
    #[doc(hidden)]
    fn column(store: &W::Store) -> &Column<Self::Kind, Self::Storage>;
    #[doc(hidden)]
    fn column_mut(store: &mut W::Store) -> &mut Column<Self::Kind, Self::Storage>;
    #[doc(hidden)]
    fn loan<'a, 'w>(
        loans: &'a mut W::Loans<'w>,
    ) -> &'a mut ColumnLoan<'w, Self::Kind, Self::Storage>;
}

macro_rules! columns_of {
    (
        $owner:ty: $record:ident in $storage:ident, $subscription:expr, [$($generics:tt)*],
        $has:path { $columns:ident $columns_mut:ident $loan:ident }
    ) => {
        impl<$($generics)*, const KEY: u64, K: Kind> ColumnName for FieldOf<$owner, KEY, K>
        where
            $record: Field<KEY, Kind = K>,
        {
            type Table = A;
            type Record = $record;
            type Kind = K;
            type Storage = $storage;
            const SUBSCRIPTION: Option<TypeLabel> = $subscription;
            const INFO: FieldInfo = $record::INFO;
            const ABILITIES: Abilities = $record::ABILITIES;
            const DEFAULT: Option<fn() -> K::Value> = $record::DEFAULT;
        }

        impl<W: $has, $($generics)*, const KEY: u64, K: Kind> ColumnIn<W> for FieldOf<$owner, KEY, K>
        where
            $record: Field<KEY, Kind = K>,
        {
            const TABLE: usize = W::TABLE;

            #[inline(always)]
            fn column(store: &W::Store) -> &Column<K, $storage> {
                $record::column(W::$columns(store))
            }

            #[inline(always)]
            fn column_mut(store: &mut W::Store) -> &mut Column<K, $storage> {
                $record::column_mut(W::$columns_mut(store))
            }

            #[inline(always)]
            fn loan<'a, 'w>(loans: &'a mut W::Loans<'w>) -> &'a mut ColumnLoan<'w, K, $storage> {
                $record::loan(W::$loan(loans).parts($record::lend))
            }
        }
    };
}

columns_of! {
    Own<A>: A in Dense, None, [A: Archetype],
    HasArchetype<A> { columns columns_mut columns_loan }
}
columns_of! {
    PayloadOf<A, S>: S in Paged, Some(S::LABEL), [A: Archetype, S: Subscription],
    HasSubscription<A, S> { payloads payloads_mut payloads_loan }
}

pub(crate) const fn column_access<F: ColumnName>(mode: Mode, part: Part) -> Access {
    let access = Access::new(mode, part, F::Table::LABEL);
    Access { subscription: F::SUBSCRIPTION, column: F::INFO.name, ..access }
}

/// A [`field!`](crate::field) that is `#[ecs(tracked)]`.
pub trait TrackedColumn: ColumnName {}

impl<O, const KEY: u64, K> TrackedColumn for FieldOf<O, KEY, K> where
    Self: ColumnName<Record: TrackedField<KEY>>
{
}
