//! The fields that have an index.

use std::hash::Hash;

use crate::family::{Across, Owner};
use crate::query::Either;
use crate::table::{KeyedField, Kind, Tracked, UniqueField};
use crate::world::{ColumnIn, ColumnName, Columns, ColumnsIn, FieldOf, Layout, ListedIn};

pub(super) type Value<F> = <<F as Columns>::Kind as Kind>::Value;

/// The type of an indexed field.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be the value of an index",
    label = "this needs `Clone`, `Eq`, `Hash`, `Send` and `Sync`"
)]
pub trait IndexValue: Clone + Eq + Hash + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Eq + Hash + Send + Sync + 'static> IndexValue for T {}

/// A [`field!`](crate::field) that is `#[ecs(index)]` or `#[ecs(index(unique))]`.
pub trait Indexed: Columns<Kind: Kind<Value: IndexValue>> {}

/// A [`field!`](crate::field) that is `#[ecs(index(unique))]`.
pub trait Unique: Indexed {}

/// An [`Indexed`] field whose tables the world `W` lists.
#[diagnostic::on_unimplemented(
    message = "this field has no index",
    label = "mark it `#[ecs(index)]`"
)]
pub trait IndexedIn<W: Layout>: Indexed + ColumnsIn<W> {
    #[doc(hidden)]
    fn value(store: &W::Store, member: usize, slot: usize) -> Option<&Value<Self>>;
}

impl<O: 'static, const KEY: u64, K: 'static> Indexed for FieldOf<O, KEY, K> where
    Self: ColumnName<Record: KeyedField<KEY>, Kind: Kind<Value: IndexValue>>
{
}

impl<O: 'static, const KEY: u64, K: 'static> Unique for FieldOf<O, KEY, K> where
    Self: Indexed + ColumnName<Record: UniqueField<KEY>>
{
}

impl<W: Layout, O: 'static, const KEY: u64, T: IndexValue> IndexedIn<W>
    for FieldOf<O, KEY, Tracked<T>>
where
    Self: ColumnIn<W, Kind = Tracked<T>, Table: ListedIn<W>, Record: KeyedField<KEY>>,
{
    #[inline]
    fn value(store: &W::Store, _: usize, slot: usize) -> Option<&T> {
        Self::column(store).get(slot)
    }
}

impl<L: Indexed, R: Indexed<Kind: Kind<Value = Value<L>>>> Indexed for Either<L, R> {}

impl<L: Unique, R: Unique<Kind: Kind<Value = Value<L>>>> Unique for Either<L, R> {}

impl<W: Layout, L: IndexedIn<W>, R: IndexedIn<W, Kind: Kind<Value = Value<L>>>> IndexedIn<W>
    for Either<L, R>
{
    #[inline]
    fn value(store: &W::Store, member: usize, slot: usize) -> Option<&Value<L>> {
        match member.checked_sub(L::LEN) {
            None => L::value(store, member, slot),
            Some(member) => R::value(store, member, slot),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<O: Owner, const KEY: u64, K: 'static, T: Indexed> Indexed for FieldOf<O, KEY, K, Across<T>> {}

impl<O: Owner, const KEY: u64, K: 'static, T: Unique> Unique for FieldOf<O, KEY, K, Across<T>> {}

impl<W: Layout, O, const KEY: u64, K: 'static, T: IndexedIn<W>> IndexedIn<W>
    for FieldOf<O, KEY, K, Across<T>>
where
    O: Owner<Family: ListedIn<W>>,
{
    #[inline]
    fn value(store: &W::Store, member: usize, slot: usize) -> Option<&Value<T>> {
        T::value(store, member, slot)
    }
}
