//! The copies that are made only to check a value, and that a program should hardly notice.

use std::ops::Deref;

use crate::runtime::unwind::catch;

/// Drops a copy. A type may panic when it is dropped unused, which must not cost a save or a packet.
#[inline(always)]
pub(crate) fn discard<T>(copy: T) {
    if std::mem::needs_drop::<T>() {
        _ = catch(|| drop(copy));
    }
}

/// A copy that is [discarded](discard) at the end of its scope.
pub(super) struct Scratch<T>(Option<T>);

impl<T> Scratch<T> {
    #[inline(always)]
    pub(super) fn new(copy: T) -> Self {
        Self(Some(copy))
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until the drop")
    }
}

impl<T> Drop for Scratch<T> {
    #[inline(always)]
    fn drop(&mut self) {
        discard(self.0.take());
    }
}
