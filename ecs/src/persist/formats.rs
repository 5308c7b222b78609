//! The typed functions that save and load each part of a world. They are not in the registry, since
//! they need bounds on the values, and a world that is never saved should not compile them.
//!
//! Values travel as a boxed `Vec` of the type that a file has for them.

use std::any::Any;
use std::mem;

use super::Error;
use super::section::{Address, SectionWriter, Topic};
use super::slots::Slots;
use super::wire::{Reading, SavedKind, Serde};
use crate::codec::blank;
use crate::names::id::RawId;
#[cfg(feature = "relation")]
use crate::relation::{HasRelation, Relation, RelationOf};
use crate::runtime::unwind::Disposal;
use crate::storage::Storage;
use crate::table::{AnyColumn, Persistent, Transient};
use crate::world::{
    ColumnIn, ColumnName, ColumnOf, Events, HasEvent, HasResource, Layout, Pair, Parts,
    QueueCounts, QueueOf, ResourceOf, State,
};

/// The member of the family that a link points at, and the id.
pub(super) type SavedLink = Option<(usize, RawId)>;

/// Each list is in the order of the registry.
pub struct Formats<W: Layout> {
    pub(super) columns: Vec<ColumnFormat<W>>,
    /// The resources, and then the queues.
    pub(super) values: Vec<ValueFormat<W>>,
    pub(super) relations: Vec<RelationFormat<W>>,
}

pub(super) struct ColumnFormat<W: Layout> {
    /// `None` for a transient column.
    pub(super) codec: Option<ColumnCodec<W>>,
    pub(super) defaults: fn(usize) -> Option<Box<dyn Any>>,
    /// For a link: the field's values, from members and ids.
    pub(super) from_links: fn(Vec<SavedLink>) -> Box<dyn Any>,
    /// Empties the column. The old values are dropped later, by the result.
    pub(super) vacate: fn(&mut W::Store) -> Disposal,
    pub(super) fill: fn(&mut W::Store, &Slots, Box<dyn Any>),
}

pub(super) type Write<W, Which> =
    fn(&State<W>, &Which, &Address, &mut SectionWriter) -> Result<(), Error>;

pub(super) struct ColumnCodec<W: Layout> {
    pub(super) may_hold_ids: bool,
    pub(super) write: Write<W, Slots>,
    pub(super) reading: Reading,
    /// Values for dead rows.
    pub(super) blanks: fn(usize) -> Option<Box<dyn Any>>,
    #[cfg(feature = "npz")]
    pub(super) numbers: fn(&State<W>, &Slots) -> Option<crate::codec::Numbers>,
}

/// Puts in the values that were read, if any. The old values are dropped later, by the result.
type Replace<W> = fn(&mut <W as Layout>::Store, Option<Box<dyn Any>>, QueueCounts) -> Disposal;

pub(super) struct ValueFormat<W: Layout> {
    /// `None` for a transient resource or event. The `u64` is the number of the first event to
    /// write.
    pub(super) codec: Option<(Write<W, u64>, Reading)>,
    pub(super) replace: Replace<W>,
}

pub(super) struct RelationFormat<W: Layout> {
    /// Writes the payloads of some pairs.
    pub(super) write: Write<W, Slots>,
    pub(super) reading: Reading,
    pub(super) append: fn(&mut W::Store, Vec<Pair>, Box<dyn Any>),
}

type Wire<F> = <<F as ColumnName>::Kind as SavedKind>::Wire;

pub(super) fn unpack<T: 'static>(values: Box<dyn Any>) -> Vec<T> {
    *values.downcast().expect("they were read for this part")
}

