//! What is worked out once from a registry, such as the names in a file.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;

type Entry = (Box<dyn Any + Send + Sync>, Memo);

/// At most one value of each type, in a list that only grows.
#[derive(Default)]
pub(crate) struct Memo(AssertUnwindSafe<OnceLock<Box<Entry>>>);

impl Memo {
    /// Threads that ask at once may each call `make`, and get the same value.
    #[inline]
    pub(crate) fn get<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        self.find().unwrap_or_else(|| {
            self.append(Box::new((Box::new(make()), Self::default())));
            self.find().expect("it was just added")
        })
    }

    #[inline]
    fn find<T: Any>(&self) -> Option<&T> {
        let mut entries = std::iter::successors(self.0.get(), |entry| entry.1.0.get());
        entries.find_map(|entry| entry.0.downcast_ref())
    }

    fn append(&self, entry: Box<Entry>) {
        if let Err(entry) = self.0.set(entry) {
            self.0.get().expect("it is taken").1.append(entry);
        }
    }
}
