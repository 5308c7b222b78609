//! The columns of one table, and how a tick becomes its rows.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt64Array};
use arrow_schema::Schema;

use super::column::{Archetypes, Data, field};
use super::dataset::{BATCH, Dataset};
use super::source::Source;
use crate::World;
use crate::reflect::Reflection;

pub(super) struct Table<W> {
    /// `None` for the totals.
    pub(super) archetype: Option<String>,
    pub(super) columns: Vec<(String, Source<W>)>,
    pub(super) dataset: Dataset,
}

impl<W: World> Table<W> {
    /// One tick's rows, in batches. There is a batch even without rows, so that the table can be
    /// read.
    pub(super) fn batches(
        &mut self,
        world: &W,
        tick: u64,
        archetypes: &Archetypes,
    ) -> io::Result<Vec<RecordBatch>> {
        let archetype =
            self.archetype.as_ref().and_then(|name| Reflection::of(world).archetype(name));
        let mut entities = archetype.map(|it| it.entities());
        let batch = |len: usize| {
            let batch = entities.clone().map(|it| it.take(len));
            let mut arrays: Vec<(&str, ArrayRef)> =
                vec![("tick", Arc::new(Int64Array::from_value(tick as i64, len)))];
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
        let rows = archetype.map_or(1, |it| it.len());
        (0..rows.max(1)).step_by(BATCH).map(|first| BATCH.min(rows - first)).map(batch).collect()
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
