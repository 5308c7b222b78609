//! The columns of one table, and how a tick becomes its rows.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt64Array};
use arrow_schema::Schema;

use super::column::{Archetypes, Data, field};
use super::dataset::{BATCH, Dataset};
use super::source::{Batch, Source};
use crate::World;
use crate::reflect::Reflection;

/// What a table has a row for in each tick.
pub(super) enum Subject<W> {
    Totals,
    Archetype(String),
    /// A field's name, and the number of its cells.
    Field(String, Arc<dyn Fn(&W) -> usize + Send + Sync>),
}

impl<W> Subject<W> {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Totals => "totals",
            Self::Archetype(name) | Self::Field(name, _) => name,
        }
    }
}

pub(super) struct Table<W> {
    pub(super) subject: Subject<W>,
    pub(super) columns: Vec<(String, Source<W>)>,
    pub(super) dataset: Dataset,
}

impl<W: World> Table<W> {
    pub(super) fn has(&self, column: &str) -> bool {
        column == "id" && matches!(self.subject, Subject::Archetype(_))
            || self.columns.iter().any(|it| it.0 == column)
    }

    /// One tick's rows, in batches. There is a batch even without rows, so that the table can be
    /// read.
    pub(super) fn batches(
        &mut self,
        world: &W,
        tick: u64,
        labels: &[(String, i64)],
        archetypes: &Archetypes,
    ) -> io::Result<Vec<RecordBatch>> {
        let (mut entities, len) = match &self.subject {
            Subject::Totals => (None, 1),
            Subject::Field(_, cells) => (None, cells(world)),
            Subject::Archetype(name) => {
                let archetype = Reflection::of(world).archetype(name).expect("the world has it");
                (Some(archetype.entities()), archetype.len())
            }
        };
        let batch = |rows: Range<usize>| {
            let len = rows.len();
            let batch = Batch { rows, entities: entities.clone().map(|it| it.take(len)) };
            let constants =
                labels.iter().map(|it| (it.0.as_str(), it.1)).chain([("tick", tick as i64)]);
            let mut arrays = Vec::from_iter(constants.map(|(name, value)| {
                (name, Arc::new(Int64Array::from_value(value, len)) as ArrayRef)
            }));
            if let Some(entities) = &mut entities {
                let ids =
                    Vec::from_iter(entities.take(len).map(|entity| entity.id().to_bits() as u64));
                arrays.push(("id", Arc::new(UInt64Array::from(ids))));
            }
            for (name, Source { column, fill }) in &mut self.columns {
                // An error or a panic may have left rows.
                if column.len() != 0 {
                    column.finish(0, archetypes);
                }
                let refusal = |why| {
                    io::Error::new(
                        io::ErrorKind::InvalidData,
                        format!("`{name}` cannot be recorded: {why}"),
                    )
                };
                fill(world, batch.clone(), column).map_err(refusal)?;
                arrays.push((name, column.finish(len, archetypes)));
            }
            let (fields, arrays): (Vec<_>, _) =
                arrays.into_iter().map(|(name, it)| (field(name, &it), it)).unzip();
            let schema = Schema::new_with_metadata(fields, pandas_metadata(&self.columns));
            RecordBatch::try_new(Arc::new(schema), arrays).map_err(io::Error::other)
        };
        (0..len.max(1))
            .step_by(BATCH)
            .map(|first| first..len.min(first + BATCH))
            .map(batch)
            .collect()
    }
}

/// Tells pandas to read 64-bit integers that can be null, such as links, as integers. Otherwise
/// pandas would round them to floats.
fn pandas_metadata<W>(columns: &[(String, Source<W>)]) -> HashMap<String, String> {
    let entries =
        columns.iter().filter(|it| it.1.column.is_optional).filter_map(|(name, source)| {
            let (plain, nullable) = match source.column.data {
                Data::I64(_) => ("int64", "Int64"),
                Data::U64(_) => ("uint64", "UInt64"),
                _ => return None,
            };
            // JSON takes any character as an escape.
            let name = String::from_iter(name.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
            Some(format!(
                r#"{{"name":"{name}","pandas_type":"{plain}","numpy_type":"{nullable}"}}"#
            ))
        });
    let entries = Vec::from_iter(entries).join(",");
    [("pandas".to_owned(), format!(r#"{{"index_columns":[],"columns":[{entries}]}}"#))].into()
}
