//! Which deaths a system can cause, and which of its parameters must hide the dead.

use crate::table::Binding;

/// How a system's despawns reach a table.
#[derive(Clone, Default)]
pub(super) struct Reach {
    pub(super) is_mortal: bool,
    /// Whether the system spawns into it too.
    pub(super) has_newborns: bool,
    /// The links into it along which a death is passed on at once.
    pub(super) cascades: Vec<Binding>,
    /// If it has newborns: the tables that each of its links that cascade points into.
    pub(super) owners: Vec<&'static [usize]>,
    /// Whether it is among those of some table.
    pub(super) owns_newborns: bool,
}

/// What follows from a system's parameters for the deaths in it.
#[derive(Clone)]
pub(crate) struct DeathPlan {
    /// By table.
    pub(super) reaches: Vec<Reach>,
    /// The rosters that it borrows, and whose entities it can kill.
    pub(super) rosters: Vec<usize>,
    /// Whether it has such rosters or pairs, which need the deaths as a list.
    pub(super) is_logged: bool,
}

impl DeathPlan {
    /// The link columns whose indexes the system reads.
    pub(crate) fn cascades(&self) -> impl Iterator<Item = &Binding> {
        self.reaches.iter().flat_map(|reach| &reach.cascades)
    }

    /// The rosters that show its deaths, which no other system may look at meanwhile.
    pub(crate) fn rosters(&self) -> &[usize] {
        &self.rosters
    }
}
