//! The traits that `#[derive(Archetype)]` and `subscription!` implement.

use super::{Abilities, Column, ColumnLoan, Fields, Kind, Payload, Plain, Tracked};
use crate::names::label::TypeLabel;
use crate::storage::{Dense, Paged, Storage};

/// A struct that is stored as a column per field.
#[doc(hidden)]
pub trait Record: Sized + 'static {
    type Storage: Storage;
    /// A struct of [`Column`]s.
    type Columns: Default + 'static;
    /// A struct of [`ColumnLoan`]s.
    type Loans<'w>;
    /// A tree of pairs with an [`At`](super::At) for each field. All that is done to every column
    /// is written once, over this tree.
    type Fields: Fields<Self>;
    type Ref<'a>;
    type Mut<'a>;
    /// A struct with each field's key under its name and visibility, so that rustc resolves the
    /// names in a query.
    type Index;
    /// [`Replicated`](super::replication::Replicated), or `()` if it is not.
    type Wire;
    const INDEX: Self::Index;
    const LABEL: TypeLabel;
    /// What a file calls it, if not its identifier.
    const NAME: Option<&'static str>;
    const ALIASES: &'static [&'static str];

    fn lend(columns: &mut Self::Columns) -> Self::Loans<'_>;
    fn into_values(self) -> <Self::Fields as Fields<Self>>::Values;
    fn from_values(values: <Self::Fields as Fields<Self>>::Values) -> Self;
    fn from_refs(refs: <Self::Fields as Fields<Self>>::Refs<'_>) -> Self::Ref<'_>;
    fn from_muts(muts: <Self::Fields as Fields<Self>>::Muts<'_>) -> Self::Mut<'_>;
}

/// A kind of entity, stored as a column per field. See [the derive](macro@crate::Archetype).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    label = "add `#[derive(Archetype)]` to this type; a subscription goes to `spawn_with` or `payload`"
)]
pub trait Archetype: Record<Storage = Dense> {}

/// A set of entities, with a value of this type for each. See [`subscription!`](crate::subscription).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subscription",
    label = "expected a struct in `subscription!`, or one state of an enum there",
    note = "a whole enum of states is listed as `enum {Self}`, and read by `entry {Self}` or `state_of`"
)]
pub trait Subscription: Record<Storage = Paged, Fields: Payload<Self>> {
    /// What `world!` lists for it: itself, or the enum that it is a state of.
    #[doc(hidden)]
    type Listed;
    /// Where it is among the sets of that.
    #[doc(hidden)]
    type Path;

    /// The key of that enum.
    #[doc(hidden)]
    const STATE_OF: Option<u64> = None;
}

/// A subscription without a payload.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subscription without a payload",
    note = "to change the membership of one with a payload, use `insert` and `remove`"
)]
pub trait Tag: Subscription<Fields = ()> {}

/// A borrowed row of an archetype or a payload: the same fields, each a `&T`. A link is an
/// `Option<Id>`, and a stable field a [`&Stable<T>`](crate::Stable). It is `Copy`, and `Debug` if
/// they all are.
pub type Row<'a, R> = <R as Record>::Ref<'a>;

/// A mutably borrowed row: the same fields, each a `&mut T`. A link is a [`LinkMut`](crate::LinkMut),
/// a tracked field a [`Mut`](crate::Mut) and a stable one a [`StableMut`](crate::StableMut).
pub type RowMut<'a, R> = <R as Record>::Mut<'a>;

#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct FieldInfo {
    pub name: &'static str,
    pub tracked: bool,
    pub indexed: bool,
    pub cascade: bool,
    pub cold: bool,
    /// Whether it has a value index.
    pub keyed: bool,
    /// Whether a parcel's ids in it become those of the world that adopts it.
    pub rewrites_ids: bool,

    pub aliases: &'static [&'static str],
}

/// Marks a field, resource or event that snapshots and files hold.
#[doc(hidden)]
pub struct Persistent;

