//! Bounds that ask a record for a field of some type or with some attribute.

use super::{Field, Plain, Record, Tracked};

/// The bound that `#[system]` puts on a type parameter for a column. Unlike `Field`, it keeps the
/// derive's own impl out of the error message.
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

/// Like [`HasField`], for a field that is `#[ecs(tracked)]`.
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

/// A record whose field with this key has a unique value index.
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
