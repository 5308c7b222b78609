//! Everything that a world value holds.

use std::error::Error;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Cursors, EntitySet, Followers, Layout, Registry, Unsettled};
use crate::table::{LinkMap, Remap, Table, Window};

/// The one field of a world struct.
#[doc(hidden)]
pub struct State<W: Layout> {
    /// The user's values: columns, resources and events.
    pub(crate) store: W::Store,
    /// Kept apart from the columns, since any query may read any table to follow a link.
    pub(crate) tables: Box<[Table]>,
    pub(crate) cursors: Cursors,
    /// The latest tick of any tracked column.
    pub(crate) clock: u64,
    pub(crate) unsettled: Unsettled,
    /// Whether a call on the world may have left a payload column in a slower layout than it needs.
    pub(crate) has_untidy_payloads: bool,
    /// By resource: how often it was written, if it is tracked. The counts are atomic so that a
    /// resource's one writer can count through a shared borrow.
    pub(crate) resource_writes: Box<[AtomicU64]>,
    pub(crate) followers: Followers,
    /// By roster: whether it was lent outside a system, and so may have been given dead ids.
    pub(crate) suspect_rosters: Box<[bool]>,
    pub(crate) registry: &'static Registry<W>,
    /// Different for every world value, since the edit counts of two worlds cannot be compared.
    pub(crate) serial: u64,
    pub(crate) lineage: Lineage,
    pub(crate) scratch: Scratch,
}

/// Where a world's contents came from, in serials. Within one serial no id is given out twice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lineage {
    /// The serial that the world was made with.
    pub(crate) first: u64,
    /// The serial before the latest restore or load.
    pub(crate) previous: u64,
    /// If the latest replacement restored a snapshot of this same world: a serial from when that
    /// snapshot was taken.
    pub(crate) restored: Option<u64>,
}

/// Kept so that a steady tick allocates nothing.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) remap: Remap,
    pub(super) link_map: LinkMap,
    pub(super) window: Window,
    /// The entities that the despawn under way has yet to kill.
    pub(super) doomed: EntitySet,
    /// Whether the `doomed` leave in a parcel.
    pub(super) are_departing: bool,
    /// Whether the system that is being committed has turns left to take.
    pub(crate) has_paused: bool,
    /// Why a parameter fails the system that is being prepared or committed.
    pub(crate) param_error: Option<AssertUnwindSafe<Box<dyn Error + Send + Sync>>>,
}

impl Scratch {
    pub(crate) fn fail_system(&mut self, error: Box<dyn Error + Send + Sync>) {
        self.param_error = Some(AssertUnwindSafe(error));
    }
}

/// A serial that is greater than any earlier one in this process.
pub(crate) fn new_serial() -> u64 {
    static MADE: AtomicU64 = AtomicU64::new(0);
    MADE.fetch_add(1, Ordering::Relaxed)
}

impl<W: Layout> State<W> {
    pub fn new(mut store: W::Store) -> Self {
        let (registry, serial) = (W::registry(), new_serial());
        registry.columns.iter().for_each(|entry| (entry.get_mut)(&mut store).bind(entry.at));
        Self {
            store,
            tables: (0..registry.tables.len()).map(|at| registry.empty_table(at)).collect(),
            cursors: Cursors::default(),
            clock: 0,
            unsettled: Unsettled::Nothing,
            has_untidy_payloads: false,
            // A new reader has seen none.
            resource_writes: registry.resources.iter().map(|_| AtomicU64::new(1)).collect(),
            followers: Default::default(),
            suspect_rosters: registry.rosters.iter().map(|it| it.takes_any_id).collect(),
            registry,
            serial,
            lineage: Lineage { first: serial, previous: serial, restored: None },
            scratch: Scratch::default(),
        }
    }

    /// Whether a restore or a load has ever replaced the contents.
    pub(crate) fn was_replaced(&self) -> bool {
        self.serial != self.lineage.first
    }

    /// Invalidates the data that was derived from the contents, which are about to be replaced.
    pub(crate) fn forget_derived(&mut self) {
        (self.lineage.previous, self.lineage.restored) = (self.serial, None);
        self.serial = new_serial();
        self.scratch.doomed.clear();
        self.has_untidy_payloads = true;
        self.followers.forget();
    }
}