fn column<W: Layout, F: ColumnIn<W, Kind: SavedKind>>(
    codec: Option<ColumnCodec<W>>,
) -> ColumnFormat<W> {
    ColumnFormat {
        codec,
        defaults: |count| {
            let default = F::DEFAULT?;
            Some(Box::new((0..count).map(|_| F::Kind::from_default(default())).collect::<Vec<_>>()))
        },
        from_links: F::Kind::from_links,
        vacate: |store| {
            let mut old = F::column_mut(store).vacate();
            Box::new(move || old.truncate(0))
        },
        fill: |store, slots, values| {
            let values = unpack::<Wire<F>>(values).into_iter();
            F::column_mut(store).fill(slots.iter(), values, F::Kind::from_wire);
        },
    }
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>> Parts<Formats<W>> for ColumnOf<F, Persistent>
where
    Wire<F>: Serde,
{
    fn visit(formats: &mut Formats<W>) {
        formats.columns.push(column::<W, F>(Some(ColumnCodec {
            may_hold_ids: !F::ABILITIES.is_standard,
            write: |state, slots, address, out| {
                let column = F::column(&state.store).read(&state.tables);
                let (count, is_standard) = (slots.len(), F::ABILITIES.is_standard);
                match slots {
                    Slots::Run(run) if !F::Storage::PAGED => {
                        let cells = F::Storage::slice(column.cells, run.clone());
                        out.write_runs(Topic::Values, address, count, is_standard, |run| {
                            cells[run].iter().map(F::Kind::wire)
                        })
                    }
                    _ => out.write_runs(Topic::Values, address, count, is_standard, |run| {
                        run.map(|nth| F::Kind::wire(column.stored(slots.nth(nth))))
                    }),
                }
            },
            reading: Reading::of::<Wire<F>>(),
            blanks: |count| {
                Some(Box::new((0..count).map(|_| blank::<Wire<F>>()).collect::<Option<Vec<_>>>()?))
            },
            #[cfg(feature = "npz")]
            numbers: |state, slots| {
                let column = F::column(&state.store).read(&state.tables);
                let get = |nth| F::Kind::wire(column.stored(slots.nth(nth)));
                crate::codec::Numbers::of(slots.len(), get)
            },
        })));
    }
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>> Parts<Formats<W>> for ColumnOf<F, Transient> {
    fn visit(formats: &mut Formats<W>) {
        formats.columns.push(column::<W, F>(None));
    }
}

impl<W: HasResource<R>, R: Serde> Parts<Formats<W>> for ResourceOf<R, Persistent> {
    fn visit(formats: &mut Formats<W>) {
        let write: Write<W, u64> = |state, _, address, out| {
            out.write(Topic::Resource, address, 1, |_| W::stored(&state.store))
        };
        formats.values.push(ValueFormat {
            codec: Some((write, Reading::of::<R>())),
            replace: |store, read, _| {
                let new = read.and_then(|read| unpack::<R>(read).pop());
                let mut old = new.map(|new| mem::replace(W::stored_mut(store), new));
                Box::new(move || drop(old.take()))
            },
        });
    }
}

impl<W: Layout, R> Parts<Formats<W>> for ResourceOf<R, Transient> {
    fn visit(formats: &mut Formats<W>) {
        formats.values.push(ValueFormat { codec: None, replace: |_, _, _| Box::new(|| {}) });
    }
}

fn replace_queue<W: HasEvent<E>, E: 'static>(
    store: &mut W::Store,
    read: Option<Box<dyn Any>>,
    counts: QueueCounts,
) -> Disposal {
    let events = Events {
        queue: read.map(unpack::<E>).unwrap_or_default().into(),
        counts,
        kept_for_observers: 0,
        tap: None,
    };
    let mut old = mem::replace(W::queue_mut(store), events).queue;
    Box::new(move || while old.pop_front().is_some() {})
}

impl<W: HasEvent<E>, E: Serde> Parts<Formats<W>> for QueueOf<E, Persistent> {
    fn visit(formats: &mut Formats<W>) {
        let write: Write<W, u64> = |state, &first, address, out| {
            let queue = W::queue(&state.store);
            let (events, skipped) = (&queue.queue, (first - queue.first()) as usize);
            out.write(Topic::Events, address, events.len() - skipped, |nth| &events[skipped + nth])
        };
        let codec = Some((write, Reading::of::<E>()));
        formats.values.push(ValueFormat { codec, replace: replace_queue::<W, E> });
    }
}

impl<W: HasEvent<E>, E: 'static> Parts<Formats<W>> for QueueOf<E, Transient> {
    fn visit(formats: &mut Formats<W>) {
        formats.values.push(ValueFormat { codec: None, replace: replace_queue::<W, E> });
    }
}

#[cfg(feature = "relation")]
impl<W: HasRelation<R>, R: Relation + Serde> Parts<Formats<W>> for RelationOf<R> {
    fn visit(formats: &mut Formats<W>) {
        formats.relations.push(RelationFormat {
            write: |state, pairs, address, out| {
                let payloads = &W::related(&state.store).payloads;
                out.write(Topic::Payloads, address, pairs.len(), |nth| &payloads[pairs.nth(nth)])
            },
            reading: Reading::of::<R>(),
            append: |store, pairs, payloads| W::related_mut(store).append(pairs, unpack(payloads)),
        });
    }
}
