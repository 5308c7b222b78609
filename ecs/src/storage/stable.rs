//! A value in a book that is owned from outside it, as a `Pin<Box<T>>` owns one on the heap.
//!
//! The book only reserves the place: it holds `MaybeUninit`s, is private to this file, and is never
//! asked for a reference. So the one `Stable` that has a place's handle is that value's only owner.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Book, BookHandle};

/// A stable column's book. It has a lock because parallel loops can add and remove values.
pub struct Home<T>(Arc<Mutex<Book<MaybeUninit<T>, 64>>>);

impl<T> Default for Home<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Home<T> {
    /// No user code runs under the lock.
    fn book(&self) -> MutexGuard<'_, Book<MaybeUninit<T>, 64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn lodge(&self, value: T) -> Stable<T> {
        let mut book = self.book();
        let handle = book.insert(MaybeUninit::new(value));
        let value = book.as_ptr(handle).expect("it was just inserted").cast();
        let lease = Lease { home: Self(Arc::clone(&self.0)), handle };
        Stable { value, lease, is_moved_out: false, owns: PhantomData }
    }

    pub(crate) fn shrink_to_fit(&self) {
        self.book().shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.book().bytes()
    }
}

/// Keeps a place reserved and its page alive.
struct Lease<T> {
    home: Home<T>,
    handle: BookHandle,
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        self.home.book().discard(self.handle);
    }
}

/// The value of an `#[ecs(stable)]` field, as queries and rows lend it for reading. It dereferences
/// to the `T`.
///
/// The `T` keeps its address through growth, cleanup, regroup, compaction, moving the world, and
/// replacing a payload, for as long as its entity lives or its membership lasts.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Crate { #[ecs(stable)] mass: f32 }
/// world! { struct Yard { archetypes: [Crate] } }
///
/// let mut yard = Yard::new();
/// let first = yard.spawn(Crate { mass: 1.0 });
/// let address = yard.get(first).unwrap().mass.as_ptr();
/// yard.spawn_batch((0..1000).map(|_| Crate { mass: 2.0 }));
/// assert_eq!(yard.get(first).unwrap().mass.as_ptr(), address);
/// ```
pub struct Stable<T> {
    /// Points at a pinned value that this `Stable` owns, unless `is_moved_out`.
    value: NonNull<T>,
    /// Dropped after the value, even if the value's destructor panics.
    #[expect(dead_code, reason = "it is held for its destructor")]
    lease: Lease<T>,
    is_moved_out: bool,
    owns: PhantomData<T>,
}

// SAFETY: it owns its `T` as a box would. The book is only reached under its lock, and never
// touches another owner's value.
unsafe impl<T: Send> Send for Stable<T> {}
// SAFETY: `&Stable` only gives out `&T` and a raw pointer.
unsafe impl<T: Sync> Sync for Stable<T> {}

impl<T> Stable<T> {
    /// The value, pinned.
    #[must_use]
    #[inline]
    pub fn as_pin(&self) -> Pin<&T> {
        // SAFETY: the value is pinned and alive, and `self` is borrowed.
        unsafe { Pin::new_unchecked(self.value.as_ref()) }
    }

    #[inline]
    pub(crate) fn as_pin_mut(&mut self) -> Pin<&mut T> {
        // SAFETY: the value is pinned and alive, and `self` is borrowed exclusively.
        unsafe { Pin::new_unchecked(self.value.as_mut()) }
    }

    /// The value's address, for foreign code to keep.
    ///
    /// Unlike a pointer cast from a reference, it stays valid when the value is borrowed again.
    /// Whoever uses it must:
    ///
    /// - stop when the entity is despawned, its membership ends, or the world is restored, loaded or
    ///   dropped;
    /// - not read while the value is borrowed mutably, nor write while it is borrowed at all, which
    ///   includes the whole call of any system that names the column;
    /// - always leave a valid `T` there, and unless that is `Unpin`, neither move it nor overwrite
    ///   it without dropping it in place.
    ///
    /// A write through it is not seen by change tracking.
    #[must_use]
    #[inline]
    pub fn as_ptr(&self) -> NonNull<T> {
        self.value
    }

    pub(crate) fn into_inner(mut self) -> T
    where
        T: Unpin,
    {
        self.is_moved_out = true;
        // SAFETY: the value is alive and may move, and the flag keeps `drop` away from it.
        unsafe { self.value.read() }
    }
}

impl<T> Drop for Stable<T> {
    fn drop(&mut self) {
        if !self.is_moved_out {
            // SAFETY: the value is alive, owned by this, and not used again.
            unsafe { self.value.drop_in_place() };
        }
    }
}

impl<T> Deref for Stable<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.as_pin().get_ref()
    }
}

impl<T: fmt::Debug> fmt::Debug for Stable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
