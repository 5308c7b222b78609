//! Copying the parts that hold a user's values.

use std::collections::VecDeque;
use std::mem;

use crate::table::{AnyColumn, CloneKind, Column, Kind, Persistent, Table, Transient};
use crate::world::{
    AnyQueue, ColumnIn, ColumnOf, Events, HasEvent, HasResource, Layout, QueueCounts, QueueOf,
    ResourceOf, State,
};

/// A part of the world `W` that a snapshot can hold, or a tree of them. The copy keeps its type, so
/// that a snapshot crosses threads exactly where its values may.
pub trait Copied<W: Layout> {
    type Copy: Default;

    fn take(copy: &mut Self::Copy, state: &State<W>);
    /// The rows and members are restored by now.
    fn put(copy: &Self::Copy, state: &mut State<W>);
}

impl<W: Layout> Copied<W> for () {
    type Copy = ();

    fn take((): &mut (), _: &State<W>) {}
    fn put((): &(), _: &mut State<W>) {}
}

impl<W: Layout, A: Copied<W>, B: Copied<W>> Copied<W> for (A, B) {
    type Copy = (A::Copy, B::Copy);

    fn take((a, b): &mut Self::Copy, state: &State<W>) {
        A::take(a, state);
        B::take(b, state);
    }

    fn put((a, b): &Self::Copy, state: &mut State<W>) {
        A::put(a, state);
        B::put(b, state);
    }
}

/// `Clone`, with an error that says why it is needed.
#[diagnostic::on_unimplemented(
    message = "a snapshot of this world would hold a `{Self}`, which is not `Clone`",
    label = "this needs every field, relation, resource and event to be `Clone`",
    note = "implement `Clone` for it, or mark the field, resource or event that holds it `#[ecs(transient)]`"
)]
pub trait Cloneable: Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> Cloneable for T {}

impl<W: Layout, F: ColumnIn<W>> Copied<W> for ColumnOf<F, Persistent>
where
    F::Kind: Kind<Value: Cloneable> + CloneKind,
{
    type Copy = Column<F::Kind, F::Storage>;

    fn take(copy: &mut Self::Copy, state: &State<W>) {
        copy.copy_from(F::column(&state.store));
    }

    fn put(copy: &Self::Copy, state: &mut State<W>) {
        F::column_mut(&mut state.store).copy_from(copy);
    }
}

impl<W: Layout, F: ColumnIn<W>> Copied<W> for ColumnOf<F, Transient> {
    type Copy = ();

    fn take((): &mut (), _: &State<W>) {}

    fn put((): &(), state: &mut State<W>) {
        let default = F::DEFAULT.expect("a transient field has a default");
        let (Table { rows, members, .. }, column) =
            (&state.tables[F::TABLE], F::column_mut(&mut state.store));
        let members = column.binding.subscription.map(|at| &members[at].set);
        let slots = (0..rows.len()).filter(|&slot| members.is_none_or(|set| set.contains(slot)));
        let target = F::Kind::target(&column.binding, &state.tables);
        column.truncate(0);
        column.fill(slots.clone(), slots, |_, home| F::Kind::store(default(), target, home));
    }
}

impl<W: HasResource<R>, R: Cloneable> Copied<W> for ResourceOf<R, Persistent> {
    type Copy = Option<R>;

    fn take(copy: &mut Option<R>, state: &State<W>) {
        match copy {
            Some(copy) => copy.clone_from(W::stored(&state.store)),
            None => *copy = Some(W::stored(&state.store).clone()),
        }
    }

    fn put(copy: &Option<R>, state: &mut State<W>) {
        W::stored_mut(&mut state.store).clone_from(copy.as_ref().expect("the snapshot is whole"));
    }
}

impl<W: Layout, R> Copied<W> for ResourceOf<R, Transient> {
    type Copy = ();

    fn take((): &mut (), _: &State<W>) {}
    fn put((): &(), _: &mut State<W>) {}
}

/// `VecDeque::truncate` would abort the process at a second panic.
fn truncate<E>(queue: &mut VecDeque<E>, len: usize) {
    while mem::needs_drop::<E>() && queue.len() > len {
        queue.pop_back();
    }
    queue.truncate(len);
}

fn copy_queue<E: Clone>(to: &mut Events<E>, from: &Events<E>) {
    // Counts that fit an empty queue, in case a `Clone` panics.
    (to.counts, to.kept_for_observers) = (QueueCounts::default().past(from.counts.first), 0);
    let mut events = from.since(from.counts.first);
    truncate(&mut to.queue, events.len());
    to.queue.iter_mut().zip(&mut events).for_each(|(ours, theirs)| ours.clone_from(theirs));
    to.queue.extend(events.cloned());
    to.counts = from.counts;
}

impl<W: HasEvent<E>, E: Cloneable> Copied<W> for QueueOf<E, Persistent> {
    type Copy = Events<E>;

    fn take(copy: &mut Events<E>, state: &State<W>) {
        copy_queue(copy, W::queue(&state.store));
    }

    fn put(copy: &Events<E>, state: &mut State<W>) {
        copy_queue(W::queue_mut(&mut state.store), copy);
    }
}

impl<W: HasEvent<E>, E: 'static> Copied<W> for QueueOf<E, Transient> {
    /// The readers' cursors are restored, so the numbering must be too.
    type Copy = QueueCounts;

    fn take(copy: &mut QueueCounts, state: &State<W>) {
        let events = W::queue(&state.store);
        *copy = events.counts.past(events.end());
    }

    fn put(copy: &QueueCounts, state: &mut State<W>) {
        let events = W::queue_mut(&mut state.store);
        (events.counts, events.kept_for_observers) = (*copy, 0);
        truncate(&mut events.queue, 0);
    }
}
