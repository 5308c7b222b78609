//! What is done to every column of a record, by recursion over its tree of fields.

use super::kind::CloneKind;
use super::{
    AnyColumn, Field, FieldInfo, Kind, Link, LinkKind, Pinned, Plain, Record, Rows, Tracked,
};
use crate::label::TypeLabel;

#[derive(Clone, Copy)]
pub struct FieldEntry {
    pub(crate) info: FieldInfo,
    /// For a link: what it points at.
    pub(crate) target: Option<TypeLabel>,
    pub(crate) bytes: usize,
}

/// A leaf of the tree: the field with this key.
#[doc(hidden)]
pub struct At<const KEY: u64>;

#[doc(hidden)]
pub trait Fields<R: Record>: 'static {
    type Values;
    type Refs<'a>;
    type Muts<'a>;
    const WATCHED: bool;

    fn put(values: Self::Values, columns: &mut R::Columns, slot: usize, tables: &[Rows]);
    /// How many rows can be `put` without a `reserve`.
    fn spare(columns: &R::Columns) -> usize;
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Rows]) -> Self::Refs<'a>;
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Rows]) -> Self::Muts<'a>;
    fn visit(columns: &R::Columns, visit: &mut dyn FnMut(&dyn AnyColumn));
    fn visit_mut(columns: &mut R::Columns, visit: &mut dyn FnMut(&mut dyn AnyColumn));
    /// Each field in visiting order.
    fn describe(fields: &mut Vec<FieldEntry>);
}

impl<R: Record> Fields<R> for () {
    type Values = ();
    type Refs<'a> = ();
    type Muts<'a> = ();
    const WATCHED: bool = false;

    #[inline(always)]
    fn put((): (), _: &mut R::Columns, _: usize, _: &[Rows]) {}
    fn spare(_: &R::Columns) -> usize {
        usize::MAX
    }
    fn get(_: &R::Columns, _: usize, _: &[Rows]) {}
    fn get_mut<'a>(_: &mut R::Loans<'a>, _: usize, _: &'a [Rows]) {}
    fn visit(_: &R::Columns, _: &mut dyn FnMut(&dyn AnyColumn)) {}
    fn visit_mut(_: &mut R::Columns, _: &mut dyn FnMut(&mut dyn AnyColumn)) {}
    fn describe(_: &mut Vec<FieldEntry>) {}
}

impl<R: Field<KEY>, const KEY: u64> Fields<R> for At<KEY> {
    type Values = <R::Kind as Kind>::Value;
    type Refs<'a> = <R::Kind as Kind>::Ref<'a>;
    type Muts<'a> = <R::Kind as Kind>::ItemMut<'a, 'a>;
    const WATCHED: bool = R::Kind::WATCHED;

    #[inline(always)]
    fn put(value: Self::Values, columns: &mut R::Columns, slot: usize, tables: &[Rows]) {
        R::column_mut(columns).put(slot, value, tables);
    }

    #[inline(always)]
    fn spare(columns: &R::Columns) -> usize {
        R::column(columns).spare()
    }

    #[inline(always)]
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Rows]) -> Self::Refs<'a> {
        R::column(columns).read(tables).show(slot)
    }

    #[inline(always)]
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Rows]) -> Self::Muts<'a> {
        R::loan(loans).write_row(slot, tables)
    }

    fn visit(columns: &R::Columns, visit: &mut dyn FnMut(&dyn AnyColumn)) {
        visit(R::column(columns));
    }

    fn visit_mut(columns: &mut R::Columns, visit: &mut dyn FnMut(&mut dyn AnyColumn)) {
        visit(R::column_mut(columns));
    }

    fn describe(fields: &mut Vec<FieldEntry>) {
        fields.push(FieldEntry { info: R::INFO, target: R::Kind::TARGET, bytes: R::Kind::BYTES });
    }
}

impl<R: Record, A: Fields<R>, B: Fields<R>> Fields<R> for (A, B) {
    type Values = (A::Values, B::Values);
    type Refs<'a> = (A::Refs<'a>, B::Refs<'a>);
    type Muts<'a> = (A::Muts<'a>, B::Muts<'a>);
    const WATCHED: bool = A::WATCHED || B::WATCHED;

    #[inline(always)]
    fn put((a, b): Self::Values, columns: &mut R::Columns, slot: usize, tables: &[Rows]) {
        A::put(a, columns, slot, tables);
        B::put(b, columns, slot, tables);
    }

    #[inline(always)]
    fn spare(columns: &R::Columns) -> usize {
        A::spare(columns).min(B::spare(columns))
    }

    #[inline(always)]
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Rows]) -> Self::Refs<'a> {
        (A::get(columns, slot, tables), B::get(columns, slot, tables))
    }

    #[inline(always)]
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Rows]) -> Self::Muts<'a> {
        (A::get_mut(loans, slot, tables), B::get_mut(loans, slot, tables))
    }

    fn visit(columns: &R::Columns, visit: &mut dyn FnMut(&dyn AnyColumn)) {
        A::visit(columns, visit);
        B::visit(columns, visit);
    }

    fn visit_mut(columns: &mut R::Columns, visit: &mut dyn FnMut(&mut dyn AnyColumn)) {
        A::visit_mut(columns, visit);
        B::visit_mut(columns, visit);
    }

    fn describe(fields: &mut Vec<FieldEntry>) {
        A::describe(fields);
        B::describe(fields);
    }
}

/// Holds where every field is `Clone`, whether or not the struct is.
pub trait CloneFields<R: Record>: Fields<R> {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Rows]) -> Self::Values;
}

impl<R: Record> CloneFields<R> for () {
    fn cloned(_: &R::Columns, _: usize, _: &[Rows]) {}
}

impl<R: Field<KEY, Kind: CloneKind>, const KEY: u64> CloneFields<R> for At<KEY> {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Rows]) -> Self::Values {
        R::column(columns).read(tables).cloned(slot)
    }
}

impl<R: Record, A: CloneFields<R>, B: CloneFields<R>> CloneFields<R> for (A, B) {
    fn cloned(columns: &R::Columns, slot: usize, tables: &[Rows]) -> Self::Values {
        (A::cloned(columns, slot, tables), B::cloned(columns, slot, tables))
    }
}

#[diagnostic::on_unimplemented(
    message = "a link here points at `{A}`, which `{Self}` does not list",
    label = "add `{A}` to `archetypes: [..]`"
)]
pub trait LinksInto<A> {}

/// Holds where the world `W` lists the target of every link among the fields of `R`.
pub trait LinksWithin<W, R> {}

impl<W, R> LinksWithin<W, R> for () {}
impl<W, R, A: LinksWithin<W, R>, B: LinksWithin<W, R>> LinksWithin<W, R> for (A, B) {}
impl<W, R: Field<KEY, Kind: LinksWithin<W, R>>, const KEY: u64> LinksWithin<W, R> for At<KEY> {}
impl<W, R, T> LinksWithin<W, R> for Plain<T> {}
impl<W, R, T> LinksWithin<W, R> for Tracked<T> {}
impl<W, R, T, const TRACKED: bool> LinksWithin<W, R> for Pinned<T, TRACKED> {}
impl<W, R, V, const WATCHED: bool> LinksWithin<W, R> for Link<V, WATCHED>
where
    Self: LinkKind,
    W: LinksInto<<Self as LinkKind>::Target>,
{
}
