//! A `field!` of a family: that column in each of its members.

use super::{Across, Family};
use crate::names::access::Accesses;
use crate::names::label::TypeLabel;
use crate::query::Either;
use crate::sealed::Sealed;
use crate::table::{Binding, Kind};
use crate::world::{
    Columns, ColumnsIn, FieldOf, IndexedLink, Layout, Lender, ListedIn, Own, PayloadOf,
};

/// What a `field!` has before its dot.
pub trait Owner: 'static {
    type Family: Family;
}

impl<F: Family> Owner for Own<F> {
    type Family = F;
}

impl<F: Family, S: 'static> Owner for PayloadOf<F, S> {
    type Family = F;
}

impl<O: Owner, const KEY: u64, K: 'static, T: Columns> Columns for FieldOf<O, KEY, K, Across<T>> {
    type Holder = O::Family;
    type Kind = T::Kind;

    const LEN: usize = T::LEN;
    const SUBSCRIPTION: Option<TypeLabel> = T::SUBSCRIPTION;
    const NAME: &'static str = T::NAME;
    const WATCHES: &'static Accesses = T::WATCHES;
}

impl<W: Layout, O, const KEY: u64, K: 'static, T: ColumnsIn<W>> ColumnsIn<W>
    for FieldOf<O, KEY, K, Across<T>>
where
    O: Owner<Family: ListedIn<W>>,
{
    fn binding<'w>(lender: &mut Lender<'_, 'w, W>, member: usize) -> &'w Binding {
        T::binding(lender, member)
    }
}

impl<O: Owner, const KEY: u64, K: 'static, T: IndexedLink> IndexedLink
    for FieldOf<O, KEY, K, Across<T>>
{
}

impl<L, R> Sealed for Either<L, R> {}

/// Only the whole tree has a true holder, so a branch gives the holder of its first leaf.
impl<L: Columns, R: Columns<Kind: Kind<Value = <L::Kind as Kind>::Value>>> Columns
    for Either<L, R>
{
    type Holder = L::Holder;
    type Kind = L::Kind;

    const LEN: usize = L::LEN + R::LEN;
    const SUBSCRIPTION: Option<TypeLabel> = L::SUBSCRIPTION;
    const NAME: &'static str = L::NAME;
    const WATCHES: &'static Accesses = &Accesses::All(&[L::WATCHES, R::WATCHES]);
}

impl<W: Layout, L: ColumnsIn<W>, R: ColumnsIn<W>> ColumnsIn<W> for Either<L, R>
where
    R::Kind: Kind<Value = <L::Kind as Kind>::Value>,
{
    fn binding<'w>(lender: &mut Lender<'_, 'w, W>, member: usize) -> &'w Binding {
        match member.checked_sub(L::LEN) {
            None => L::binding(lender, member),
            Some(member) => R::binding(lender, member),
        }
    }
}

impl<L: IndexedLink, R: IndexedLink> IndexedLink for Either<L, R> where
    R::Kind: Kind<Value = <L::Kind as Kind>::Value>
{
}
