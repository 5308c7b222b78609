//! Despawning from a system.

use std::fmt;
use std::marker::PhantomData;

use super::spawner::structural_accesses;
use super::{Param, ParamIn};
use crate::access::{Access, Accesses, Mode, Part};
use crate::bits::SlotSet;
use crate::query::{Commit, Lending, Phase};
use crate::table::Rows;
use crate::world::State;
use crate::{Archetype, HasArchetype, Key};

/// Despawns entities of archetype `A`, which go when the system returns.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// #[system]
/// fn sink(ships: query!(Ship { @slot, fuel }), mut sunk: Despawner<Ship>) {
///     for (slot, _) in ships.iter().filter(|(_, fuel)| **fuel == 0) {
///         sunk.despawn(slot);
///     }
/// }
/// ```
pub struct Despawner<'w, A> {
    rows: &'w Rows,
    doomed: &'w mut SlotSet,
    archetype: PhantomData<fn(A)>,
}

impl<A> Despawner<'_, A> {
    /// Despawns an entity, given its slot or id.
    ///
    /// Returns `true` for the first caller only, so of two hunters just one gets the prey. It
    /// returns `false` for an entity that is already dead, or that this same system spawned.
    #[inline]
    pub fn despawn(&mut self, entity: impl Key<A>) -> bool {
        entity.live_slot(self.rows).is_some_and(|slot| self.doomed.insert(slot))
    }

    /// Whether an entity is alive and this system has not despawned it. The system's queries go on
    /// showing those that it has.
    #[must_use]
    #[inline]
    pub fn is_alive(&self, entity: impl Key<A>) -> bool {
        entity.live_slot(self.rows).is_some_and(|slot| !self.doomed.contains(slot))
    }
}

impl<A> fmt::Debug for Despawner<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Despawner").field("despawned", &self.doomed.iter().count()).finish()
    }
}

impl<A: Archetype> Param for Despawner<'_, A> {
    type Item<'w> = Despawner<'w, A>;
    type Kept = SlotSet;
    const ACCESSES: &'static Accesses = structural_accesses!(Part::Deaths);
}

impl<W: HasArchetype<A>, C, A: Archetype> ParamIn<W, C> for Despawner<'_, A> {
    #[inline]
    fn lend<'w>(
        doomed: &'w mut SlotSet,
        _: &'w C,
        _: &mut W::Loans<'w>,
        lending: &mut Lending<'w>,
    ) -> Despawner<'w, A> {
        Despawner { rows: &lending.tables[W::TABLE], doomed, archetype: PhantomData }
    }

    fn commit(doomed: &mut SlotSet, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Despawn {
            doomed.iter().for_each(|slot| state.doom_slot(W::TABLE, slot));
            doomed.truncate(0);
        }
    }
}
