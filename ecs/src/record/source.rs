//! Where a recorded column gets its values.

use std::iter::Take;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::Error;

use super::column::Column;
use crate::bounds::ColumnIn;
use crate::persist::for_each_sample;
use crate::reflect::{EntityIter, Reflection, ValueOf};
use crate::{Archetype, Id, Subscription, World};

/// A value with serde's traits.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be recorded",
    label = "this needs `Serialize`, and `Deserialize` to learn the column's type",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait Recorded: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Recorded for T {}

/// The entities of one batch of rows. The totals have none.
pub(super) type Batch<'w> = Option<Take<EntityIter<'w>>>;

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
        column.is_optional |= is_optional;
        column.finish_learning(false);
        Self { column, fill }
    }

    pub(super) fn total<T: Recorded>(value: impl Fn(&W) -> T + Send + 'static) -> Self {
        Self::new::<T>(false, Box::new(move |world, _, column| value(world).serialize(column)))
    }

    pub(super) fn each<A: Archetype, T: Recorded>(
        value: impl Fn(&W, Id<A>) -> T + Send + 'static,
    ) -> Self {
        let fill = move |world: &W, entities: Batch, column: &mut Column| {
            let mut ids =
                entities.expect(LISTED).map(|entity| entity.id().downcast().expect(LISTED));
            ids.try_for_each(|id| value(world, id).serialize(&mut *column))
        };
        Self::new::<T>(false, Box::new(fill))
    }

    pub(super) fn membership<A: Archetype, S: Subscription>() -> Self {
        let fill = |world: &W, entities: Batch, column: &mut Column| {
            let archetype = Reflection::of(world).archetype_of::<A>();
            let members = archetype.and_then(|it| it.subscription_of::<S>()).expect(LISTED);
            entities
                .expect(LISTED)
                .try_for_each(|entity| members.contains(entity).serialize(&mut *column))
        };
        Self::new::<bool>(false, Box::new(fill))
    }

    pub(super) fn field<F: ColumnIn<W>>(is_payload: bool) -> Self
    where
        ValueOf<F>: Recorded,
    {
        let fill = move |world: &W, entities: Batch, column: &mut Column| {
            let values = Reflection::of(world).column_of::<F>();
            let values = values.and_then(|it| it.typed::<ValueOf<F>>()).expect(LISTED);
            for (row, entity) in entities.expect(LISTED).enumerate() {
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
