//! Despawning from a system.

use std::fmt;
use std::hint::black_box;
use std::marker::PhantomData;
use std::mem;
use std::sync::Mutex;

use super::{EachParam, Param, ParamIn};
use crate::Key;
use crate::names::access::Accesses;
use crate::query::EntityKey;
use crate::runtime::simd::WORTH_PREFETCHING;
use crate::storage::bits::{WORD, bit, ones};
use crate::table::{ArchetypeOrFamily, Archetypes, Handle, Rows, Table};
use crate::world::{Commit, Dying, Layout, Lender, ListedIn, Phase, State, unshared};

/// How many ids a commit looks up before it kills any of them.
const AHEAD: usize = 256;

/// Despawns entities of the archetype or family `A`.
///
/// The system's shuffled loops, lattices, timers and pairs lose the entity at once, with all that
/// cascades from it. The entity's row goes when the system returns, so a plain loop still yields
/// it, and `get` still reads its last values. If the system writes a link that cascades, the
/// holders of that link also live until the system returns, and can be handed to another owner.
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
    tables: &'w [Table],
    /// The table of each member.
    members: &'static [usize],
    dying: &'w Dying,
    doomed: &'w mut Doomed,
    /// Whether other threads despawn too. Nobody then looks at its answers.
    queues: bool,
    archetype: PhantomData<fn(A)>,
}

/// What a system has despawned, as lists, so that its commit need not scan the marks.
#[derive(Default)]
pub struct Doomed {
    /// By member.
    slots: Vec<Vec<u32>>,
    /// Scratch for following cascades.
    stack: Vec<(usize, usize)>,
    /// Scratch for sorting.
    bits: Vec<u64>,
    /// In a lane that runs beside others: the entities to despawn once all lanes have run.
    queued: Vec<Handle>,
}

/// Sorts different slots, and drops those that an earlier system of the stage has killed. If they are many,
/// setting and reading their bits is quicker.
fn sort_the_living(slots: &mut Vec<u32>, rows: &Rows, bits: &mut Vec<u64>) {
    if slots.len() * 8 * WORD < rows.len() {
        slots.retain(|&slot| rows.is_live(slot as usize));
        return slots.sort_unstable();
    }
    bits.resize(rows.len().div_ceil(WORD), 0);
    let (words, list, mut len) = (&mut bits[..], &mut slots[..], 0);
    list.iter().for_each(|&slot| words[slot as usize / WORD] |= bit(slot as usize));
    for (word, mask) in words.iter_mut().enumerate() {
        for slot in ones(word, mem::take(mask) & !rows.dead().word(word)) {
            (list[len], len) = (slot as u32, len + 1);
        }
    }
    slots.truncate(len);
}

fn commit_slots<W: Layout>(
    doomed: &mut Vec<u32>,
    state: &mut State<W>,
    table: usize,
    bits: &mut Vec<u64>,
) {
    sort_the_living(doomed, &state.tables[table].rows, bits);
    for slots in doomed.chunks(AHEAD) {
        let rows = &state.tables[table].rows;
        if rows.len() >= WORTH_PREFETCHING {
            // A pass of its own, so that the cache misses of finding the ids overlap.
            slots.iter().for_each(|&slot| _ = black_box(rows.id_at(slot as usize)));
        }
        state.doom_slots(table, slots.iter().map(|&slot| slot as usize));
    }
    doomed.clear();
}

impl<A> Despawner<'_, A> {
    /// Despawns an entity, given its slot or id. This system may have spawned the entity.
    ///
    /// Returns whether the entity was alive, so of two hunters just the first gets the prey.
    #[inline(always)]
    pub fn despawn(&mut self, entity: impl Key<A>) -> bool {
        let Some(handle) = entity.handle() else { return false };
        // If `self` were lent, one that is made for each entity would have to be stored for each.
        let Self { tables, members, dying, .. } = *self;
        if self.queues {
            self.doomed.queue(entity);
            return false;
        }
        self.doomed.doom(entity, members[handle.member], tables, dying)
    }

    /// Whether an entity is alive or newborn, and this system has not despawned it.
    #[must_use]
    #[inline]
    pub fn is_alive(&self, entity: impl Key<A>) -> bool {
        entity.handle().is_some_and(|entity| {
            let table = self.members[entity.member];
            find(entity, table, self.tables, self.dying)
                .is_some_and(|slot| !self.dying.slots(table).contains(slot))
        })
    }
}

