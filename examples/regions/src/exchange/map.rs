//! Which region owns a position, and which can see it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Error;

/// One square of a [`Map`], written `column-row`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Region {
    /// From zero, along the first axis.
    pub column: u16,
    /// From zero, along the second axis.
    pub row: u16,
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.column, self.row)
    }
}

impl FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(column, row): (&str, &str)| {
            Some(Self { column: column.parse().ok()?, row: row.parse().ok()? })
        };
        text.split_once('-').and_then(parse).ok_or("expected a column and a row, such as `0-1`")
    }
}

/// A grid of square regions, from the origin up. Those at its edge also own what lies beyond it.
#[derive(Clone, Copy, Debug)]
pub struct Map {
    size: [u16; 2],
    side: f64,
    reach: f64,
}

impl Map {
    /// `size` is the columns and rows, and `side` the width of a region. `reach` is how far into
    /// its neighbours a region sees: at least the greatest radius of any search.
    ///
    /// # Errors
    /// If there are no regions, or `reach` is not from zero to below `side`.
    pub fn new(size: [u16; 2], side: f64, reach: f64) -> Result<Self, Error> {
        if size.contains(&0) {
            return Err(Error::Options("a map needs at least one column and one row".into()));
        }
        if !(0.0..side).contains(&reach) {
            let problem = format!("a region's side ({side}) must exceed its reach ({reach})");
            return Err(Error::Options(problem));
        }
        Ok(Self { size, side, reach })
    }

    /// Every region, in order.
    pub fn regions(&self) -> impl Iterator<Item = Region> + use<> {
        let [column, row] = self.size.map(|count| count - 1);
        block(Region { column: 0, row: 0 }, Region { column, row })
    }

    /// The up to eight regions around `home`, in order.
    pub fn neighbours(&self, home: Region) -> impl Iterator<Item = Region> + use<> {
        let first =
            Region { column: home.column.saturating_sub(1), row: home.row.saturating_sub(1) };
        let after = |index: u16, count: u16| index.saturating_add(1).min(count - 1);
        let last =
            Region { column: after(home.column, self.size[0]), row: after(home.row, self.size[1]) };
        block(first, last).filter(move |&region| region != home)
    }

    /// A position on a border belongs to the higher region.
    pub fn owner(&self, [x, y]: [f64; 2]) -> Region {
        let along = |value: f64, count: u16| ((value / self.side) as u16).min(count - 1);
        Region { column: along(x, self.size[0]), row: along(y, self.size[1]) }
    }

    /// The regions within reach of a position, its owner among them.
    pub fn in_reach(&self, position: [f64; 2]) -> impl Iterator<Item = Region> + use<> {
        let corner = |offset| self.owner(position.map(|value| value + offset));
        block(corner(-self.reach), corner(self.reach))
    }
}

impl fmt::Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { size: [columns, rows], side, reach } = self;
        write!(f, "{columns} by {rows} regions of side {side} and reach {reach}")
    }
}

fn block(first: Region, last: Region) -> impl Iterator<Item = Region> {
    (first.column..=last.column)
        .flat_map(move |column| (first.row..=last.row).map(move |row| Region { column, row }))
}
