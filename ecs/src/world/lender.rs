//! Lending a world's parts to a system or a query.

use std::sync::atomic::AtomicU64;

use super::{ColumnIn, CursorsAt, Dying, Followers, Layout, Position, Positions, State, TurnPlan};
use crate::table::{Binding, ColumnRead, Table};

/// What every borrower shares.
#[derive(Clone, Copy)]
pub struct Shared<'w> {
    pub(crate) serial: u64,
    pub(crate) clock: u64,
    pub(crate) tables: &'w [Table],
    pub(crate) followers: &'w Followers,
    pub(crate) resource_writes: &'w [AtomicU64],
    /// The system's cursors that have not been handed out yet.
    pub(crate) cursors: Positions<'w>,
    /// The system's marks of the dead, if the system can see its own despawns.
    pub(crate) dying: Option<&'w Dying>,
    /// For a system of turns.
    pub(crate) turn_plan: Option<&'w TurnPlan>,
}

/// One borrow of a world, from which parameters and terms take what they need.
#[doc(hidden)]
pub struct Lender<'a, 'w, W: Layout> {
    store: Store<'a, 'w, W>,
    pub(crate) shared: Shared<'w>,
}

enum Store<'a, 'w, W: Layout> {
    Loans(&'a mut W::Loans<'w>),
    /// For a query that does not write.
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
            turn_plan: None,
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

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn read<F: ColumnIn<W>>(&mut self) -> ColumnRead<'w, 'w, F::Kind, F::Storage> {
        match &mut self.store {
            Store::Loans(loans) => F::loan(loans).read(self.shared.tables),
            &mut Store::ReadOnly(store) => F::column(store).read(self.shared.tables),
        }
    }

    /// A column's binding. This does not borrow the column's values.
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

impl<W: Layout> State<W> {
    /// Borrows the world once, for lending out in parts. `workload` says whose cursors are lent
    /// too.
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
                turn_plan: None,
            },
        )
    }
}
