//! serde for the spatial types whose values must be checked, or that are partly derived.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::grid::resource::{GridQuery, PointOf};
use super::view::cells::Stretch;
use super::view::viewer::Known;
use super::{CellSubscription, Coord, Grid, GridLayout, MAX_CELLS, Point, ViewLimits, Viewer};

/// A flat layout has no `heights`. A cubic layout has `min` and `max` the wrong way round, which tells a
/// format without field names to read on, and makes a reader that knows no heights refuse it.
#[derive(Serialize, Deserialize)]
#[serde(rename = "GridLayout")]
struct Arguments<C> {
    min: [C; 2],
    max: [C; 2],
    cell_size: C,
    wraps: bool,
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    heights: Option<Heights<C>>,
}

#[derive(Serialize, Deserialize)]
struct Heights<C> {
    min: C,
    max: C,
    /// For each axis, in place of the layout's.
    wraps: [bool; 3],
}

impl<C: Coord + Serialize> Serialize for GridLayout<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ([min, max], Self { cell_size, wraps, .. }) = (self.bounds(), *self);
        let heights =
            self.is_cubic.then_some(Heights { min: self.min[2], max: self.max[2], wraps });
        let (min, max) = if self.is_cubic { (max, min) } else { (min, max) };
        Arguments { min, max, cell_size, wraps: wraps[0], heights }.serialize(serializer)
    }
}

struct ArgumentsVisitor<C>(PhantomData<C>);

impl<'de, C: Coord + Deserialize<'de>> Visitor<'de> for ArgumentsVisitor<C> {
    type Value = Arguments<C>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("struct GridLayout")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Arguments<C>, A::Error> {
        Arguments::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Arguments<C>, A::Error> {
        let missing = A::Error::missing_field;
        let min: [C; 2] = seq.next_element()?.ok_or_else(|| missing("min"))?;
        let max: [C; 2] = seq.next_element()?.ok_or_else(|| missing("max"))?;
        let cell_size = seq.next_element()?.ok_or_else(|| missing("cell_size"))?;
        let wraps = seq.next_element()?.ok_or_else(|| missing("wraps"))?;
        let heights = if min[0] > max[0] { seq.next_element()?.flatten() } else { None };
        Ok(Arguments { min, max, cell_size, wraps, heights })
    }
}

impl<'de, C: Coord + Deserialize<'de>> Deserialize<'de> for GridLayout<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = &["min", "max", "cell_size", "wraps", "heights"];
        let Arguments { min, max, cell_size, wraps, heights } =
            deserializer.deserialize_struct("GridLayout", fields, ArgumentsVisitor(PhantomData))?;
        let layout = match heights {
            Some(z) => {
                Self::cubic([max[0], max[1], z.min], [min[0], min[1], z.max], cell_size, z.wraps)
            }
            None if wraps => Self::wrapping(min, max, cell_size),
            None => Self::bounded(min, max, cell_size),
        };
        layout.map_err(D::Error::custom)
    }
}

/// Only the layout is saved. A loaded grid is built when it is first read.
impl<Q: GridQuery> Serialize for Grid<Q>
where
    <PointOf<Q> as Point>::Coord: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.layout().serialize(serializer)
    }
}

impl<'de, Q: GridQuery> Deserialize<'de> for Grid<Q>
where
    <PointOf<Q> as Point>::Coord: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        GridLayout::deserialize(deserializer).map(Self::new)
    }
}

/// With one layer, the first cell, the length and the count along each of two axes. With more: `LAYERED`,
/// the first cell and the lengths less one, both as a cell's number; and then the three counts.
#[derive(Serialize, Deserialize)]
#[serde(rename = "CellSubscription")]
struct SavedSubscription([(u32, u32, u32); 2]);

const LAYERED: u32 = u32::MAX;

impl Serialize for CellSubscription {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [x, y, z] = self.0;
        let number = |of: fn(Stretch) -> u32| (of(z) * y.count + of(y)) * x.count + of(x);
        let saved = match z.count {
            0 | 1 => [x, y].map(|it| (it.first, it.len, it.count)),
            _ => [
                (LAYERED, number(|it| it.first), number(|it| it.len - 1)),
                (x.count, y.count, z.count),
            ],
        };
        SavedSubscription(saved).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CellSubscription {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stretches = match SavedSubscription::deserialize(deserializer)?.0 {
            [(0, 0, 0), (0, 0, 0)] => return Ok(Self::default()),
            [(LAYERED, first, last), (x @ 1.., y @ 1.., z)] => {
                let [first, last] = [first, last].map(|at| [at % x, at / x % y, at / x / y]);
                [(0, x), (1, y), (2, z)]
                    .map(|(axis, count)| (first[axis], last[axis].saturating_add(1), count))
            }
            [x, y] => [x, y, (0, 1, 1)],
        };
        let is_inside = |(first, len, count)| {
            first < count && (1..count).contains(&len) || (first, len) == (0, count)
        };
        if !stretches.into_iter().all(is_inside) {
            return Err(D::Error::custom("a subscription's cells lie outside its grid"));
        }
        let [columns, rows, layers] = stretches.map(|(.., count)| u128::from(count));
        if !(1..=MAX_CELLS as u128).contains(&(columns * rows * layers)) {
            let rows = rows * layers;
            return Err(D::Error::custom(format_args!("no grid has {columns} by {rows} cells")));
        }
        Ok(Self(stretches.map(|(first, len, count)| Stretch { first, len, count })))
    }
}

/// Any limits are sound, and so is an id that is known twice, which older files can have.
#[derive(Deserialize)]
#[serde(rename = "Viewer")]
struct UncheckedViewer<Id> {
    limits: ViewLimits,
    cells: CellSubscription,
    known: Vec<Known<Id>>,
}

impl<'de, Id: Deserialize<'de>> Deserialize<'de> for Viewer<Id> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let UncheckedViewer { limits, cells, known } = UncheckedViewer::deserialize(deserializer)?;
        if known.len() > limits.max_known.into() {
            return Err(D::Error::custom("a viewer knows more entities than its limit"));
        }
        if !known.iter().all(|known| (0.0..f32::INFINITY).contains(&known.priority)) {
            return Err(D::Error::custom("a viewer has a priority that is negative or not finite"));
        }
        Ok(Self { limits, cells, known })
    }
}
