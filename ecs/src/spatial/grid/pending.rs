//! Finding out what may have changed in a grid's source since the grid last looked.

use std::mem;

use crate::family::Across;
use crate::query::{Either, EitherView, Filtered, Read, Select, With, Without};
use crate::storage::bits::{SlotSet, WORD};
use crate::table::{Edits, Journal};
use crate::world::{ColumnIn, Layout, Lender};
use crate::{Archetype, HasArchetype, HasSubscription, Subscription};

/// What a grid has yet to look at. Slots are numbered as in the grid's query.
#[derive(Default)]
pub struct PendingChanges {
    /// Whether other rows may match now.
    pub(super) has_other_rows: bool,
    /// The rows that may have other values.
    pub(super) suspects: SlotSet,
    pub(super) suspects_all: bool,
    /// The world that `seen` belongs to.
    serial: Option<u64>,
    /// Each count and position that the query reported last time, in order.
    seen: Vec<u64>,
    /// How many values of `seen` the query has reported this time.
    reported: usize,
    /// The sum of the edits of the query's rows and filters.
    edits: Edits,
    /// The first slot and the number of rows of the archetype that is reporting.
    table: Option<(usize, usize)>,
}

impl PendingChanges {
    /// Adds what has happened since the last call.
    pub(super) fn take_in<W: Layout, S: Followed<W>>(&mut self, lender: &mut Lender<'_, '_, W>) {
        let serial = Some(lender.shared.serial);
        self.suspects_all |= mem::replace(&mut self.serial, serial) != serial;
        let edits_before = mem::take(&mut self.edits);
        (self.reported, self.table) = (0, None);
        S::report(lender, self);
        self.has_other_rows |= self.edits != edits_before;
    }

    /// Says that the grid has caught up.
    pub(super) fn clear(&mut self) {
        (self.has_other_rows, self.suspects_all) = (false, false);
        self.suspects.clear();
    }

    /// Moves on to the next value of `seen`.
    fn next_seen(&mut self) -> &mut u64 {
        self.reported += 1;
        self.seen.resize(self.seen.len().max(self.reported), 0);
        &mut self.seen[self.reported - 1]
    }

    fn begin_table(&mut self, rows: usize) {
        let first =
            self.table.map_or(0, |(first, rows)| EitherView::new(first + rows, (), ()).offset);
        self.table = Some((first, rows));
        self.suspects_all |= mem::replace(self.next_seen(), first as u64) != first as u64;
        self.suspects.grow(first + rows);
    }

    fn read(&mut self, journal: &Journal) {
        let ((first, rows), seen) = (self.table.unwrap_or_default(), self.next_seen());
        let unread;
        (unread, *seen) = journal.read(*seen, rows);
        self.suspects_all |= unread.is_none();
        for &(word, slots) in unread.filter(|_| !self.suspects_all).unwrap_or_default() {
            if (word as usize) < rows.div_ceil(WORD) {
                let word = first / WORD + word as usize;
                self.suspects.store_word(word, self.suspects.word(word) | slots);
            }
        }
    }
}

/// Terms that can tell which of their rows and values may have changed.
#[diagnostic::on_unimplemented(
    message = "a grid cannot be built from this query",
    label = "a grid's only filters are `with` and `without`"
)]
pub trait Followed<W: Layout> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges);
}

impl<W: Layout, F: ColumnIn<W>> Followed<W> for Read<F> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
        pending.read(F::loan(lender.loans()).journal());
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Followed<W> for With<A, S> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
        pending.edits = pending.edits + lender.table(W::TABLE).members[W::POSITION].edits;
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Followed<W> for Without<A, S> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
        <With<A, S> as Followed<W>>::report(lender, pending);
    }
}

impl<W: HasArchetype<A>, A: Archetype, T: Followed<W>> Followed<W> for Select<A, T> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
        let rows = &lender.table(W::TABLE).rows;
        pending.begin_table(rows.len());
        pending.edits = pending.edits + rows.edits;
        pending.read(&rows.journal);
        T::report(lender, pending);
    }
}

macro_rules! in_turn {
    ($name:ty: $($part:ident)*) => {
        impl<W: Layout, $($part: Followed<W>),*> Followed<W> for $name {
            fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
                $($part::report(lender, pending);)*
            }
        }
    };
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        in_turn!(($($part,)*): $($part)*);
    };
}

crate::macros::for_tuples!(tuple);
in_turn!(Filtered<X, Y>: X Y);
in_turn!(Either<X, Y>: X Y);

impl<W: Layout, F, T, S: Followed<W>> Followed<W> for Select<F, T, Across<S>> {
    fn report(lender: &mut Lender<'_, '_, W>, pending: &mut PendingChanges) {
        S::report(lender, pending);
    }
}
