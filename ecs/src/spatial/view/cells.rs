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

/// The cells that touch the square around a viewer's circle, or the cube around its sphere. The
/// default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellSubscription(pub(crate) [Stretch; 3]);

impl CellSubscription {
    /// The cells, row by row and layer by layer, each once.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let [columns, rows, layers] = self.0;
        let rows = layers.cells().flat_map(move |z| rows.cells().map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| columns.cells().map(move |x| Cell { x, y, z }))
    }

    /// Whether a cell is among them.
    #[must_use]
    pub fn contains(self, cell: Cell) -> bool {
        let [columns, rows, layers] = self.0;
        columns.contains(cell.x) && rows.contains(cell.y) && layers.contains(cell.z)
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
        let center = self.place(center.point()).filter(|_| radius >= C::default());
        center.map_or_else(CellSubscription::default, |center| self.cells_around(center, radius))
    }

    fn cells_around<P: Point<Coord = C>>(&self, center: P, radius: C) -> CellSubscription {
        let center = center.xyz();
        let reach = self.reach([center; 2], C::square(radius.gap(C::default())));
        let along = |axis: usize| self.stretch(axis, center[axis].into(), reach);
        let lowest = Stretch { first: 0, len: 1, count: self.cells[2] };
        CellSubscription([
            along(0),
            along(1),
            if self.is_cubic_for::<P>() { along(2) } else { lowest },
        ])
    }

    fn stretch(&self, axis: usize, center: f64, reach: f64) -> Stretch {
        let (count, extent) = (self.cells[axis], self.extent(axis));
        let (low, high) = (center - reach, center + reach);
        let below = self.wraps[axis] && low < self.min[axis].into();
        let above = self.wraps[axis] && high >= self.max[axis].into();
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
