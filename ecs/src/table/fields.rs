//! Operations on every column of a record, by recursion over its tree of fields.

use std::any::Any;
use std::slice::IterMut;
use std::vec::IntoIter;

use super::{Archetype, CloneKind, Field, Fields, Kind, Record, Table};
use crate::names::id::RawId;
use crate::names::label::Keys;

/// A leaf of the tree: the field with this key.
#[doc(hidden)]
pub struct At<const KEY: u64>;

impl<R: Record> Fields<R> for () {
    type Values = ();
    type Refs<'a> = ();
    type Muts<'a> = ();
    const WATCHED: bool = false;
    const CASCADES: bool = false;
    const KEYS: &'static Keys = &Keys::None;

    #[inline(always)]
    fn has_dead_owner((): &(), _: &R::Columns, _: &[Table]) -> bool {
        false
    }

    fn each_owner((): &(), _: &mut impl FnMut(Option<(usize, RawId)>)) {}

    #[inline(always)]
    fn put<const GROWS: bool>((): (), _: &mut R::Columns, _: usize, _: &[Table]) {}
    #[inline(always)]
    fn shortest(_: &R::Columns) -> usize {
        usize::MAX
    }
    fn spare(_: &R::Columns) -> usize {
        usize::MAX
    }
    fn get(_: &R::Columns, _: usize, _: &[Table]) {}
    fn get_mut<'a>(_: &mut R::Loans<'a>, _: usize, _: &'a [Table]) {}
    fn unbox(_: &mut IntoIter<Box<dyn Any>>) -> Option<()> {
        Some(())
    }
}

impl<R: Field<KEY>, const KEY: u64> Fields<R> for At<KEY> {
    type Values = <R::Kind as Kind>::Value;
    type Refs<'a> = <R::Kind as Kind>::Ref<'a>;
    type Muts<'a> = <R::Kind as Kind>::ItemMut<'a, 'a>;
    const WATCHED: bool = R::Kind::WATCHED;
    const CASCADES: bool = R::INFO.cascade;
    const KEYS: &'static Keys = &Keys::One(KEY);

    #[inline(always)]
    fn has_dead_owner(value: &Self::Values, columns: &R::Columns, tables: &[Table]) -> bool {
        R::INFO.cascade
            && R::Kind::linked(value).is_some_and(|(member, id)| {
                tables[R::column(columns).binding.targets[member]].rows.link_slot_of(id).is_none()
            })
    }

    #[inline(always)]
    fn each_owner(value: &Self::Values, visit: &mut impl FnMut(Option<(usize, RawId)>)) {
        if R::INFO.cascade {
            visit(R::Kind::linked(value));
        }
    }

    #[inline(always)]
    fn put<const GROWS: bool>(
        value: Self::Values,
        columns: &mut R::Columns,
        slot: usize,
        tables: &[Table],
    ) {
        R::column_mut(columns).put::<GROWS>(slot, value, tables);
    }

    #[inline(always)]
    fn shortest(columns: &R::Columns) -> usize {
        R::column(columns).reach()
    }

    #[inline(always)]
    fn spare(columns: &R::Columns) -> usize {
        R::column(columns).spare()
    }

    #[inline(always)]
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Table]) -> Self::Refs<'a> {
        R::column(columns).read(tables).show(slot)
    }

    #[inline(always)]
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Table]) -> Self::Muts<'a> {
        R::loan(loans).write_row(slot, tables)
    }

    fn unbox(values: &mut IntoIter<Box<dyn Any>>) -> Option<Self::Values> {
        Some(*values.next()?.downcast().ok()?)
    }
}

impl<R: Record, A: Fields<R>, B: Fields<R>> Fields<R> for (A, B) {
    type Values = (A::Values, B::Values);
    type Refs<'a> = (A::Refs<'a>, B::Refs<'a>);
    type Muts<'a> = (A::Muts<'a>, B::Muts<'a>);
    const WATCHED: bool = A::WATCHED || B::WATCHED;
    const CASCADES: bool = A::CASCADES || B::CASCADES;
    const KEYS: &'static Keys = &Keys::Both(A::KEYS, B::KEYS);

    #[inline(always)]
    fn has_dead_owner((a, b): &Self::Values, columns: &R::Columns, tables: &[Table]) -> bool {
        A::has_dead_owner(a, columns, tables) || B::has_dead_owner(b, columns, tables)
    }

    #[inline(always)]
    fn each_owner((a, b): &Self::Values, visit: &mut impl FnMut(Option<(usize, RawId)>)) {
        A::each_owner(a, visit);
        B::each_owner(b, visit);
    }

    #[inline(always)]
    fn put<const GROWS: bool>(
        (a, b): Self::Values,
        columns: &mut R::Columns,
        slot: usize,
        tables: &[Table],
    ) {
        A::put::<GROWS>(a, columns, slot, tables);
        B::put::<GROWS>(b, columns, slot, tables);
    }

    #[inline(always)]
    fn shortest(columns: &R::Columns) -> usize {
        A::shortest(columns).min(B::shortest(columns))
    }

    #[inline(always)]
    fn spare(columns: &R::Columns) -> usize {
        A::spare(columns).min(B::spare(columns))
    }

    #[inline(always)]
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Table]) -> Self::Refs<'a> {
        (A::get(columns, slot, tables), B::get(columns, slot, tables))
    }

    #[inline(always)]
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Table]) -> Self::Muts<'a> {
        (A::get_mut(loans, slot, tables), B::get_mut(loans, slot, tables))
    }

    fn unbox(values: &mut IntoIter<Box<dyn Any>>) -> Option<Self::Values> {
        Some((A::unbox(values)?, B::unbox(values)?))
    }
}

/// Implemented where every field is `Clone`, whether or not the struct is.
pub trait CloneFields<R: Record>: Fields<R> {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Table]) -> Self::Values;

    /// Takes the last value from each field's boxed `Vec`.
    fn pop(columns: &mut IterMut<Box<dyn Any>>) -> Option<Self::Values>;
}

impl<R: Record> CloneFields<R> for () {
    fn cloned(_: &R::Columns, _: usize, _: &[Table]) {}

    fn pop(_: &mut IterMut<Box<dyn Any>>) -> Option<()> {
        Some(())
    }
}

impl<R: Field<KEY, Kind: CloneKind>, const KEY: u64> CloneFields<R> for At<KEY> {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Table]) -> Self::Values {
        R::column(columns).read(tables).cloned(slot)
    }

    fn pop(columns: &mut IterMut<Box<dyn Any>>) -> Option<Self::Values> {
        columns.next()?.downcast_mut::<Vec<Self::Values>>()?.pop()
    }
}

impl<R: Record, A: CloneFields<R>, B: CloneFields<R>> CloneFields<R> for (A, B) {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Table]) -> Self::Values {
        (A::cloned(columns, slot, tables), B::cloned(columns, slot, tables))
    }

    fn pop(columns: &mut IterMut<Box<dyn Any>>) -> Option<Self::Values> {
        Some((A::pop(columns)?, B::pop(columns)?))
    }
}

/// An archetype whose fields are all `Clone`, whether or not the struct is.
#[diagnostic::on_unimplemented(
    message = "a row of `{Self}` cannot be copied",
    label = "this needs each of its fields to be `Clone`"
)]
pub trait CanCopy: Archetype<Fields: CloneFields<Self>> {}

#[diagnostic::do_not_recommend]
impl<A: Archetype<Fields: CloneFields<A>>> CanCopy for A {}
