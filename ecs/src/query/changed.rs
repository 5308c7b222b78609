//! The term `changed pos`.

use std::array;
use std::marker::PhantomData;

use super::term::read_only;
use super::{InSystem, Lend, Shape, Term};
use crate::names::access::{Accesses, Mode, Part};
use crate::table::History;
use crate::world::{ColumnIn, Commit, Layout, Lender, Phase, State, TrackedColumn, column_access};

#[doc(hidden)]
pub struct Changed<F>(PhantomData<F>);

impl<F: TrackedColumn> Term for Changed<F> {
    const ACCESSES: &'static Accesses =
        &Accesses::One(column_access::<F>(Mode::Read, Part::Watch).with_cursor());
    const SHAPE: Shape = Shape::FILTER;

    // With the latest tick that the system has seen.
    read_only!(|_: (&'w History, u64), _| -> () {});

    #[inline(always)]
    fn summary(&(history, seen): &(&History, u64), block: usize) -> u64 {
        history.words_after(block, seen)
    }

    #[inline(always)]
    fn words<const N: usize>(&(history, seen): &(&History, u64), first: usize) -> [u64; N] {
        array::from_fn(|nth| history.rows_after(first + nth, seen))
    }
}

/// A caller that has a previous run to compare with.
#[diagnostic::on_unimplemented(
    message = "`changed` only works in a system",
    label = "this query has a `changed` term",
    note = "it compares with the system's previous run; elsewhere, ask for `@tick(column)`"
)]
pub trait HasCursors {}

#[diagnostic::do_not_recommend]
impl HasCursors for InSystem {}

impl<W: Layout, C: HasCursors, F: TrackedColumn + ColumnIn<W>> Lend<W, C> for Changed<F> {
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        (lender.binding::<F>().watch(lender.shared.tables).history(), lender.next_cursor().at)
    }

    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Cursors {
            let clock = F::column(&state.store).binding.watch(&state.tables).history().clock;
            commit.save_cursor(state, clock);
        }
    }
}
