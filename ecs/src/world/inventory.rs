//! All that a world holds, as a tree of types.
//!
//! Snapshots and files are traits over this tree. So they cannot miss a part, and only a program
//! that uses them needs their bounds.

use std::marker::PhantomData;

use super::{FieldOf, Layout, Own, PayloadOf};
use crate::table::{At, Field};
use crate::{Archetype, Subscription};

#[doc(hidden)]
pub trait Inventory: Layout {
    /// A tree of pairs with an [`Own`] or a [`PayloadOf`] for each table.
    type Places;
    /// A tree of pairs with each [`ResourceOf`] and [`QueueOf`].
    type Values;
    /// For each of those in order: its name as `world!` spells it, and then its aliases.
    const NAMES: &'static [&'static [&'static str]];
}

#[doc(hidden)]
pub struct ResourceOf<R, Keeping>(PhantomData<(R, Keeping)>);

#[doc(hidden)]
pub struct QueueOf<E, Keeping>(PhantomData<(E, Keeping)>);

pub struct ColumnOf<F, Keeping>(PhantomData<(F, Keeping)>);

/// Turns a tree of places into a tree of [`ColumnOf`].
pub trait Places {
    type Columns;
}

impl Places for () {
    type Columns = ();
}

impl<A: Places, B: Places> Places for (A, B) {
    type Columns = (A::Columns, B::Columns);
}

impl<A: Archetype<Fields: FieldsAt<Self, A>>> Places for Own<A> {
    type Columns = <A::Fields as FieldsAt<Self, A>>::Columns;
}

impl<A, S: Subscription<Fields: FieldsAt<Self, S>>> Places for PayloadOf<A, S> {
    type Columns = <S::Fields as FieldsAt<Self, S>>::Columns;
}

/// The same for the fields of the record `R` at the place `P`.
pub trait FieldsAt<P, R> {
    type Columns;
}

impl<P, R> FieldsAt<P, R> for () {
    type Columns = ();
}

impl<P, R, A: FieldsAt<P, R>, B: FieldsAt<P, R>> FieldsAt<P, R> for (A, B) {
    type Columns = (A::Columns, B::Columns);
}

impl<P, R: Field<KEY>, const KEY: u64> FieldsAt<P, R> for At<KEY> {
    type Columns = ColumnOf<FieldOf<P, KEY, R::Kind>, R::Keeping>;
}

pub type ColumnsOf<W> = <<W as Inventory>::Places as Places>::Columns;
