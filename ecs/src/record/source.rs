//! Where a recorded column gets its values.

use std::iter::Take;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::Error;

use super::column::Column;
use crate::bounds::ColumnIn;
use crate::persist::for_each_sample;
use crate::reflect::{ColumnRef, EntityIter, Reflection, SubscriptionRef, ValueOf};
use crate::{AnyId, World};

/// A value with serde's traits.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be recorded",
    label = "this needs `Serialize`, and `Deserialize` to learn the column's type",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait Recorded: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Recorded for T {}

/// Some rows of a table, and their entities if it is an archetype's.
#[derive(Clone)]
pub(super) struct Batch<'w> {
    pub(super) rows: Range<usize>,
    pub(super) entities: Option<Take<EntityIter<'w>>>,
}

impl<'w> Batch<'w> {
    fn entities(self) -> Take<EntityIter<'w>> {
        self.entities.expect("the table is an archetype's")
    }
}

/// Adds a row for each entity, or one row for the totals. Rows that it leaves out at the end are
/// null.
type Fill<W> = Box<dyn Fn(&W, Batch, &mut Column) -> Result<(), Error> + Send>;

pub(super) struct Source<W> {
    pub(super) column: Column,
    pub(super) fill: Fill<W>,
}

const LISTED: &str = "the recorder's bounds say that the world has it";

impl<W: World> Source<W> {
    /// The column learns the type `T` from samples, and learns what the samples miss from the real
    /// values.
    fn new<T: Recorded>(is_optional: bool, fill: Fill<W>) -> Self {
        let mut column = Column::default();
        for_each_sample(|sample: T| _ = sample.serialize(&mut column));
        Self::learned(column, is_optional, fill)
    }

    fn learned(mut column: Column, is_optional: bool, fill: Fill<W>) -> Self {
        column.is_optional |= is_optional;
        column.finish_learning(false);
        Self { column, fill }
    }

    pub(super) fn total<T: Recorded>(value: impl Fn(&W) -> T + Send + 'static) -> Self {
        Self::new::<T>(false, Box::new(move |world, _, column| value(world).serialize(column)))
    }

    /// A value for each row of a table that is no archetype's.
    pub(super) fn rows<T: Recorded>(
        fill: impl Fn(&W, Range<usize>, &mut Column) -> Result<(), Error> + Send + 'static,
    ) -> Self {
        Self::new::<T>(false, Box::new(move |world, batch, column| fill(world, batch.rows, column)))
    }

    pub(super) fn each<T: Recorded>(value: impl Fn(&W, AnyId) -> T + Send + 'static) -> Self {
        let fill = move |world: &W, batch: Batch, column: &mut Column| {
            batch
                .entities()
                .try_for_each(|entity| value(world, entity.id()).serialize(&mut *column))
        };
        Self::new::<T>(false, Box::new(fill))
    }

    /// `find` finds the subscription in its world.
    pub(super) fn membership(
        find: impl Fn(Reflection) -> Option<SubscriptionRef> + Send + 'static,
    ) -> Self {
        let fill = move |world: &W, batch: Batch, column: &mut Column| {
            let members = find(Reflection::of(world)).expect(LISTED);
            batch.entities().try_for_each(|entity| members.contains(entity).serialize(&mut *column))
        };
        Self::new::<bool>(false, Box::new(fill))
    }

    /// Like `field`, for a column whose type only reflection knows.
    pub(super) fn reflected(archetype: &'static str, of: ColumnRef) -> Self {
        let (path, targets) = (of.path(), of.link_targets().len());
        let fill = Box::new(move |world: &W, batch: Batch, column: &mut Column| {
            let values = Reflection::of(world).archetype(archetype).and_then(|it| it.column(path));
            for (row, entity) in batch.entities().enumerate() {
                let Some(value) = values.expect(LISTED).get(entity) else { continue };
                column.pad(row);
                match value.as_link() {
                    None => value.serialize(&mut *column),
                    Some(id) if targets == 1 => {
                        id.map(|it| it.to_bits() as u64).serialize(&mut *column)
                    }
                    Some(id) => id.serialize(&mut *column),
                }?;
            }
            Ok(())
        });
        match targets {
            0 => {
                let mut column = Column::default();
                of.for_each_sample(|sample| _ = sample.serialize(&mut column));
                Self::learned(column, path.contains('.'), fill)
            }
            1 => Self::new::<Option<u64>>(true, fill),
            _ => Self::new::<Option<AnyId>>(true, fill),
        }
    }

    pub(super) fn field<F: ColumnIn<W>>(is_payload: bool) -> Self
    where
        ValueOf<F>: Recorded,
    {
        let fill = move |world: &W, batch: Batch, column: &mut Column| {
            let values = Reflection::of(world).column_of::<F>();
            let values = values.and_then(|it| it.typed::<ValueOf<F>>()).expect(LISTED);
            for (row, entity) in batch.entities().enumerate() {
                let written = values.with(entity, |value| {
                    if is_payload {
                        column.pad(row);
                    }
                    value.serialize(&mut *column)
                });
                written.transpose()?;
            }
            Ok(())
        };
        Self::new::<ValueOf<F>>(is_payload, Box::new(fill))
    }
}
