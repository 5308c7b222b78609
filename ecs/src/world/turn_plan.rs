//! What a system of turns must do so that each turn sees all that the earlier ones did.

use fixedbitset::FixedBitSet;

use super::{Dying, ErasedRegistry, Layout, State};
use crate::names::access::{Access, Conflict, Mode, Part, Side};
use crate::table::Table;

/// A system *pauses* for a commit after a turn whose deferred effects one of its parameters could show.
pub(crate) struct TurnPlan {
    /// By number: the columns that the acting entity or its `Others` write.
    pub(crate) written: FixedBitSet,
    /// Whether any turn can pause it.
    pub(crate) may_pause: bool,
    /// Whether it reads an index or a resource that its commit changes.
    always_pauses: bool,
    /// The tables that it looks at, and in which it can spawn, and despawn.
    births: Vec<usize>,
    deaths: Vec<usize>,
}

impl TurnPlan {
    /// `None` unless it is a system of turns.
    pub(crate) fn of(
        accesses: &[Access],
        dying: Option<&Dying>,
        registry: &ErasedRegistry,
    ) -> Option<Self> {
        accesses.iter().find(|it| it.side == Some(Side::Own))?;
        let mut written = FixedBitSet::with_capacity(registry.columns.len());
        for write in accesses.iter().filter(|it| it.side.is_some() && it.mode == Mode::Write) {
            written.extend(registry.written_by(write));
        }
        let count = |table: usize, is_it: &dyn Fn(&Access) -> bool| {
            let label = registry.tables[table].record.label;
            accesses.iter().filter(|it| it.owner == label && is_it(it)).count()
        };
        // Spawners, despawners and `Entities` read the rows too, but know of the system's own changes.
        let is_looked_at = |&table: &usize| {
            let reads = count(table, &|it| {
                (it.mode, it.part) == (Mode::Read, Part::Rows)
                    && !matches!(it.side, Some(Side::Own | Side::Actor))
            });
            reads
                > count(table, &|it| {
                    matches!(it.part, Part::Births | Part::Deaths | Part::Newborns)
                })
        };
        let tables = || (0..registry.tables.len()).filter(is_looked_at);
        let births =
            Vec::from_iter(tables().filter(|&at| count(at, &|it| it.part == Part::Births) > 0));
        let deaths =
            Vec::from_iter(tables().filter(|&at| dying.is_some_and(|it| it.is_mortal(at))));

        let shows = |change: &Access, read: &Access| match (change.part, read.part) {
            (Part::Watch | Part::Resource, _) => change.conflict(read) == Conflict::SeesCommit,
            (Part::Members, Part::Watch) => {
                (change.mode, change.owner, change.subscription)
                    == (Mode::Write, read.owner, read.subscription)
                    && read.mode == Mode::Read
            }
            _ => false,
        };
        let always_pauses = accesses.iter().any(|it| accesses.iter().any(|read| shows(it, read)));
        let may_pause = always_pauses || !births.is_empty() || !deaths.is_empty();
        Some(Self { written, may_pause, always_pauses, births, deaths })
    }

    /// Whether the turns since the last commit have done something that the next one must see.
    #[inline]
    pub(crate) fn must_pause(&self, tables: &[Table], dying: Option<&Dying>) -> bool {
        self.always_pauses
            || self.births.iter().any(|&table| tables[table].rows.has_promised())
            || dying.is_some_and(|it| self.deaths.iter().any(|&table| !it.slots(table).is_empty()))
    }

    /// Tells the grids that follow a written column that any row may change.
    pub(crate) fn note_writes<W: Layout>(&self, state: &mut State<W>) {
        for number in self.written.ones() {
            let column = (state.registry.columns[number].get_mut)(&mut state.store);
            column.journal().into_iter().for_each(|journal| journal.note_all());
        }
    }
}
