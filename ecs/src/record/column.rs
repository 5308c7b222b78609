//! A builder of an Arrow array, which learns its type from the values that it is given.
//!
//! Missing rows are filled with nulls by `pad`, and only once a later row is added.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::*;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{
    Array, ArrayRef, DictionaryArray, FixedSizeListArray, Int32Array, ListArray, NullArray,
    StringArray, StructArray,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::Field;

/// The tag and the name of each archetype.
pub(super) type Archetypes = [(u64, &'static str)];

/// The field that names an enum's variant, beside the fields with the variants' contents.
pub(super) const VARIANT: &str = "variant";

#[derive(Default)]
pub(super) struct Column {
    pub(super) data: Data,
    /// Whether the column's numbers are the tags of archetypes.
    pub(super) is_archetype: bool,
    /// Whether the column has been given an `Option`, or belongs to a payload.
    pub(super) is_optional: bool,
}

macro_rules! data {
    ($($leaf:ident($builder:ty))*) => {
        pub(super) enum Data {
            /// The type is not known yet, and the column has this many nulls.
            Unknown(usize),
            $($leaf($builder),)*
            Nested(Box<Nested>),
        }

        impl Column {
            pub(super) fn len(&self) -> usize {
                match &self.data {
                    Data::Unknown(len) => *len,
                    $(Data::$leaf(values) => values.len(),)*
                    Data::Nested(nested) => nested.nulls.len(),
                }
            }

            #[inline]
            pub(super) fn pad(&mut self, len: usize) {
                let missing = len.saturating_sub(self.len());
                match &mut self.data {
                    _ if missing == 0 => {}
                    Data::Unknown(nulls) => *nulls = len,
                    $(Data::$leaf(values) => values.append_nulls(missing),)*
                    Data::Nested(nested) => nested.nulls.append_n_nulls(missing),
                }
            }

            /// Takes exactly `len` rows, and leaves the column empty.
            pub(super) fn finish(&mut self, len: usize, archetypes: &Archetypes) -> ArrayRef {
                self.pad(len);
                let array: ArrayRef = match &mut self.data {
                    Data::Unknown(nulls) => Arc::new(NullArray::new(mem::take(nulls))),
                    $(Data::$leaf(values) => Arc::new(values.finish()),)*
                    Data::Nested(nested) => nested.finish(archetypes),
                };
                let array = array.slice(0, len);
                if self.is_archetype { names_of(&array, archetypes) } else { array }
            }
        }
    };
}

data! {
    Bool(BooleanBuilder) Text(StringBuilder) Bytes(BinaryBuilder) F32(Float32Builder) F64(Float64Builder)
    I8(Int8Builder) I16(Int16Builder) I32(Int32Builder) I64(Int64Builder)
    U8(UInt8Builder) U16(UInt16Builder) U32(UInt32Builder) U64(UInt64Builder)
}

impl Default for Data {
    fn default() -> Self {
        Self::Unknown(0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    /// One part, with the items of all rows.
    List,
    /// Like `List`, with this many items in every row.
    Array(usize),
    Tuple,
    Struct,
    /// A part for each variant. The part of a variant without content stays unknown.
    Enum,
}

pub(super) struct Nested {
    pub(super) nesting: Nesting,
    pub(super) nulls: NullBufferBuilder,
    pub(super) parts: Vec<(String, Column)>,
    /// By row, up to the last row that is not null: where the row's list starts, or which part has
    /// the row's variant.
    pub(super) numbers: Vec<i32>,
}

fn dictionary(keys: Int32Array, names: impl Iterator<Item: AsRef<str>>) -> ArrayRef {
    Arc::new(DictionaryArray::new(keys, Arc::new(StringArray::from_iter_values(names))))
}

fn names_of(tags: &ArrayRef, archetypes: &Archetypes) -> ArrayRef {
    let key = |tag| Some(archetypes.iter().position(|it| Some(it.0) == tag)? as i32);
    dictionary(
        tags.as_primitive::<UInt64Type>().iter().map(key).collect(),
        archetypes.iter().map(|it| it.1),
    )
}

pub(super) fn field(name: &str, array: &ArrayRef) -> Arc<Field> {
    Arc::new(Field::new(name, array.data_type().clone(), true))
}

impl Nested {
    pub(super) fn new(nesting: Nesting) -> Self {
        Self { nesting, nulls: NullBufferBuilder::new(0), parts: Vec::new(), numbers: Vec::new() }
    }

    /// The position of the part with this name, which is probably `guess`.
    #[inline]
    pub(super) fn part(&mut self, name: &str, guess: usize) -> usize {
        if self.parts.get(guess).is_some_and(|it| it.0 == name) {
            return guess;
        }
        self.parts.iter().position(|it| it.0 == name).unwrap_or_else(|| {
            self.parts.push((name.to_owned(), Column::default()));
            self.parts.len() - 1
        })
    }

    fn finish(&mut self, archetypes: &Archetypes) -> ArrayRef {
        let (len, nulls, mut numbers) =
            (self.nulls.len(), self.nulls.finish(), mem::take(&mut self.numbers));
        let mut fields = Vec::new();
        match (self.nesting, &mut self.parts[..]) {
            (Nesting::List, [(_, items)]) => {
                numbers.resize(len + 1, items.len() as i32);
                let items = items.finish(items.len(), archetypes);
                return Arc::new(ListArray::new(
                    field("item", &items),
                    OffsetBuffer::new(numbers.into()),
                    items,
                    nulls,
                ));
            }
            (Nesting::Array(size), [(_, items)]) => {
                let items = items.finish(len * size, archetypes);
                return Arc::new(FixedSizeListArray::new(
                    field("item", &items),
                    size as i32,
                    items,
                    nulls,
                ));
            }
            (Nesting::Tuple, [(_, tags @ Column { is_archetype: true, .. }), (_, ids)]) => {
                let (tags, ids) = (tags.finish(len, archetypes), ids.finish(len, archetypes));
                // If the id could be null by itself, pandas would round it to a float.
                let id = Arc::new(Field::new("id", ids.data_type().clone(), false));
                let fields = [field("archetype", &tags), id];
                return Arc::new(StructArray::new(fields.into(), vec![tags, ids], nulls));
            }
            (Nesting::Enum, parts) => {
                numbers.resize(len, 0);
                let variants = dictionary(
                    Int32Array::new(numbers.into(), nulls.clone()),
                    parts.iter().map(|it| &it.0),
                );
                if parts.iter().all(|it| matches!(it.1.data, Data::Unknown(_))) {
                    return variants;
                }
                fields.push((field(VARIANT, &variants), variants));
            }
            _ => {}
        }
        for (name, part) in &mut self.parts {
            let array = part.finish(len, archetypes);
            if self.nesting != Nesting::Enum || !array.data_type().is_null() {
                fields.push((field(name, &array), array));
            }
        }
        // Parquet has no struct without fields.
        if fields.is_empty() {
            return Arc::new(NullArray::new(len));
        }
        let (fields, arrays): (Vec<_>, _) = fields.into_iter().unzip();
        Arc::new(StructArray::new(fields.into(), arrays, nulls))
    }
}

impl Column {
    /// Drops the samples, and makes a list of each tuple whose parts are alike. The list has a
    /// fixed length only if it cannot be null, since pyarrow cannot read a null in a list of fixed
    /// length.
    pub(super) fn finish_learning(&mut self, is_nullable: bool) {
        self.finish(0, &[]);
        let Data::Nested(nested) = &mut self.data else { return };
        let is_nullable = is_nullable || self.is_optional || nested.nesting == Nesting::Enum;
        let types: Vec<_> =
            nested.parts.iter_mut().map(|it| it.1.finish(0, &[]).data_type().clone()).collect();
        if nested.nesting == Nesting::Tuple
            && !types.is_empty()
            && types.iter().all(|it| *it == types[0])
        {
            nested.nesting = if is_nullable { Nesting::List } else { Nesting::Array(types.len()) };
            nested.parts.truncate(1);
        }
        nested.parts.iter_mut().for_each(|(_, part)| part.finish_learning(is_nullable));
    }
}
