//! Giving earlier rows the type that their column has learnt since.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, ListArray, RecordBatch, StructArray, new_null_array,
};
use arrow_schema::{ArrowError, DataType, SchemaRef};

use super::column::VARIANT;

/// The same rows, with nulls for all that a later batch's `schema` adds.
pub(super) fn widen(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
    let columns = batch.columns().iter().zip(schema.fields());
    let columns = columns.map(|(array, field)| widen_array(array, field.data_type()));
    RecordBatch::try_new(Arc::clone(schema), columns.collect::<Result<_, _>>()?)
}

fn widen_array(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    let (len, nulls) = (array.len(), array.nulls().cloned());
    Ok(match (array.data_type(), to) {
        (from, to) if from == to => Arc::clone(array),
        (DataType::Null, _) => new_null_array(to, len),
        (DataType::List(_), DataType::List(item)) => {
            let list = array.as_list();
            let items = widen_array(list.values(), item.data_type())?;
            Arc::new(ListArray::try_new(Arc::clone(item), list.offsets().clone(), items, nulls)?)
        }
        (DataType::FixedSizeList(..), DataType::FixedSizeList(item, size)) => {
            let items = widen_array(array.as_fixed_size_list().values(), item.data_type())?;
            Arc::new(FixedSizeListArray::try_new(Arc::clone(item), *size, items, nulls)?)
        }
        (DataType::Struct(_) | DataType::Dictionary(..), DataType::Struct(fields)) => {
            let old_part = |name: &str| match array.as_struct_opt() {
                Some(parts) => parts.column_by_name(name),
                // An enum that had shown no variant with content.
                None => (name == VARIANT).then_some(array),
            };
            let parts = fields.iter().map(|field| match old_part(field.name()) {
                Some(part) => widen_array(part, field.data_type()),
                None => Ok(new_null_array(field.data_type(), len)),
            });
            Arc::new(StructArray::try_new(fields.clone(), parts.collect::<Result<_, _>>()?, nulls)?)
        }
        (from, to) => return Err(ArrowError::SchemaError(format!("a {from} has become a {to}"))),
    })
}
