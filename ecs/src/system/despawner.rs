//! Despawning from a system.

use std::fmt;
use std::hint::black_box;
use std::marker::PhantomData;

use fixedbitset::FixedBitSet;

use super::spawner::structural_accesses;
use super::{Param, ParamIn};
use crate::access::{Access, Accesses, Mode, Part};
use crate::table::Rows;
use crate::world::{Commit, Lender, Phase, State};
use crate::{Archetype, HasArchetype, Key};

/// The ids that a commit looks up before it kills any of them.
const AHEAD: usize = 256;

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
    doomed: &'w mut Doomed,
    archetype: PhantomData<fn(A)>,
}

/// The slots that a system has despawned, as a list too, so that its commit need not scan the set.
#[derive(Default)]
pub struct Doomed {
    set: FixedBitSet,
    list: Vec<u32>,
}

impl Doomed {
    /// Most rows of a loop live on, and it is faster with this out of its way.
    #[cold]
    fn insert(&mut self, slot: usize) -> bool {
        let is_new = !self.set.put(slot);
        self.list.extend(is_new.then_some(slot as u32));
        is_new
    }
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
        entity.live_slot(self.rows).is_some_and(|slot| !self.doomed.set.contains(slot))
    }
}

impl<A> fmt::Debug for Despawner<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Despawner").field("despawned", &self.doomed.list.len()).finish()
    }
}

impl<A: Archetype> Param for Despawner<'_, A> {
    type Item<'w> = Despawner<'w, A>;
    type Kept = Doomed;
    const ACCESSES: &'static Accesses = structural_accesses!(Part::Deaths);
}

impl<W: HasArchetype<A>, C, A: Archetype> ParamIn<W, C> for Despawner<'_, A> {
    #[inline]
    fn lend<'w>(
        doomed: &'w mut Doomed,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Despawner<'w, A> {
        let rows = &lender.table(W::TABLE).rows;
        doomed.set.grow(rows.len());
        Despawner { rows, doomed, archetype: PhantomData }
    }

    fn commit(doomed: &mut Doomed, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Despawn {
            doomed.list.sort_unstable();
            for slots in doomed.list.chunks(AHEAD) {
                // A pass of its own, so that the cache misses of finding the ids overlap.
                let rows = state.rows::<A>();
                slots.iter().for_each(|&slot| _ = black_box(rows.id_at(slot as usize)));
                for &slot in slots {
                    doomed.set.remove(slot as usize);
                    state.doom_slot(W::TABLE, slot as usize);
                }
            }
            doomed.list.clear();
        }
    }
}
