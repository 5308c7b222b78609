//! The block of cells that a viewer subscribes to.

use crate::spatial::{Cell, Coord, GridLayout, Point, Position};

/// `len` cells from `first` on, going round after `count`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub(crate) first: u32,
    pub(crate) len: u32,
    pub(crate) count: u32,
}

impl Stretch {
    fn contains(self, cell: u32) -> bool {
        cell < self.count && (cell + self.count - self.first) % self.count < self.len
    }

    fn cells(self) -> impl Iterator<Item = u32> {
        (self.first..self.first + self.len).map(move |cell| cell % self.count)
    }
}

/// The cells that touch the square around a viewer's circle. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "persist", derive(serde::Serialize))]
pub struct CellSubscription(pub(crate) [Stretch; 2]);

impl CellSubscription {
    /// The cells, row by row, each once.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let [along_x, along_y] = self.0;
        along_y.cells().flat_map(move |y| along_x.cells().map(move |x| Cell { x, y }))
    }

    /// Whether a cell is among them.
    #[must_use]
    pub fn contains(self, cell: Cell) -> bool {
        self.0[0].contains(cell.x) && self.0[1].contains(cell.y)
    }

    /// The cells that `other` lacks. `now.difference(before)` are those entered.
    pub fn difference(self, other: Self) -> impl Iterator<Item = Cell> {
        let candidates = if self == other { Self::default() } else { self };
        candidates.cells().filter(move |&cell| !other.contains(cell))
    }
}

impl<C: Coord> GridLayout<C> {
    /// The cells that can hold something within `radius` of `center`.
    #[must_use]
    pub fn subscription(
        &self,
        center: impl Position<Point: Point<Coord = C>>,
        radius: C,
    ) -> CellSubscription {
        let Some(center) = self.place(center.point()).filter(|_| radius >= C::default()) else {
            return CellSubscription::default();
        };
        let reach = self.reach(center, C::square(radius.gap(C::default())));
        CellSubscription([0, 1].map(|axis| self.stretch(axis, center[axis].into(), reach)))
    }

    fn stretch(&self, axis: usize, center: f64, reach: f64) -> Stretch {
        let (count, extent) = (self.cells[axis], self.extent(axis));
        let (low, high) = (center - reach, center + reach);
        let below = self.wraps && low < self.min[axis].into();
        let above = self.wraps && high >= self.max[axis].into();
        let first = self.cell_along(axis, if below { low + extent } else { low });
        let last = self.cell_along(axis, if above { high - extent } else { high });
        let len = last + 1 + count * (u32::from(below) + u32::from(above)) - first;
        if len < count {
            Stretch { first, len, count }
        } else {
            Stretch { first: 0, len: count, count }
        }
    }
}
