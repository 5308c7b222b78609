//! A column with its type erased, for the code that writes and reads them all alike.

use std::any::Any;
use std::marker::PhantomData;

use super::Error;
use super::catalog::{Listing, Reading, Saved, Serde};
use super::section::{Address, SectionWriter, Topic};
use super::selection::Slots;
use super::staged::Disposal;
use crate::id::RawId;
use crate::label::TypeLabel;
use crate::storage::Storage;
use crate::table::{
    AnyColumn, FieldInfo, History, Kind, Lasting, Link, LinkValue, NONE, Pinned, Plain, Tracked,
    Transient,
};
use crate::world::{ColumnIn, ColumnOf, Layout, State};

/// A kind of column, with the type that a file has for its values.
pub trait SavedKind: Kind {
    type Wire: 'static;

    fn wire(stored: &Self::Stored) -> &Self::Wire;
    fn from_wire(wire: Self::Wire, home: &Self::Home) -> Self::Stored;
    fn from_default(value: Self::Value) -> Self::Wire;
}

macro_rules! value_kinds {
    ($(impl[$($param:tt)*] $kind:ty, |$wire:ident, $home:pat_param| $store:expr;)*) => {$(
        impl<T: 'static, $($param)*> SavedKind for $kind {
            type Wire = T;

            #[inline(always)]
            fn wire(stored: &Self::Stored) -> &T {
                stored
            }

            #[inline(always)]
            fn from_wire($wire: T, $home: &Self::Home) -> Self::Stored {
                $store
            }

            fn from_default(value: T) -> T {
                value
            }
        }
    )*};
}

value_kinds! {
    impl[] Plain<T>, |value, _| value;
    impl[] Tracked<T>, |value, _| value;
    impl[const TRACKED: bool] Pinned<T, TRACKED>, |value, home| home.lodge(value);
}

impl<V: LinkValue, const WATCHED: bool> SavedKind for Link<V, WATCHED> {
    type Wire = u32;

    #[inline(always)]
    fn wire(slot: &u32) -> &u32 {
        slot
    }

    #[inline(always)]
    fn from_wire(slot: u32, (): &()) -> u32 {
        slot
    }

    fn from_default(_: V) -> u32 {
        NONE
    }
}

type Wire<F> = <<F as crate::world::ColumnName>::Kind as SavedKind>::Wire;

/// Values travel as a boxed `Vec` of the kind's wire type.
pub trait ErasedColumn<W: Layout> {
    fn place(&self) -> (usize, Option<TypeLabel>);
    fn info(&self) -> FieldInfo;
    /// For a link: the table that it points into, and the place of its index.
    fn link(&self, state: &State<W>) -> Option<(usize, Option<usize>)>;
    fn links(&self, state: &State<W>, slots: &Slots) -> Vec<u32>;
    fn children(&self, state: &State<W>, parent: RawId, out: &mut Vec<RawId>);
    /// The clock and then each slot's tick, as they are once the column is settled.
    fn ticks(&self, state: &State<W>, slots: &Slots) -> Vec<u64>;
    fn history<'s>(&self, state: &'s mut State<W>) -> &'s mut History;
    fn defaults(&self, count: usize) -> Option<Box<dyn Any>>;
    /// Empties the column, and drops nothing yet.
    fn vacate(&self, state: &mut State<W>) -> Disposal;
    fn fill(&self, state: &mut State<W>, slots: &Slots, values: Box<dyn Any>);
}

struct Handle<F>(PhantomData<F>);

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>> ErasedColumn<W> for Handle<F> {
    fn place(&self) -> (usize, Option<TypeLabel>) {
        (F::TABLE, F::SUBSCRIPTION)
    }

    fn info(&self) -> FieldInfo {
        F::INFO
    }

    fn link(&self, state: &State<W>) -> Option<(usize, Option<usize>)> {
        let notes = F::column(&state.store).notes();
        F::Kind::TARGET.map(|_| (notes.target, notes.index))
    }

    fn links(&self, state: &State<W>, slots: &Slots) -> Vec<u32> {
        let link = |slot| F::Kind::link_slot(stored::<W, F>(state, slot));
        slots.iter().filter_map(link).map(|slot| slot as u32).collect()
    }

    fn children(&self, state: &State<W>, parent: RawId, out: &mut Vec<RawId>) {
        if const { F::INFO.indexed } {
            out.extend(state.raw_children::<F>(parent));
        }
    }

    fn ticks(&self, state: &State<W>, slots: &Slots) -> Vec<u64> {
        let column = F::column(&state.store);
        let (history, written) = (&column.notes().history, column.unsettled());
        let clock = history.clock + u64::from(written.iter().next().is_some());
        let tick = |slot| if written.contains(slot) { clock } else { history.tick(slot) };
        [clock].into_iter().chain(slots.iter().map(tick)).collect()
    }

    fn history<'s>(&self, state: &'s mut State<W>) -> &'s mut History {
        F::column_mut(&mut state.store).history_mut()
    }

    fn defaults(&self, count: usize) -> Option<Box<dyn Any>> {
        let default = F::DEFAULT?;
        Some(Box::new((0..count).map(|_| F::Kind::from_default(default())).collect::<Vec<_>>()))
    }

    fn vacate(&self, state: &mut State<W>) -> Disposal {
        let mut old = F::column_mut(&mut state.store).vacate();
        Box::new(move || old.truncate(0))
    }

    fn fill(&self, state: &mut State<W>, slots: &Slots, values: Box<dyn Any>) {
        let values: Box<Vec<Wire<F>>> = values.downcast().expect("they were read for this column");
        F::column_mut(&mut state.store).fill(slots.iter(), values.into_iter(), F::Kind::from_wire);
    }
}

#[inline(always)]
fn stored<W: Layout, F: ColumnIn<W>>(state: &State<W>, slot: usize) -> &<F::Kind as Kind>::Stored {
    &F::Storage::slice(F::column(&state.store).cells(), slot..slot + 1)[0]
}

type WriteColumn<W> = fn(&State<W>, &Slots, &Address, &mut SectionWriter) -> Result<(), Error>;

/// What a column that is not transient can do besides.
pub struct Format<W: Layout> {
    pub(super) write: WriteColumn<W>,
    pub(super) reading: Reading,
    #[cfg(feature = "npz")]
    pub(super) numbers: fn(&State<W>, &Slots) -> Option<super::codec::Numbers>,
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>> Saved<W> for ColumnOf<F, Lasting>
where
    Wire<F>: Serde,
{
    fn list(listing: &mut Listing<W>) {
        let format = Format {
            write: |state, slots, address, out| match slots {
                Slots::Run(run) if !F::Storage::PAGED => {
                    let cells = F::Storage::slice(F::column(&state.store).cells(), run.clone());
                    out.write(Topic::Values, address, cells.len(), |nth| F::Kind::wire(&cells[nth]))
                }
                _ => out.write(Topic::Values, address, slots.len(), |nth| {
                    F::Kind::wire(stored::<W, F>(state, slots.nth(nth)))
                }),
            },
            reading: Reading::of::<Wire<F>>(),
            #[cfg(feature = "npz")]
            numbers: |state, slots| {
                let get = |nth| F::Kind::wire(stored::<W, F>(state, slots.nth(nth)));
                super::codec::Numbers::of(slots.len(), get)
            },
        };
        listing.columns.push((Box::new(Handle::<F>(PhantomData)), Some(format)));
    }
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>> Saved<W> for ColumnOf<F, Transient> {
    fn list(listing: &mut Listing<W>) {
        listing.columns.push((Box::new(Handle::<F>(PhantomData)), None));
    }
}
