//! Copying a world's state into memory, and back.

mod parts;
mod structure;

use std::fmt;

pub(crate) use self::parts::Cloneable;
pub(crate) use self::parts::Copied;
use self::structure::Structure;
use crate::World;
use crate::runtime::unwind::HeldPanic;
use crate::world::Prune;
use crate::world::{ColumnsOf, Expand, Inventory};

/// A world's state at one moment. See [`Rollback`].
pub struct Snapshot<W: CanRestore> {
    structure: Structure,
    parts: <W::Parts as Copied<W>>::Copy,
    /// `false` if a `Clone` panicked while the snapshot was taken.
    is_whole: bool,
}

impl<W: CanRestore> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

/// Snapshots in memory. A world can take snapshots if its values are `Clone`: see [`CanRestore`].
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # world! { struct Game { archetypes: [Ship] } }
/// let mut game = Game::new();
/// let ship = game.spawn(Ship { fuel: 9 });
/// let before = game.snapshot();
///
/// game.despawn(ship);
/// game.restore(&before);
/// assert_eq!(*game.get(ship).unwrap().fuel, 9);
/// ```
pub trait Rollback: World {
    /// Copies the world's state.
    #[must_use]
    fn snapshot(&self) -> Snapshot<Self>
    where
        Self: CanRestore,
    {
        let (structure, parts) = Default::default();
        let mut snapshot = Snapshot { structure, parts, is_whole: false };
        self.snapshot_into(&mut snapshot);
        snapshot
    }

    /// Overwrites a snapshot. For plain data this allocates nothing, once the snapshot has had the
    /// world's size.
    fn snapshot_into(&self, snapshot: &mut Snapshot<Self>)
    where
        Self: CanRestore,
    {
        let state = Self::state(self);
        snapshot.is_whole = false;
        snapshot.structure.take_from(state);
        Self::Parts::take(&mut snapshot.parts, state);
        snapshot.is_whole = true;
    }

    /// Goes back to a snapshot of this or another world of the type. From there the run continues
    /// bit for bit: with the same ids, row order, events, change marks and `every` counts.
    ///
    /// - A workload that has kept state in a [`Local`](crate::Local) refuses to go on.
    /// - The values of stable fields are replaced, so their addresses end here.
    /// - Transient fields get their defaults, transient events are dropped, and transient
    ///   resources stay as they are.
    /// - Ids that were made after the snapshot will be made again.
    ///
    /// # Panics
    /// If a `Clone` panicked while the snapshot was taken; the world is then untouched. If a
    /// `Clone` or a destructor panics during the restore, the world is left without entities, ready
    /// for another try.
    fn restore(&mut self, snapshot: &Snapshot<Self>)
    where
        Self: CanRestore,
    {
        assert!(snapshot.is_whole, "this snapshot is incomplete: taking it panicked");
        let (state, mut panic) = (Self::state_mut(self), HeldPanic::default());
        snapshot.structure.put_into(state);
        let is_whole = panic.attempt(|| Self::Parts::put(&snapshot.parts, state));
        if !is_whole {
            structure::empty(state, &mut panic);
        }
        state.announce_replacement(&mut panic);
        state.rewind_observers();
        panic.merge(state.prune_rosters(if is_whole {
            Prune::AfterReplacement
        } else {
            Prune::All
        }));
        panic.resume();
    }
}

impl<W: World> Rollback for W {}

/// The bound for "each of this world's fields, relations, resources and events is `Clone`, or is marked
/// `#[ecs(transient)]`".
pub trait CanRestore: Inventory {
    #[doc(hidden)]
    type Parts: Copied<Self>;
}

impl<W: Inventory<Records: Expand>> CanRestore for W
where
    (ColumnsOf<W>, (W::Relations, W::Values)): Copied<W>,
{
    type Parts = (ColumnsOf<W>, (W::Relations, W::Values));
}