/// Marks one that they leave out.
#[doc(hidden)]
pub struct Transient;

/// A record that has the field with this key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` lacks a column that is asked of it here",
    label = "a query over a family needs each of its columns in every member"
)]
#[doc(hidden)]
pub trait Field<const KEY: u64>: Record {
    type Kind: Kind;
    /// [`Persistent`] or [`Transient`].
    type Keeping;
    const INFO: FieldInfo;
    const ABILITIES: Abilities;
    /// Every transient field has one.
    const DEFAULT: Option<fn() -> <Self::Kind as Kind>::Value> = None;

    fn column(columns: &Self::Columns) -> &Column<Self::Kind, Self::Storage>;
    fn column_mut(columns: &mut Self::Columns) -> &mut Column<Self::Kind, Self::Storage>;
    fn loan<'a, 'w>(
        loans: &'a mut Self::Loans<'w>,
    ) -> &'a mut ColumnLoan<'w, Self::Kind, Self::Storage>;
}

/// What `#[system]` asks of a type parameter for a column. The derive's own impl stays out of the error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no column like the one that this system declares",
    label = "its field needs the same name, type and `#[ecs(..)]`",
    note = "a query repeats a field's attribute, as in `#[ecs(tracked)] mut hp: u32`"
)]
#[doc(hidden)]
pub trait HasColumn<const KEY: u64, K>: Field<KEY, Kind = K> {}

#[diagnostic::do_not_recommend]
impl<R: Field<KEY, Kind = K>, const KEY: u64, K> HasColumn<KEY, K> for R {}

/// The bound for "has a plain field of this name and type": `E: HasField<{ field_key("hp") }, f32>`.
///
/// `#[system]` adds such bounds by itself. Write one where a generic function lists a generic
/// system in a workload.
pub trait HasField<const KEY: u64, T>: Field<KEY, Kind = Plain<T>> {}

impl<R: Field<KEY, Kind = Plain<T>>, const KEY: u64, T> HasField<KEY, T> for R {}

/// Like [`HasField`], for one that is `#[ecs(tracked)]`.
pub trait HasTrackedField<const KEY: u64, T>:
    Field<KEY, Kind = Tracked<T>> + TrackedField<KEY>
{
}

impl<R: Field<KEY, Kind = Tracked<T>> + TrackedField<KEY>, const KEY: u64, T>
    HasTrackedField<KEY, T> for R
{
}

/// A record whose field with this key has a value index.
#[diagnostic::on_unimplemented(
    message = "this column of `{Self}` has no index",
    label = "mark its field `#[ecs(index)]`"
)]
#[doc(hidden)]
pub trait KeyedField<const KEY: u64>: Record {}

/// A record whose field with this key has a unique one.
#[diagnostic::on_unimplemented(
    message = "this column of `{Self}` has no unique index",
    label = "mark its field `#[ecs(index(unique))]`, or look it up with `of`"
)]
#[doc(hidden)]
pub trait UniqueField<const KEY: u64>: Record {}

/// A record whose field with this key is tracked.
#[diagnostic::on_unimplemented(
    message = "this column of `{Self}` is not tracked",
    label = "mark its field `#[ecs(tracked)]`"
)]
#[doc(hidden)]
pub trait TrackedField<const KEY: u64>: Record {}

/// A record whose field with this key is an indexed link.
#[diagnostic::on_unimplemented(
    message = "this column of `{Self}` is not an indexed link",
    label = "mark its field `#[ecs(link(index))]` or `#[ecs(link(cascade))]`"
)]
#[doc(hidden)]
pub trait IndexedField<const KEY: u64>: Record {}

/// The derive implements this too, so a `Drop` impl conflicts and rustc prints the name.
#[doc(hidden)]
pub trait RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop {}

#[expect(drop_bounds, reason = "this is about the impl, not about drop glue")]
impl<T: Drop> RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop for T {}
