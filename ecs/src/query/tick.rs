//! The term `@tick(pos)`.

use std::marker::PhantomData;

use super::term::read_only;
use super::{Lend, Term};
use crate::names::access::{Accesses, Mode, Part};
use crate::storage::bits::SlotSet;
use crate::table::History;
use crate::world::{ColumnIn, Layout, Lender, TrackedColumn, column_access};

#[doc(hidden)]
pub struct Tick<F>(PhantomData<F>);

impl<F: TrackedColumn> Term for Tick<F> {
    const ACCESSES: &'static Accesses = &Accesses::One(column_access::<F>(Mode::Read, Part::Watch));

    // The set has the rows that were written outside a workload, and the tick that they will get.
    read_only!(|(history, unsettled): (&'w History, Option<(&'w SlotSet, u64)>), slot| -> u64 {
        match unsettled {
            Some((written, next_tick)) if written.contains(slot) => next_tick,
            _ => history.tick(slot),
        }
    });
}

impl<W: Layout, C, F: TrackedColumn + ColumnIn<W>> Lend<W, C> for Tick<F> {
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        let watch = lender.binding::<F>().watch(lender.shared.tables);
        (
            watch.history(),
            (!lender.is_settled()).then_some((&watch.written, lender.shared.clock + 1)),
        )
    }
}
