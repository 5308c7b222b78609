//! A cache of the pending deaths that a lattice or timers must hide.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::bounds::Identifier;
use crate::extend::DeathWatch;

/// The entries that a roster still has, although the running system has despawned their entities.
#[derive(Default)]
pub(super) struct Hidden {
    /// How far the cache has read the pending deaths, and in which epoch.
    position: usize,
    epoch: u64,
    pub(super) len: usize,
    /// For a lattice: how many occupants are left in each cell in which one has died.
    pub(super) survivors: BTreeMap<u32, usize>,
    /// The cells in which no occupant is left.
    pub(super) emptied: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Deaths {
    pub(super) watch: DeathWatch,
    hidden: Mutex<Hidden>,
}

impl Deaths {
    /// Passes each new pending death to `note`, and returns the cache. Returns `None` while no
    /// death is pending.
    #[inline]
    pub(super) fn hidden<I: Identifier>(
        &self,
        mut note: impl FnMut(&mut Hidden, I),
    ) -> Option<MutexGuard<'_, Hidden>> {
        if !self.watch.is_pending() {
            return None;
        }
        let mut hidden = self.hidden.lock().unwrap_or_else(PoisonError::into_inner);
        if hidden.epoch != self.watch.epoch() {
            *hidden = Hidden { epoch: self.watch.epoch(), ..Hidden::default() };
        }
        while let Some(entity) = self.watch.next_pending(&mut hidden.position) {
            note(&mut hidden, entity);
        }
        Some(hidden)
    }
}

impl Clone for Deaths {
    fn clone(&self) -> Self {
        Self { watch: self.watch.clone(), hidden: Mutex::default() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.watch.clone_from(&source.watch);
        self.hidden = Mutex::default();
    }
}
