//! Which deaths a system can cause, and which of its parameters must hide the dead.

use crate::table::Binding;

/// What a system's despawns mean for one table.
#[derive(Clone, Default)]
pub(super) struct TablePlan {
    pub(super) is_mortal: bool,
    /// Whether the system also spawns into the table.
    pub(super) has_newborns: bool,
    /// The links into the table along which a death cascades at once.
    pub(super) cascades: Vec<Binding>,
    /// If the table has newborns: the target tables of each of its links that cascade.
    pub(super) owners: Vec<&'static [usize]>,
    /// Whether the table is among the `owners` of some table.
    pub(super) owns_newborns: bool,
    /// Whether a roster or pairs of the system must hide its dead. Both need the deaths as a list.
    pub(super) is_logged: bool,
}

/// How the deaths in one system are tracked. The plan follows from the system's parameters.
#[derive(Clone)]
pub(crate) struct DeathPlan {
    /// By table.
    pub(super) by_table: Vec<TablePlan>,
    /// The rosters that the system borrows, and whose entities it can kill.
    pub(super) rosters: Vec<usize>,
}

impl DeathPlan {
    /// The link columns whose indexes the system reads.
    pub(crate) fn cascades(&self) -> impl Iterator<Item = &Binding> {
        self.by_table.iter().flat_map(|table_plan| &table_plan.cascades)
    }

    /// The rosters that hide the system's dead. No other system may read them while the system
    /// runs.
    pub(crate) fn rosters(&self) -> &[usize] {
        &self.rosters
    }
}
