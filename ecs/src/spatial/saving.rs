//! serde for the spatial types whose values must be checked, or that are partly derived.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::grid::resource::{GridQuery, PointOf};
use super::view::cells::Stretch;
use super::view::viewer::Known;
use super::{CellSubscription, Coord, Grid, GridLayout, MAX_CELLS, Point, ViewLimits, Viewer};

#[derive(Serialize, Deserialize)]
#[serde(rename = "GridLayout")]
struct Arguments<C> {
    min: [C; 2],
    max: [C; 2],
    cell_size: C,
    wraps: bool,
}

impl<C: Coord + Serialize> Serialize for GridLayout<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { min, max, cell_size, wraps, cells: _ } = *self;
        Arguments { min, max, cell_size, wraps }.serialize(serializer)
    }
}

impl<'de, C: Coord + Deserialize<'de>> Deserialize<'de> for GridLayout<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Arguments { min, max, cell_size, wraps } = Arguments::deserialize(deserializer)?;
        let layout = Self::bounded(min, max, cell_size).map_err(D::Error::custom)?;
        Ok(Self { wraps, ..layout })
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

impl Serialize for Stretch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.first, self.len, self.count).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stretch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (first, len, count): (u32, u32, u32) = Deserialize::deserialize(deserializer)?;
        let stretch = Self { first, len, count };
        let is_part = first < count && (1..count).contains(&len);
        if !is_part && stretch != (Self { first: 0, len: count, count }) {
            return Err(D::Error::custom("a subscription's cells lie outside its grid"));
        }
        Ok(stretch)
    }
}

#[derive(Deserialize)]
#[serde(rename = "CellSubscription")]
struct UncheckedSubscription([Stretch; 2]);

impl<'de> Deserialize<'de> for CellSubscription {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cells = Self(UncheckedSubscription::deserialize(deserializer)?.0);
        let [columns, rows] = cells.0.map(|stretch| u64::from(stretch.count));
        if cells != Self::default() && !(1..=MAX_CELLS as u64).contains(&(columns * rows)) {
            return Err(D::Error::custom(format_args!("no grid has {columns} by {rows} cells")));
        }
        Ok(cells)
    }
}

/// Any limits are sound, and an id can be known twice, as a snapshot can hold it twice.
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
