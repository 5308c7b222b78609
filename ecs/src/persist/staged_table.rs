//! One table of a file that is being loaded. Links and pairs are checked against its rows.

use crate::storage::bits::SlotSet;
use crate::table::Table;

pub(super) struct StagedTable {
    pub(super) ids: Vec<u64>,
    pub(super) vacant: Vec<u64>,
    /// By subscription: the rows whose joining or leaving is not yet an event.
    pub(super) unreported: Vec<SlotSet>,
    /// The watches are empty. For a parcel, only the members are filled in.
    pub(super) table: Table,
}
