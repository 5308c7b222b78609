//! Spawning from a system.

use std::collections::VecDeque;
use std::fmt;

use super::{Param, ParamIn};
use crate::names::access::{Access, Accesses, Mode, Part, structural};
use crate::table::{Fields, Rows, Table};
use crate::world::{Bundle, Commit, Dying, Lender, Phase, State};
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
    /// For a system that can see its own despawns: its marks of the dead, all tables, and the
    /// position of `A`'s table.
    dying: Option<(&'w Dying, &'w [Table], usize)>,
}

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

    fn commit(newborn: &mut Newborn<A, B>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Spawn && !newborn.rows.is_empty() {
            let mut count = 0;
            state.fill_columns(newborn.rows.drain(..), &mut count);
            state.assign_ids::<A>(count);
        } else if commit.phase == Phase::Subscribe {
            while let Some((slot, bundle)) = newborn.bundles.pop_front() {
                bundle.attach(state, slot as usize);
            }
        }
    }
}
