//! Types that name a set of columns, or one column, without naming a world.

use std::marker::PhantomData;

use super::{HasArchetype, HasSubscription, Layout};
use crate::label::TypeLabel;
use crate::storage::Storage;
use crate::table::{
    Column, ColumnLoan, Field, FieldInfo, IndexedField, Kind, LinkKind, Record, SubscriptionTable,
    TrackedField,
};
use crate::{Archetype, Subscription};

pub trait Place: 'static {
    type Table: Archetype;
    type Record: Record;
    const SUBSCRIPTION: Option<TypeLabel>;
}

pub trait PlaceIn<W: Layout>: Place {
    const TABLE: usize;
    fn columns(store: &W::Store) -> &<Self::Record as Record>::Columns;
    fn columns_mut(store: &mut W::Store) -> &mut <Self::Record as Record>::Columns;
    fn loans<'a, 'w: 'a>(
        loans: &'a mut W::Loans<'w>,
    ) -> &'a mut <Self::Record as Record>::Loans<'w>;
}

/// The archetype's own columns.
#[doc(hidden)]
pub struct Own<A>(PhantomData<fn() -> A>);

impl<A: Archetype> Place for Own<A> {
    type Table = A;
    type Record = A;
    const SUBSCRIPTION: Option<TypeLabel> = None;
}

impl<W: HasArchetype<A>, A: Archetype> PlaceIn<W> for Own<A> {
    const TABLE: usize = W::TABLE;

    #[inline(always)]
    fn columns(store: &W::Store) -> &A::Columns {
        W::columns(store)
    }

    #[inline(always)]
    fn columns_mut(store: &mut W::Store) -> &mut A::Columns {
        W::columns_mut(store)
    }

    #[inline(always)]
    fn loans<'a, 'w: 'a>(loans: &'a mut W::Loans<'w>) -> &'a mut A::Loans<'w> {
        W::columns_loan(loans).parts(A::lend)
    }
}

/// The payload columns of `S` under `A`.
#[doc(hidden)]
pub struct PayloadOf<A, S>(PhantomData<fn() -> (A, S)>);

impl<A: Archetype, S: Subscription> Place for PayloadOf<A, S> {
    type Table = A;
    type Record = S;
    const SUBSCRIPTION: Option<TypeLabel> = Some(S::LABEL);
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> PlaceIn<W> for PayloadOf<A, S> {
    const TABLE: usize = W::TABLE;

    #[inline(always)]
    fn columns(store: &W::Store) -> &S::Columns {
        &W::subscription(store).columns
    }

    #[inline(always)]
    fn columns_mut(store: &mut W::Store) -> &mut S::Columns {
        &mut W::subscription_mut(store).columns
    }

    #[inline(always)]
    fn loans<'a, 'w: 'a>(loans: &'a mut W::Loans<'w>) -> &'a mut S::Loans<'w> {
        &mut W::subscription_loan(loans).parts(SubscriptionTable::lend).columns
    }
}

/// What `field!` expands to. `K` follows from the rest, but rustc must have it at hand to infer
/// the signature of a closure.
#[doc(hidden)]
pub struct FieldOf<P, const KEY: u64, K>(PhantomData<(P, K)>);

pub trait ColumnName: 'static {
    type Table: Archetype;
    type Kind: Kind;
    type Storage: Storage;
    const SUBSCRIPTION: Option<TypeLabel>;
    const INFO: FieldInfo;
    const DEFAULT: Option<fn() -> <Self::Kind as Kind>::Value>;
}

pub trait ColumnIn<W: Layout>: ColumnName {
    const TABLE: usize;
    fn column(store: &W::Store) -> &Column<Self::Kind, Self::Storage>;
    fn column_mut(store: &mut W::Store) -> &mut Column<Self::Kind, Self::Storage>;
    fn loan<'a, 'w>(
        loans: &'a mut W::Loans<'w>,
    ) -> &'a mut ColumnLoan<'w, Self::Kind, Self::Storage>;
}

impl<P, const KEY: u64, K: Kind> ColumnName for FieldOf<P, KEY, K>
where
    P: Place<Record: Field<KEY, Kind = K>>,
{
    type Table = P::Table;
    type Kind = K;
    type Storage = <P::Record as Record>::Storage;
    const SUBSCRIPTION: Option<TypeLabel> = P::SUBSCRIPTION;
    const INFO: FieldInfo = P::Record::INFO;
    const DEFAULT: Option<fn() -> K::Value> = P::Record::DEFAULT;
}

impl<W: Layout, P, const KEY: u64, K: Kind> ColumnIn<W> for FieldOf<P, KEY, K>
where
    P: PlaceIn<W, Record: Field<KEY, Kind = K>>,
{
    const TABLE: usize = P::TABLE;

    #[inline(always)]
    fn column(store: &W::Store) -> &Column<Self::Kind, Self::Storage> {
        P::Record::column(P::columns(store))
    }

    #[inline(always)]
    fn column_mut(store: &mut W::Store) -> &mut Column<Self::Kind, Self::Storage> {
        P::Record::column_mut(P::columns_mut(store))
    }

    #[inline(always)]
    fn loan<'a, 'w>(
        loans: &'a mut W::Loans<'w>,
    ) -> &'a mut ColumnLoan<'w, Self::Kind, Self::Storage> {
        P::Record::loan(P::loans(loans))
    }
}

pub trait TrackedColumn: ColumnName {}

impl<P, const KEY: u64, K: Kind> TrackedColumn for FieldOf<P, KEY, K> where
    P: Place<Record: Field<KEY, Kind = K> + TrackedField<KEY>>
{
}

pub trait IndexedLink: ColumnName<Kind: LinkKind> {}

impl<P, const KEY: u64, K: LinkKind> IndexedLink for FieldOf<P, KEY, K> where
    P: Place<Record: Field<KEY, Kind = K> + IndexedField<KEY>>
{
}

/// The archetype that the link `F` points at.
pub type Target<F> = <<F as ColumnName>::Kind as LinkKind>::Target;
