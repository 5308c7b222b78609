//! What a column stores for a field, and what it hands out.

use super::{Binding, ReadRun, Table, WriteRun};
use crate::names::id::RawId;
use crate::sealed::Sealed;
use crate::storage::{Flag, Storage};

/// A kind of column.
///
/// `'q` is the borrow of the column and `'w` is the borrow of the world, during which slots stay
/// valid.
#[doc(hidden)]
pub trait Kind: Sealed + Sized + 'static {
    /// The field's type in the row struct.
    type Value: 'static;
    type Stored: 'static;
    /// A value that has been taken out of its slot. A stable value is still at its address.
    type Taken;
    /// Storage outside the column, such as the book of a stable column.
    type Home: Default + 'static;
    /// The tables that a link points into.
    type Target<'w>: Copy;
    /// The field as `World::get` shows it.
    type Ref<'q>: Copy;
    type Item<'w, 'q>;
    type ItemMut<'w, 'q>;
    /// Consecutive rows, as `runs()` shows them.
    type Slice<'w, 'q>;
    type SliceMut<'w, 'q>;
    /// Whether a write raises the row's flag.
    const WATCHED: bool;

    fn target<'w>(binding: &Binding, tables: &'w [Table]) -> Self::Target<'w>;
    fn shorten<'s, 'w: 's>(target: Self::Target<'w>) -> Self::Target<'s>;

    fn store(value: Self::Value, target: Self::Target<'_>, home: &Self::Home) -> Self::Stored;
    /// Replaces a value without moving it.
    fn assign(stored: &mut Self::Stored, value: Self::Value, target: Self::Target<'_>);
    fn take(stored: Self::Stored, target: Self::Target<'_>) -> Self::Taken;
    fn show<'q>(stored: &'q Self::Stored, target: Self::Target<'_>) -> Self::Ref<'q>;
    fn item<'w, 'q>(stored: &'q Self::Stored, target: Self::Target<'w>) -> Self::Item<'w, 'q>;
    fn item_mut<'w, 'q>(
        stored: &'q mut Self::Stored,
        target: Self::Target<'w>,
        written: Flag<'q>,
    ) -> Self::ItemMut<'w, 'q>;
    fn slice<'w, 'q>(run: ReadRun<'q, Self::Stored, Self::Target<'w>>) -> Self::Slice<'w, 'q>;
    fn slice_mut<'w, 'q>(
        run: WriteRun<'q, Self::Stored, Self::Target<'w>>,
    ) -> Self::SliceMut<'w, 'q>;

    /// For a link that is set: its target's member and id.
    #[inline(always)]
    fn linked(_value: &Self::Value) -> Option<(usize, RawId)> {
        None
    }

    /// For a link: the inverse of `linked`.
    fn from_link(_target: Option<(usize, RawId)>) -> Option<Self::Value> {
        None
    }

    /// The field's value, unless it is a link.
    fn value(stored: &Self::Stored) -> &dyn std::any::Any {
        stored
    }

    fn shrink_home(_home: &Self::Home) {}

    fn home_bytes(_home: &Self::Home) -> usize {
        0
    }
}

pub type Cells<K, S> = <S as Storage>::Cells<<K as Kind>::Stored>;

/// A kind whose values can leave the world.
pub trait MovableKind: Kind {
    fn unpack(taken: Self::Taken) -> Self::Value;
}

/// A kind whose values can be cloned.
pub trait CloneKind: Kind {
    fn cloned(stored: &Self::Stored, target: Self::Target<'_>) -> Self::Value;
    /// Copies all values. `home` belongs to the column `to`.
    fn copy<S: Storage>(to: &mut Cells<Self, S>, home: &Self::Home, from: &Cells<Self, S>);
}

/// Inside `impl Kind`, for a kind that is not a link.
macro_rules! no_target {
    () => {
        type Target<'w> = ();

        #[inline(always)]
        fn target<'w>(_: &Binding, _: &'w [Table]) -> Self::Target<'w> {}

        #[inline(always)]
        fn shorten<'s, 'w: 's>((): Self::Target<'w>) -> Self::Target<'s> {}
    };
}

pub(super) use no_target;