/// The slot of an entity that is alive or newborn.
#[inline(always)]
fn find(entity: Handle, table: usize, tables: &[Table], dying: &Dying) -> Option<usize> {
    let rows = &tables[table].rows;
    // If this system has no spawner, the ids that are being handed out belong to another system.
    match entity.live_slot(rows) {
        None if dying.has_newborns(table) => entity.link_slot(rows),
        slot => slot,
    }
}

impl Doomed {
    /// Most rows of a loop are not despawned, and the loop is faster with this code out of line.
    #[cold]
    #[inline(never)]
    fn doom<A>(
        &mut self,
        entity: impl Key<A>,
        table: usize,
        tables: &[Table],
        dying: &Dying,
    ) -> bool {
        entity.handle().is_some_and(|entity| self.add(entity, table, tables, dying))
    }

    #[cold]
    #[inline(never)]
    fn queue<A>(&mut self, entity: impl Key<A>) {
        self.queued.extend(entity.handle());
    }

    #[inline(always)]
    fn add(&mut self, entity: Handle, table: usize, tables: &[Table], dying: &Dying) -> bool {
        let Some(slot) = find(entity, table, tables, dying) else { return false };
        if !dying.mark((table, slot), entity, tables, &mut self.stack) {
            return false;
        }
        match self.slots.get_mut(entity.member) {
            Some(slots) => slots.push(slot as u32),
            None => self.add_first(entity.member, slot),
        }
        true
    }

    #[cold]
    fn add_first(&mut self, member: usize, slot: usize) {
        self.slots.resize_with(member + 1, Vec::new);
        self.slots[member].push(slot as u32);
    }

    fn commit<W: Layout>(&mut self, state: &mut State<W>, members: &[usize]) {
        let members = self.slots.iter_mut().zip(members).filter(|it| !it.0.is_empty());
        members.for_each(|(slots, &table)| commit_slots(slots, state, table, &mut self.bits));
    }
}

impl<A> fmt::Debug for Despawner<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let despawned: usize = self.doomed.slots.iter().map(Vec::len).sum();
        f.debug_struct("Despawner").field("despawned", &despawned).finish()
    }
}

impl<A: ArchetypeOrFamily> Param for Despawner<'_, A> {
    type Item<'w> = Despawner<'w, A>;
    type Kept = Doomed;

    const ACCESSES: &'static Accesses = A::Members::DEATHS;
}

impl<W: Layout, C, A: ListedIn<W>> ParamIn<W, C> for Despawner<'_, A> {
    #[inline]
    fn lend<'w>(
        doomed: &'w mut Doomed,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Despawner<'w, A> {
        Despawner {
            tables: lender.shared.tables,
            members: A::TABLES,
            dying: lender.shared.dying.expect("the planner has seen the despawner"),
            doomed,
            queues: false,
            archetype: PhantomData,
        }
    }

    fn commit(doomed: &mut Doomed, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Despawn {
            doomed.commit(state, A::TABLES);
        }
    }
}

pub struct DespawnerLoan<'w> {
    tables: &'w [Table],
    dying: &'w Dying,
    whole: Mutex<&'w mut Doomed>,
    in_order: bool,
}

impl<W: Layout, C, A: ListedIn<W>> EachParam<W, C> for Despawner<'_, A> {
    type Lent<'w> = DespawnerLoan<'w>;
    type Lane = Doomed;
    const ANSWERS: bool = true;

    fn lend_to_all<'w>(
        doomed: &'w mut Doomed,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        in_order: bool,
    ) -> DespawnerLoan<'w> {
        let Despawner { tables, dying, doomed, .. } = Self::lend(doomed, config, lender);
        DespawnerLoan { tables, dying, whole: Mutex::new(doomed), in_order }
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        lent: &'r Self::Lent<'w>,
        doomed: &'r mut Doomed,
        _: EntityKey,
    ) -> Despawner<'r, A> {
        let DespawnerLoan { tables, dying, in_order, .. } = *lent;
        Despawner {
            tables,
            members: A::TABLES,
            dying,
            doomed,
            queues: !in_order,
            archetype: PhantomData,
        }
    }

    fn gather(lent: &mut DespawnerLoan<'_>, lane: &mut Doomed) {
        let whole = &mut **unshared(&mut lent.whole);
        if lane.slots.iter().any(|slots| !slots.is_empty()) {
            return mem::swap(whole, lane);
        }
        for entity in lane.queued.drain(..) {
            whole.add(entity, A::TABLES[entity.member], lent.tables, lent.dying);
        }
    }
}
