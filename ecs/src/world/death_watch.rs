//! What a roster knows of the deaths in its world.

use std::sync::Arc;

use super::Dying;
use crate::table::Identifier;

/// Lets a [`Roster`](crate::extend::Roster) hide the entities that the running system has
/// despawned. The roster itself is told of these deaths only when the system returns. Until then
/// they are *pending*.
///
/// The watch also counts the deaths that its roster is told of. If a roster has been outside the
/// world, or was cloned and put back, the count is wrong. The world then removes the dead from the
/// roster before a system next borrows it.
///
/// Keep a watch in a field of the roster, and name that field in
/// [`DEATH_WATCH`](crate::extend::Roster::DEATH_WATCH). In the methods, `I` is the roster's `Id`.
#[derive(Clone)]
pub struct DeathWatch {
    /// How many deaths the roster has been told of, or `None` if it must be checked against the
    /// world.
    count: Option<u64>,
    /// The deaths in the system that borrows the roster.
    dying: Option<Arc<Dying>>,
    /// The table of each member of the roster's family.
    tables: Vec<usize>,
    /// How many of the system's deaths are no longer pending.
    taken: usize,
    epoch: u64,
}

impl DeathWatch {
    /// Makes a watch whose roster is checked against the world before its first use.
    #[must_use]
    pub fn new() -> Self {
        Self { count: None, dying: None, tables: Vec::new(), taken: 0, epoch: 0 }
    }

    /// Whether any death may be pending. The test is quick, and usually gives `false`.
    #[must_use]
    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.dying.as_ref().is_some_and(|dying| dying.count() > self.taken)
    }

    /// Whether the running system has despawned the entity with this [index](Identifier::to_index).
    #[must_use]
    #[inline]
    pub fn hides<I: Identifier>(&self, index: usize) -> bool {
        self.dying.as_ref().is_some_and(|dying| {
            let (member, index) = I::PACKING.unpack(index as u32);
            self.tables.get(member).is_some_and(|&table| dying.has_index(table, index))
        })
    }

    /// The next pending death, for a reader that has come as far as `position`. A position starts
    /// at zero, and is valid for one [`epoch`](Self::epoch).
    #[inline(always)]
    pub fn next_pending<I: Identifier>(&self, position: &mut usize) -> Option<I> {
        let (dying, mut read) = (self.dying.as_ref()?, self.taken + *position);
        while let Some(death) = dying.next_death(&mut read) {
            *position += 1;
            if let Some(member) = self.tables.iter().position(|&it| it == death.table) {
                return Some(I::from_parts(member, death.id));
            }
        }
        None
    }

    /// Takes the oldest pending death. Before a roster changes, it should take and `forget` every
    /// pending death.
    #[inline(always)]
    pub fn take_pending<I: Identifier>(&mut self) -> Option<I> {
        let mut position = 0;
        let found = self.next_pending(&mut position);
        (self.taken, self.epoch) = (self.taken + position, self.epoch + position as u64);
        found
    }

    /// A number that changes whenever a death stops being pending.
    #[must_use]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(super) fn follow(&mut self, dying: Option<Arc<Dying>>, tables: &[usize]) {
        (self.dying, self.taken, self.epoch) = (dying, 0, self.epoch + 1);
        if !self.tables.iter().eq(tables) {
            self.tables = tables.into();
        }
    }

    #[inline]
    pub(super) fn count_deaths(&mut self, deaths: usize) {
        self.count = self.count.map(|count| count + deaths as u64);
    }

    #[inline]
    pub(super) fn has_counted(&self, deaths: u64) -> bool {
        self.count == Some(deaths)
    }

    pub(super) fn restart(&mut self, deaths: u64) {
        (self.count, self.dying, self.epoch) = (Some(deaths), None, self.epoch + 1);
    }
}

impl Default for DeathWatch {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for DeathWatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DeathWatch").finish_non_exhaustive()
    }
}
