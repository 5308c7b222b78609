//! Despawning from a system.

use std::fmt;
use std::hint::black_box;
use std::marker::PhantomData;

use fixedbitset::FixedBitSet;

use super::{Param, ParamIn};
use crate::Key;
use crate::access::Accesses;
use crate::table::{ArchetypeOrFamily, Archetypes, Scope};
use crate::world::{Commit, Layout, Lender, ListedIn, Phase, State};

/// The ids that a commit looks up before it kills any of them.
const AHEAD: usize = 256;

/// Despawns entities of the archetype or family `A`, which go when the system returns.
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
    tables: Scope<'w>,
    /// By member.
    doomed: &'w mut [Doomed],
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

    fn commit<W: Layout>(&mut self, state: &mut State<W>, table: usize) {
        self.list.sort_unstable();
        for slots in self.list.chunks(AHEAD) {
            // A pass of its own, so that the cache misses of finding the ids overlap.
            let rows = &state.tables[table].rows;
            slots.iter().for_each(|&slot| _ = black_box(rows.id_at(slot as usize)));
            for &slot in slots {
                self.set.remove(slot as usize);
                state.doom_slot(table, slot as usize);
            }
        }
        self.list.clear();
    }
}

impl<A> Despawner<'_, A> {
    /// Despawns an entity, given its slot or id.
    ///
    /// Returns `true` for the first caller only, so of two hunters just one gets the prey. It
    /// returns `false` for an entity that is already dead, or that this same system spawned.
    #[inline]
    pub fn despawn(&mut self, entity: impl Key<A>) -> bool {
        self.find(entity).is_some_and(|(member, slot)| self.doomed[member].insert(slot))
    }

    /// Whether an entity is alive and this system has not despawned it. The system's queries go on
    /// showing those that it has.
    #[must_use]
    #[inline]
    pub fn is_alive(&self, entity: impl Key<A>) -> bool {
        self.find(entity).is_some_and(|(member, slot)| !self.doomed[member].set.contains(slot))
    }

    #[inline(always)]
    fn find(&self, entity: impl Key<A>) -> Option<(usize, usize)> {
        let entity = entity.handle()?;
        Some((
            entity.member,
            entity.live_slot(self.tables.rows(self.tables.packing(), entity.member)?)?,
        ))
    }
}

impl<A> fmt::Debug for Despawner<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let despawned: usize = self.doomed.iter().map(|doomed| doomed.list.len()).sum();
        f.debug_struct("Despawner").field("despawned", &despawned).finish()
    }
}

impl<A: ArchetypeOrFamily> Param for Despawner<'_, A> {
    type Item<'w> = Despawner<'w, A>;
    type Kept = Vec<Doomed>;

    const ACCESSES: &'static Accesses = A::Members::DEATHS;
}

impl<W: Layout, C, A: ListedIn<W>> ParamIn<W, C> for Despawner<'_, A> {
    #[inline]
    fn lend<'w>(
        doomed: &'w mut Vec<Doomed>,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Despawner<'w, A> {
        doomed.resize_with(A::TABLES.len(), Doomed::default);
        for (doomed, &table) in doomed.iter_mut().zip(A::TABLES) {
            doomed.set.grow(lender.table(table).rows.len());
        }
        Despawner {
            tables: Scope::new(lender.shared.tables, A::TABLES),
            doomed,
            archetype: PhantomData,
        }
    }

    fn commit(doomed: &mut Vec<Doomed>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Despawn {
            doomed
                .iter_mut()
                .zip(A::TABLES)
                .for_each(|(doomed, &table)| doomed.commit(state, table));
        }
    }
}
