//! Spawning from a system.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::{fmt, mem};

use super::{EachParam, Param, ParamIn};
use crate::names::access::{Access, Accesses, Mode, Part, structural};
use crate::query::EntityKey;
use crate::table::{Fields, Rows, Table};
use crate::world::{Bundle, Commit, Dying, Lender, Phase, State, unshared};
use crate::{Archetype, HasArchetype, Id};

/// Spawns entities of archetype `A`, which appear when the system returns.
///
/// `B` is the [`Bundle`] of subscriptions that [`spawn_with`](Self::spawn_with) takes. Naming it
/// here lets the compiler check it against the world.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Cell { size: f32 }
/// #[system]
/// fn divide(mut cells: query!(Cell { @id, mut size }), mut born: Spawner<Cell, Inherit<Cell>>) {
///     cells.for_each(|(id, size)| {
///         *size /= 2.0;
///         born.spawn_with(Cell { size: *size }, Inherit(id));
///     });
/// }
/// ```
#[doc(alias("Commands", "CommandBuffer"))]
pub struct Spawner<'w, A, B = ()> {
    rows: &'w Rows,
    newborn: &'w mut Newborn<A, B>,
    dying: Mortality<'w>,
}

/// For a system that can see its own despawns: its marks of the dead, all tables, and the position of the
/// spawner's table.
type Mortality<'w> = Option<(&'w Dying, &'w [Table], usize)>;

pub struct Newborn<A, B> {
    rows: Vec<A>,
    /// Each bundle, with the slot that its row will have.
    bundles: VecDeque<(u32, B)>,
}

impl<A, B> Default for Newborn<A, B> {
    fn default() -> Self {
        Self { rows: Vec::new(), bundles: VecDeque::new() }
    }
}

impl<A: Archetype, B> Spawner<'_, A, B> {
    /// Spawns an entity without subscriptions.
    ///
    /// The id is final at once: links, pairs, lattices, timers and despawners take it. Queries find
    /// the entity once the system returns. An entity with a link that cascades lives only as long
    /// as the link's target.
    ///
    /// # Panics
    /// If the archetype already has 2³² − 1 rows.
    #[inline]
    pub fn spawn(&mut self, mut row: A) -> Id<A> {
        let id = self.rows.promise();
        if const { A::Fields::CASCADES }
            && let Some((dying, tables, table)) = self.dying
        {
            let (values, slot) = (row.into_values(), self.rows.len() + self.newborn.rows.len());
            let mut links = dying.owner_tables(table).iter();
            A::Fields::each_owner(&values, &mut |owner| {
                if let Some((targets, (member, id))) = links.next().zip(owner) {
                    dying.bind_newborn((table, slot), (targets[member], id), tables);
                }
            });
            row = A::from_values(values);
        }
        self.newborn.rows.push(row);
        Id::new(id)
    }

    /// Like [`spawn`](Self::spawn), with subscriptions.
    #[inline]
    pub fn spawn_with(&mut self, row: A, subscriptions: B) -> Id<A> {
        let slot = self.rows.len() + self.newborn.rows.len();
        let id = self.spawn(row);
        self.newborn.bundles.push_back((slot as u32, subscriptions));
        id
    }
}

impl<A, B> fmt::Debug for Spawner<'_, A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").field("spawned", &self.newborn.rows.len()).finish()
    }
}

impl<A: Archetype + Send, B: Send + 'static> Param for Spawner<'_, A, B> {
    type Item<'w> = Spawner<'w, A, B>;
    type Kept = Newborn<A, B>;
    const ACCESSES: &'static Accesses = structural!(Part::Births);
}

impl<W: HasArchetype<A>, C, A: Archetype + Send, B> ParamIn<W, C> for Spawner<'_, A, B>
where
    B: Bundle<W, A> + Send + 'static,
{
    #[inline]
    fn lend<'w>(
        newborn: &'w mut Newborn<A, B>,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Spawner<'w, A, B> {
        let dying = lender.shared.dying.map(|dying| (dying, lender.shared.tables, W::TABLE));
        Spawner { rows: &lender.table(W::TABLE).rows, newborn, dying }
    }

    #[inline(always)]
    fn commit(newborn: &mut Newborn<A, B>, state: &mut State<W>, commit: &mut Commit) {
        match commit.phase {
            Phase::Spawn if !newborn.rows.is_empty() => newborn.add_rows(state),
            Phase::Subscribe if !newborn.bundles.is_empty() => newborn.attach_bundles(state),
            _ => {}
        }
    }
}

impl<A: Archetype, B> Newborn<A, B> {
    fn add_rows<W: HasArchetype<A>>(&mut self, state: &mut State<W>) {
        let mut count = 0;
        state.fill_columns(self.rows.drain(..), &mut count);
        state.assign_ids::<A>(count);
    }

    fn attach_bundles<W: HasArchetype<A>>(&mut self, state: &mut State<W>)
    where
        B: Bundle<W, A>,
    {
        while let Some((slot, bundle)) = self.bundles.pop_front() {
            bundle.attach(state, slot as usize);
        }
    }
}

pub struct SpawnerLoan<'w, A, B> {
    whole: Mutex<Spawner<'w, A, B>>,
    /// What the spawner has, if the entities run in order.
    in_order: Option<(&'w Rows, Mortality<'w>)>,
}

pub struct SpawnerLane<A, B> {
    newborn: Newborn<A, B>,
    /// Lanes that run side by side cannot know their ids. They take them from here, and nobody looks at them.
    stand_in: Rows,
}

impl<A, B> Default for SpawnerLane<A, B> {
    fn default() -> Self {
        Self { newborn: Newborn::default(), stand_in: Rows::default() }
    }
}

impl<W: HasArchetype<A>, C, A: Archetype + Send, B> EachParam<W, C> for Spawner<'_, A, B>
where
    B: Bundle<W, A> + Send + 'static,
{
    type Lent<'w> = SpawnerLoan<'w, A, B>;
    type Lane = SpawnerLane<A, B>;
    const ANSWERS: bool = true;

    fn lend_to_all<'w>(
        newborn: &'w mut Newborn<A, B>,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        in_order: bool,
    ) -> Self::Lent<'w> {
        let whole = Self::lend(newborn, config, lender);
        SpawnerLoan {
            in_order: in_order.then_some((whole.rows, whole.dying)),
            whole: Mutex::new(whole),
        }
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        lent: &'r Self::Lent<'w>,
        lane: &'r mut Self::Lane,
        _: EntityKey,
    ) -> Spawner<'r, A, B> {
        let (rows, dying) = lent.in_order.unwrap_or((&lane.stand_in, None));
        Spawner { rows, newborn: &mut lane.newborn, dying }
    }

    fn gather(lent: &mut Self::Lent<'_>, SpawnerLane { newborn, stand_in }: &mut Self::Lane) {
        let whole = unshared(&mut lent.whole);
        if newborn.rows.is_empty() {
            return newborn.bundles.clear();
        }
        if lent.in_order.is_some() {
            return mem::swap(whole.newborn, newborn);
        }
        *stand_in = Rows::default();
        for (nth, row) in (0..).zip(newborn.rows.drain(..)) {
            match newborn.bundles.pop_front_if(|(slot, _)| *slot == nth) {
                Some((_, bundle)) => whole.spawn_with(row, bundle),
                None => whole.spawn(row),
            };
        }
    }
}
