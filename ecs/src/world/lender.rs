//! Lending a world's parts to a system or a query, and what happens around the loan.

use std::sync::atomic::AtomicU64;

use super::{ColumnIn, CursorsAt, Dying, Layout, Position, Positions, State};
use crate::table::{Binding, ColumnRead, Table};

/// What every borrower shares.
#[derive(Clone, Copy)]
pub struct Shared<'w> {
    pub(crate) serial: u64,
    pub(crate) clock: u64,
    pub(crate) tables: &'w [Table],
    pub(crate) followers: &'w super::Followers,
    pub(crate) resource_writes: &'w [AtomicU64],
    /// The system's cursors that have not been handed out yet.
    pub(crate) cursors: Positions<'w>,
    /// For a system in which a death can be seen.
    pub(crate) dying: Option<&'w Dying>,
}

/// One borrow of a world, from which parameters and terms take what they need.
#[doc(hidden)]
pub struct Lender<'a, 'w, W: Layout> {
    store: Store<'a, 'w, W>,
    pub(crate) shared: Shared<'w>,
}

enum Store<'a, 'w, W: Layout> {
    Loans(&'a mut W::Loans<'w>),
    /// Only a query that does not write is made from this.
    ReadOnly(&'w W::Store),
}

impl<'a, 'w, W: Layout> Lender<'a, 'w, W> {
    #[inline(always)]
    pub(crate) fn new(loans: &'a mut W::Loans<'w>, shared: Shared<'w>) -> Self {
        Self { store: Store::Loans(loans), shared }
    }

    #[inline(always)]
    pub(crate) fn read_only(state: &'w State<W>) -> Self {
        let shared = Shared {
            serial: state.serial,
            clock: state.clock,
            tables: &state.tables,
            followers: &state.followers,
            resource_writes: &state.resource_writes,
            cursors: Positions::default(),
            dying: None,
        };
        Self { store: Store::ReadOnly(&state.store), shared }
    }

    /// Whether the world was settled before the loan, which a shared borrow cannot do.
    #[inline(always)]
    pub(crate) fn is_settled(&self) -> bool {
        matches!(self.store, Store::Loans(_))
    }

    #[inline(always)]
    pub(crate) fn loans(&mut self) -> &mut W::Loans<'w> {
        let Store::Loans(loans) = &mut self.store else { unreachable!("the query is read-only") };
        loans
    }

    #[inline(always)]
    pub(crate) fn table(&self, table: usize) -> &'w Table {
        &self.shared.tables[table]
    }

    #[inline(always)]
    pub(crate) fn read<F: ColumnIn<W>>(&mut self) -> ColumnRead<'w, 'w, F::Kind, F::Storage> {
        match &mut self.store {
            Store::Loans(loans) => F::loan(loans).read(self.shared.tables),
            &mut Store::ReadOnly(store) => F::column(store).read(self.shared.tables),
        }
    }

    /// This does not borrow the column's values.
    #[inline(always)]
    pub(crate) fn binding<F: ColumnIn<W>>(&mut self) -> &'w Binding {
        match &mut self.store {
            Store::Loans(loans) => F::loan(loans).binding,
            &mut Store::ReadOnly(store) => &F::column(store).binding,
        }
    }

    pub(crate) fn next_cursor(&mut self) -> Position {
        self.shared.cursors.next().expect("a cursor for each access that has one")
    }
}

/// What is done with the whole world on a borrower's behalf, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Before the loan: it makes room for the flags that a loop can raise, and updates indexes.
    Prepare,
    /// Before a loan outside a system, in place of all the phases that follow.
    LetGo,
    Settle,
    /// After `Settle` and before `Spawn`: a system sees its own spawns as changed, not its writes.
    Cursors,
    Spawn,
    /// After all of `Spawn`, since a payload may link to another spawner's newborn.
    Subscribe,
    Despawn,
    /// Once the despawned are dead.
    Check,
}

/// A phase of one system.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Commit {
    pub(crate) phase: Phase,
    /// Whose cursors it saves, among the world's.
    pub(crate) workload: CursorsAt,
    pub(crate) next_cursor: usize,
    /// Whether the system is the condition of a `run_if`.
    pub(crate) is_condition: bool,
    /// In `Prepare`, for a system that has a hook.
    pub(crate) system: Option<SystemKey>,
}

/// Tells a [`Hook`](crate::extend::Hook) which system it runs for. Two keys are equal if the names are,
/// and the functions too.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SystemKey {
    pub(crate) name: u64,
    /// It means nothing outside this process.
    pub(crate) function: u64,
}

impl SystemKey {
    /// A hash of the name that `workload!` lists the system by, which is the same in every build.
    #[must_use]
    pub fn name(self) -> u64 {
        self.name
    }
}

impl Commit {
    pub(crate) const PREPARE: Self = Self {
        phase: Phase::Prepare,
        workload: CursorsAt::NONE,
        next_cursor: 0,
        is_condition: false,
        system: None,
    };

    /// The system's next cursor.
    pub(crate) fn cursor<'s, W: Layout>(&mut self, state: &'s mut State<W>) -> &'s mut Position {
        self.next_cursor += 1;
        state.cursors.position_mut(self.workload, self.next_cursor - 1)
    }

    pub(crate) fn save_cursor<W: Layout>(&mut self, state: &mut State<W>, value: u64) {
        self.cursor(state).at = value;
    }
}

impl<W: Layout> State<W> {
    /// Borrows the world once, for lending out in parts. `workload` says whose cursors go along.
    #[inline(always)]
    pub(crate) fn lend(&mut self, workload: CursorsAt) -> (W::Loans<'_>, Shared<'_>) {
        let cursors = self.cursors.of(workload);
        (
            W::lend(&mut self.store),
            Shared {
                serial: self.serial,
                clock: self.clock,
                tables: &self.tables,
                followers: &self.followers,
                resource_writes: &self.resource_writes,
                cursors,
                dying: None,
            },
        )
    }
}
