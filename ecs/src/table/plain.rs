//! Plain and tracked columns, which store the field's value itself.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::kind::{Cells, MovableKind, no_target};
use super::{Binding, CloneKind, Kind, ReadRun, Steps, Table, WriteRun};
use crate::sealed::Sealed;
use crate::storage::{Flag, Storage};

/// Declares a kind that lends its values out as they are stored. The block has the items for
/// writing.
macro_rules! value_kind {
    ($name:ident { $($writing:tt)* }) => {
        #[doc(hidden)]
        pub struct $name<T>(PhantomData<T>);

        impl<T> Sealed for $name<T> {}

        impl<T: 'static> Kind for $name<T> {
            type Value = T;
            type Stored = T;
            type Taken = T;
            type Home = ();
            type Ref<'q> = &'q T;
            type Item<'w, 'q> = &'q T;
            type Slice<'w, 'q> = &'q [T];
            no_target!();
            $($writing)*

            #[inline(always)]
            fn store(value: T, (): (), (): &()) -> T {
                value
            }

            #[inline(always)]
            fn assign(stored: &mut Self::Stored, value: T, (): ()) {
                *stored = value;
            }

            #[inline(always)]
            fn take(stored: Self::Stored, (): ()) -> Self::Stored {
                stored
            }

            #[inline(always)]
            fn show<'q>(stored: &'q Self::Stored, _: Self::Target<'_>) -> Self::Ref<'q> {
                stored
            }

            #[inline(always)]
            fn item<'w, 'q>(stored: &'q Self::Stored, _: Self::Target<'w>) -> Self::Item<'w, 'q> {
                stored
            }

            #[inline(always)]
            fn slice<'w, 'q>(run: ReadRun<'q, Self::Stored, Self::Target<'w>>) -> Self::Slice<'w, 'q> {
                run.stored
            }
        }

        impl<T: 'static> MovableKind for $name<T> {
            #[inline(always)]
            fn unpack(taken: Self::Taken) -> T {
                taken
            }
        }

        impl<T: Clone + 'static> CloneKind for $name<T> {
            fn cloned(stored: &Self::Stored, (): ()) -> T {
                stored.clone()
            }

            fn copy<S: Storage>(to: &mut Cells<Self, S>, (): &(), from: &Cells<Self, S>) {
                S::copy(to, from);
            }
        }
    };
}

value_kind!(Plain {
    type ItemMut<'w, 'q> = &'q mut T;
    type SliceMut<'w, 'q> = &'q mut [T];
    const WATCHED: bool = false;

    #[inline(always)]
    fn item_mut<'w, 'q>(stored: &'q mut Self::Stored, _: Self::Target<'w>, _: Flag<'q>) -> Self::ItemMut<'w, 'q> {
        stored
    }

    #[inline(always)]
    fn slice_mut<'w, 'q>(run: WriteRun<'q, Self::Stored, Self::Target<'w>>) -> Self::SliceMut<'w, 'q> {
        run.stored
    }
});

value_kind!(Tracked {
    type ItemMut<'w, 'q> = Mut<'q, T>;
    type SliceMut<'w, 'q> = Steps<WriteRun<'q, T, ()>, Mut<'q, T>>;
    const WATCHED: bool = true;

    #[inline(always)]
    fn item_mut<'w, 'q>(
        value: &'q mut Self::Stored,
        _: Self::Target<'w>,
        written: Flag<'q>,
    ) -> Self::ItemMut<'w, 'q> {
        Mut { value, written }
    }

    #[inline(always)]
    fn slice_mut<'w, 'q>(run: WriteRun<'q, Self::Stored, Self::Target<'w>>) -> Self::SliceMut<'w, 'q> {
        run.steps::<Self>()
    }
});

/// Write access to a value of an `#[ecs(tracked)]` or `#[ecs(index)]` column.
///
/// Reading through it changes nothing. Dereferencing it mutably marks the row as changed.
pub struct Mut<'q, T> {
    value: &'q mut T,
    written: Flag<'q>,
}

impl<T: PartialEq> Mut<'_, T> {
    /// Writes `value` and marks the row, unless the column already holds an equal value.
    #[inline(always)]
    pub fn set_if_different(&mut self, value: T) {
        if *self.value != value {
            **self = value;
        }
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.written.set(true);
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
