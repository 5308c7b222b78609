//! Finishing a change to the world although user code, such as a destructor, panics in it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub(crate) type Panic = Box<dyn Any + Send>;

/// Drops replaced values one by one, since a second panic within one drop would abort the process.
/// After a panic, another call carries on.
pub(crate) type Disposal = Box<dyn FnMut()>;

#[inline]
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(work))
}

/// Holds back the first panic until the world is consistent again.
#[derive(Default)]
#[must_use]
pub struct HeldPanic(Option<Panic>);

impl HeldPanic {
    /// Returns whether `work` ran to its end.
    #[inline]
    pub(crate) fn attempt(&mut self, work: impl FnOnce()) -> bool {
        catch(work).map_err(|panic| self.0.get_or_insert(panic)).is_ok()
    }

    /// `attempt`, for work that runs no user code but the destructor of a `T`. Without one, nothing
    /// need be kept in memory for the unwinding.
    #[inline(always)]
    pub(crate) fn attempt_if_dropping<T>(&mut self, work: impl FnOnce()) {
        if const { std::mem::needs_drop::<T>() } { _ = self.attempt(work) } else { work() }
    }

    /// Restarts `work` until it ends. Each attempt must make progress before it can panic.
    #[inline]
    pub(crate) fn insist(&mut self, mut work: impl FnMut()) {
        while !self.attempt(&mut work) {}
    }

    #[inline]
    pub(crate) fn merge(&mut self, later: Self) {
        if let Some(panic) = later.0 {
            self.0.get_or_insert(panic);
        }
    }

    #[inline]
    pub(crate) fn resume(self) {
        if let Some(panic) = self.0 {
            resume_unwind(panic);
        }
    }
}
