//! serde for the spatial types whose values must be checked, or that are partly derived.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Coord, Grid, GridLayout, MAX_CELLS, Point};
use crate::spatial::grid::resource::{GridQuery, PointOf};
use crate::spatial::view::cells::Stretch;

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
        if first.max(len) > count || count as usize > MAX_CELLS {
            return Err(D::Error::custom("a subscription's cells lie outside its grid"));
        }
        Ok(Self { first, len, count })
    }
}
