//! The first failure in slot order, among chunks that run on any threads.

use std::sync::Mutex;

use crate::world::{lock, unshared};

/// A value with its chunk. The tiles of a chunk come in order, so its first value stays.
pub(crate) struct Earliest<T>(Mutex<Option<(usize, T)>>);

impl<T> Earliest<T> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self(Mutex::new(None))
    }

    #[cold]
    pub(crate) fn note(&self, chunk: usize, value: T) {
        let mut first = lock(&self.0);
        if first.as_ref().is_none_or(|first| chunk < first.0) {
            *first = Some((chunk, value));
        }
    }

    #[inline]
    pub(crate) fn into_inner(mut self) -> Option<T> {
        unshared(&mut self.0).take().map(|(_, value)| value)
    }
}
