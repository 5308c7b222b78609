//! Stable columns: a handle in the column, the value in a book.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::ptr::NonNull;

use super::kind::{Cells, CloneKind, MovableKind, no_target};
use super::{Binding, Kind, ReadRun, Steps, Table, WriteRun};
use crate::sealed::Sealed;
use crate::storage::{Flag, Home, Stable, Storage};

#[doc(hidden)]
pub struct Pinned<T, const TRACKED: bool>(PhantomData<T>);

impl<T, const TRACKED: bool> Sealed for Pinned<T, TRACKED> {}

impl<T: 'static, const TRACKED: bool> Kind for Pinned<T, TRACKED> {
    type Value = T;
    type Stored = Stable<T>;
    type Taken = Stable<T>;
    type Home = Home<T>;
    type Ref<'q> = &'q Stable<T>;
    type Item<'w, 'q> = &'q Stable<T>;
    // Not `&mut Stable<T>`: swapping two of those would give each entity the other's address.
    type ItemMut<'w, 'q> = StableMut<'q, T>;
    type Slice<'w, 'q> = &'q [Stable<T>];
    type SliceMut<'w, 'q> = Steps<WriteRun<'q, Stable<T>, ()>, StableMut<'q, T>>;
    const WATCHED: bool = TRACKED;

    no_target!();

    fn store(value: T, (): (), home: &Home<T>) -> Stable<T> {
        home.lodge(value)
    }

    fn assign(stored: &mut Stable<T>, value: T, (): ()) {
        stored.as_pin_mut().set(value);
    }

    fn take(stored: Stable<T>, (): ()) -> Stable<T> {
        stored
    }

    #[inline(always)]
    fn show<'q>(stored: &'q Stable<T>, _: Self::Target<'_>) -> Self::Ref<'q> {
        stored
    }

    #[inline(always)]
    fn item<'w, 'q>(stored: &'q Stable<T>, _: Self::Target<'w>) -> Self::Item<'w, 'q> {
        stored
    }

    #[inline(always)]
    fn item_mut<'w, 'q>(
        stable: &'q mut Stable<T>,
        _: Self::Target<'w>,
        written: Flag<'q>,
    ) -> Self::ItemMut<'w, 'q> {
        StableMut { stable, written: TRACKED.then_some(written) }
    }

    fn slice<'w, 'q>(run: ReadRun<'q, Self::Stored, Self::Target<'w>>) -> Self::Slice<'w, 'q> {
        run.stored
    }

    fn slice_mut<'w, 'q>(
        run: WriteRun<'q, Self::Stored, Self::Target<'w>>,
    ) -> Self::SliceMut<'w, 'q> {
        run.steps::<Self>()
    }

    fn value(stored: &Stable<T>) -> &dyn std::any::Any {
        &**stored
    }

    fn shrink_home(home: &Home<T>) {
        home.shrink_to_fit();
    }

    fn home_bytes(home: &Home<T>) -> usize {
        home.bytes()
    }
}

impl<T: Unpin + 'static, const TRACKED: bool> MovableKind for Pinned<T, TRACKED> {
    fn unpack(taken: Stable<T>) -> T {
        taken.into_inner()
    }
}

impl<T: Clone + 'static, const TRACKED: bool> CloneKind for Pinned<T, TRACKED> {
    fn cloned(stored: &Stable<T>, (): ()) -> T {
        T::clone(stored)
    }

    fn copy<S: Storage>(to: &mut Cells<Self, S>, home: &Home<T>, from: &Cells<Self, S>) {
        S::copy_with(to, from, |stored| home.lodge(T::clone(stored)));
    }
}

/// Write access to the value of an `#[ecs(stable)]` field. It dereferences to the `T`, and mutably
/// only if `T` is `Unpin`. If the column is tracked, any mutable access marks the row as changed.
pub struct StableMut<'q, T> {
    stable: &'q mut Stable<T>,
    written: Option<Flag<'q>>,
}

impl<T> StableMut<'_, T> {
    /// The value for writing, pinned.
    #[inline]
    pub fn as_pin_mut(&mut self) -> Pin<&mut T> {
        if let Some(written) = &mut self.written {
            written.set(true);
        }
        self.stable.as_pin_mut()
    }

    /// The value's address. [`Stable::as_ptr`] has the rules for using it.
    #[must_use]
    #[inline]
    pub fn as_ptr(&self) -> NonNull<T> {
        self.stable.as_ptr()
    }
}

impl<T> Deref for StableMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.stable
    }
}

impl<T: Unpin> DerefMut for StableMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.as_pin_mut().get_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for StableMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stable.fmt(f)
    }
}
