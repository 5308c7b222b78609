//! What the file that is being read accounts for. serde cannot pass that to the library's own types,
//! wherever they are in a value, so it waits for them on the thread.

use std::cell::RefCell;

use crate::AnyId;
use crate::names::id::RawId;
use crate::table::ArchetypeOrFamily;

/// The cells that lattices of format version 1 may have beyond what their occupants, or the lattices of the
/// world that loads them, account for.
pub(super) const SPARE_CELLS: usize = 1 << 24;

#[derive(Default)]
pub(super) struct Allowance {
    /// The tag of each archetype, and how many id indices it has.
    pub(super) indices: Vec<(u64, usize)>,

    pub(super) cells: usize,
    /// Whether the id of an archetype that the world lacks can stand for a dead member of a family.
    pub(super) buries_strangers: bool,
}

thread_local!(static ALLOWANCE: RefCell<Option<Allowance>> = const { RefCell::new(None) });

/// Ends when it is dropped. A user's `Deserialize` may begin another load within it.
pub(super) struct Loading(Option<Allowance>);

impl Loading {
    pub(super) fn begin(allowance: Allowance) -> Self {
        Self(ALLOWANCE.replace(Some(allowance)))
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        ALLOWANCE.set(self.0.take());
    }
}

/// Nothing outside a load.
pub(super) fn with<T>(work: impl FnOnce(&mut Allowance) -> T) -> Option<T> {
    ALLOWANCE.with_borrow_mut(|allowance| allowance.as_mut().map(work))
}

/// For the `Deserialize` of a list by [index](crate::bounds::Identifier::to_index): whether the world that is being loaded
/// has ever had an id with this index. A file can name any id, so make no room for one that fails this.
///
/// Outside a load it is `true`.
#[must_use]
pub fn can_exist<A: ArchetypeOrFamily>(id: A::Id) -> bool {
    let AnyId { archetype: tag, raw: id } = A::to_any(id);
    let is_past = |&(known, count): &(u64, usize)| known == tag && id.index as usize >= count;
    with(|allowance| !allowance.indices.iter().any(is_past)).unwrap_or(true)
}

/// For a `Deserialize` that must make room for `cells` items that the file does not hold: whether the load can
/// spare them. It has 2²⁴ in all, plus the [`capacity`](super::ParcelRoster::capacity) of the world's rosters.
///
/// Outside a load it is `true`.
#[must_use]
pub fn claim_capacity(cells: usize) -> bool {
    with(|allowance| {
        allowance.cells.checked_sub(cells).map(|left| allowance.cells = left).is_some()
    })
    .unwrap_or(true)
}

/// A dead id to stand for one whose archetype is gone. Two seldom get the same, as the keys of a map must not.
pub(super) fn dead_id(tag: u64, id: RawId) -> Option<RawId> {
    let is_gone = with(|it| it.buries_strangers && it.indices.iter().all(|known| known.0 != tag))?;
    let generation =
        xxhash_rust::xxh3::xxh3_64([tag, id.to_bits()].map(u64::to_le_bytes).as_flattened());
    RawId::from_bits((generation | 1 << 32) | u64::from(crate::table::NONE)).filter(|_| is_gone)
}
