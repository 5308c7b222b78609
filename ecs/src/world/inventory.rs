//! A world's parts as a tree of types.
//!
//! The registry lists the parts once, with their types erased. Snapshots and files need bounds on
//! the values, so each is a trait over this tree. Such a trait cannot miss a part, and only a
//! program that uses the trait needs its bounds.

use std::marker::PhantomData;

use super::{FieldOf, Layout, Own, PayloadOf};
use crate::table::{At, Field};
use crate::{Archetype, Subscription};

/// The parts of a world, each in the order of `world!`.
#[doc(hidden)]
pub trait Inventory: Layout {
    /// A tree of pairs with an [`Own`] or a [`PayloadOf`] for each record.
    type Records;
    /// A tree of pairs with each [`ResourceOf`], and then each [`QueueOf`].
    type Values;
    /// A tree of pairs with a `RelationOf` for each relation.
    type Relations;
    /// A tree of pairs with a [`ResourceOf`] for each resource that is replicated.
    type Replicated;
}

#[doc(hidden)]
pub struct ResourceOf<R, Persistence>(PhantomData<(R, Persistence)>);

#[doc(hidden)]
pub struct QueueOf<E, Persistence>(PhantomData<(E, Persistence)>);

pub struct ColumnOf<F, Persistence>(PhantomData<(F, Persistence)>);

/// Turns a tree of records into a tree of [`ColumnOf`]. Within a record, `In` is its owner and type.
pub trait Expand<In = ()> {
    type Columns;
}

impl<In> Expand<In> for () {
    type Columns = ();
}

impl<In, A: Expand<In>, B: Expand<In>> Expand<In> for (A, B) {
    type Columns = (A::Columns, B::Columns);
}

impl<A: Archetype<Fields: Expand<(Self, A)>>> Expand for Own<A> {
    type Columns = <A::Fields as Expand<(Self, A)>>::Columns;
}

impl<A, S: Subscription<Fields: Expand<(Self, S)>>> Expand for PayloadOf<A, S> {
    type Columns = <S::Fields as Expand<(Self, S)>>::Columns;
}

impl<O, R: Field<KEY>, const KEY: u64> Expand<(O, R)> for At<KEY> {
    type Columns = ColumnOf<FieldOf<O, KEY, R::Kind>, R::Persistence>;
}

pub type ColumnsOf<W> = <<W as Inventory>::Records as Expand>::Columns;

/// A part that the visitor `V` can visit, or a tree of such parts.
pub trait Parts<V> {
    fn visit(visitor: &mut V);
}

impl<V> Parts<V> for () {
    fn visit(_: &mut V) {}
}

impl<V, A: Parts<V>, B: Parts<V>> Parts<V> for (A, B) {
    fn visit(visitor: &mut V) {
        A::visit(visitor);
        B::visit(visitor);
    }
}
