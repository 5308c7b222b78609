//! Resources and event queues with their types erased.

use std::any::Any;
use std::mem;

use super::Error;
use super::catalog::{Listing, Reading, Saved, Serde};
use super::section::{Address, SectionWriter, Topic};
use super::staged::Disposal;
use crate::label::TypeLabel;
use crate::table::{Lasting, Transient};
use crate::world::{Events, HasEvent, HasResource, Layout, Marks, QueueOf, ResourceOf, State};

/// Its `usize` is how many events to leave out at the front.
type Write<W> = fn(&State<W>, usize, &Address, &mut SectionWriter) -> Result<(), Error>;
/// Puts in what was read, a boxed `Vec` if anything, and drops nothing yet.
type Replace<W> = fn(&mut State<W>, Option<Box<dyn Any>>, Marks) -> Disposal;

pub struct ErasedValue<W: Layout> {
    /// Nothing for a resource.
    pub(super) queue: Option<ErasedQueue<W>>,
    /// Nothing if it is transient.
    pub(super) format: Option<(Write<W>, Reading)>,
    pub(super) replace: Replace<W>,
}

pub(super) struct ErasedQueue<W: Layout> {
    pub(super) label: TypeLabel,
    pub(super) marks_and_len: fn(&State<W>) -> (Marks, usize),
}

fn unpack<T: 'static>(values: Option<Box<dyn Any>>) -> Vec<T> {
    values.map_or_else(Vec::new, |values| *values.downcast().expect("they were read for this part"))
}

impl<W: HasResource<R>, R: Serde> Saved<W> for ResourceOf<R, Lasting> {
    fn list(listing: &mut Listing<W>) {
        let write: Write<W> = |state, _, address, out| {
            out.write(Topic::Resource, address, 1, |_| W::stored(&state.store))
        };
        listing.values.push(ErasedValue {
            queue: None,
            format: Some((write, Reading::of::<R>())),
            replace: |state, read, _| {
                let resource = W::stored_mut(&mut state.store);
                let mut old = unpack::<R>(read).pop().map(|new| mem::replace(resource, new));
                Box::new(move || drop(old.take()))
            },
        });
    }
}

impl<W: Layout, R> Saved<W> for ResourceOf<R, Transient> {
    fn list(listing: &mut Listing<W>) {
        listing.values.push(ErasedValue {
            queue: None,
            format: None,
            replace: |_, _, _| Box::new(|| {}),
        });
    }
}

fn queue<W: HasEvent<E>, E: 'static>(format: Option<(Write<W>, Reading)>) -> ErasedValue<W> {
    let queue = ErasedQueue {
        label: TypeLabel::of::<E>(),
        marks_and_len: |state| (W::queue(&state.store).marks, W::queue(&state.store).queue.len()),
    };
    let replace: Replace<W> = |state, read, marks| {
        let events = Events { queue: unpack::<E>(read).into(), marks };
        let mut old = mem::replace(W::queue_mut(&mut state.store), events).queue;
        Box::new(move || while old.pop_front().is_some() {})
    };
    ErasedValue { queue: Some(queue), format, replace }
}

impl<W: HasEvent<E>, E: Serde> Saved<W> for QueueOf<E, Lasting> {
    fn list(listing: &mut Listing<W>) {
        let write: Write<W> = |state, skipped, address, out| {
            let events = &W::queue(&state.store).queue;
            out.write(Topic::Events, address, events.len() - skipped, |nth| &events[skipped + nth])
        };
        listing.values.push(queue::<W, E>(Some((write, Reading::of::<E>()))));
    }
}

impl<W: HasEvent<E>, E: 'static> Saved<W> for QueueOf<E, Transient> {
    fn list(listing: &mut Listing<W>) {
        listing.values.push(queue::<W, E>(None));
    }
}
