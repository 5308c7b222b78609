//! A record and its fields: the traits that `#[derive(Archetype)]` and `subscription!` implement.

use std::any::Any;
use std::vec::IntoIter;

use super::{Abilities, Column, ColumnLoan, FieldInfo, Kind, Table};
use crate::names::id::RawId;
use crate::names::label::{Keys, TypeLabel};
use crate::storage::{Dense, Storage};

/// A struct that is stored as a column per field.
#[doc(hidden)]
pub trait Record: Sized + 'static {
    type Storage: Storage;
    /// A struct of [`Column`]s.
    type Columns: Default + 'static;
    /// A struct of [`ColumnLoan`]s.
    type Loans<'w>;
    /// A tree of pairs with an [`At`](super::At) for each field. Each operation on all columns is
    /// written once, over this tree.
    type Fields: Fields<Self>;
    type Ref<'a>;
    type Mut<'a>;
    /// A struct with each field's key under its name and visibility, so that rustc resolves the
    /// names in a query.
    type Index;
    /// [`Replicated`](super::replication::Replicated), or `()` if the record is not replicated.
    type Wire;
    const INDEX: Self::Index;
    const LABEL: TypeLabel;
    /// The record's name in a file, if that differs from its identifier.
    const NAME: Option<&'static str>;
    const ALIASES: &'static [&'static str];

    fn lend(columns: &mut Self::Columns) -> Self::Loans<'_>;
    fn into_values(self) -> <Self::Fields as Fields<Self>>::Values;
    fn from_values(values: <Self::Fields as Fields<Self>>::Values) -> Self;
    fn from_refs(refs: <Self::Fields as Fields<Self>>::Refs<'_>) -> Self::Ref<'_>;
    fn from_muts(muts: <Self::Fields as Fields<Self>>::Muts<'_>) -> Self::Mut<'_>;
}

/// The fields of the record `R`, or a subtree of them. Rows are stored and read through this trait.
#[doc(hidden)]
pub trait Fields<R: Record>: 'static {
    type Values;
    type Refs<'a>;
    type Muts<'a>;
    const WATCHED: bool;
    /// Whether one of the fields is a link that cascades.
    const CASCADES: bool;
    const KEYS: &'static Keys;

    /// Whether a link that cascades has a dead target.
    fn has_dead_owner(values: &Self::Values, columns: &R::Columns, tables: &[Table]) -> bool;
    /// Visits each link that cascades. A link that is set gives its target's member and id.
    fn each_owner(values: &Self::Values, visit: &mut impl FnMut(Option<(usize, RawId)>));
    fn put<const GROWS: bool>(
        values: Self::Values,
        columns: &mut R::Columns,
        slot: usize,
        tables: &[Table],
    );
    /// How many rows can be `put` without `GROWS`.
    fn spare(columns: &R::Columns) -> usize;
    /// The least `reach` of the columns.
    fn shortest(columns: &R::Columns) -> usize;
    fn get<'a>(columns: &'a R::Columns, slot: usize, tables: &'a [Table]) -> Self::Refs<'a>;
    fn get_mut<'a>(loans: &mut R::Loans<'a>, slot: usize, tables: &'a [Table]) -> Self::Muts<'a>;
    /// Takes a value for each field, unless one is missing or of another type.
    fn unbox(values: &mut IntoIter<Box<dyn Any>>) -> Option<Self::Values>;
}

/// A type of entity, stored as a column per field. See [the derive](macro@crate::Archetype).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    label = "add `#[derive(Archetype)]` to this type; a subscription goes to `spawn_with` or `payload`"
)]
pub trait Archetype: Record<Storage = Dense> {}

/// A borrowed row of an archetype or a payload: the same fields, each a `&T`. A link is an
/// `Option<Id>`, and a stable field a [`&Stable<T>`](crate::Stable). It is `Copy`, and `Debug` if
/// all the fields are.
pub type Row<'a, R> = <R as Record>::Ref<'a>;

/// A mutably borrowed row: the same fields, each a `&mut T`. A link is a [`LinkMut`](crate::LinkMut),
/// a tracked field a [`Mut`](crate::Mut) and a stable one a [`StableMut`](crate::StableMut).
pub type RowMut<'a, R> = <R as Record>::Mut<'a>;

/// A record that has the field with this key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` lacks a column that is asked of it here",
    label = "a query over a family needs each of its columns in every member"
)]
#[doc(hidden)]
pub trait Field<const KEY: u64>: Record {
    type Kind: Kind;
    /// [`Persistent`](super::Persistent) or [`Transient`](super::Transient).
    type Persistence;
    const INFO: FieldInfo;
    const ABILITIES: Abilities;
    /// The field's `#[ecs(default)]`. Every transient field has a default.
    const DEFAULT: Option<fn() -> <Self::Kind as Kind>::Value> = None;

    fn column(columns: &Self::Columns) -> &Column<Self::Kind, Self::Storage>;
    fn column_mut(columns: &mut Self::Columns) -> &mut Column<Self::Kind, Self::Storage>;
    fn loan<'a, 'w>(
        loans: &'a mut Self::Loans<'w>,
    ) -> &'a mut ColumnLoan<'w, Self::Kind, Self::Storage>;
}

/// The derive implements this trait too. So a user's `Drop` impl causes a conflict, and rustc
/// prints the trait's name as the explanation.
#[doc(hidden)]
pub trait RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop {}

#[expect(drop_bounds, reason = "this is about the impl, not about drop glue")]
impl<T: Drop> RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop for T {}
