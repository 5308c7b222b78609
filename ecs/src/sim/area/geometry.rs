//! Where cells lie in continuous space, and how far apart they are.

use std::array;

use super::{Area, Neighbourhood, from_xyz};

/// From one row of hexagons to the next, where neighbours' centres are one apart: √3 / 2.
pub(in crate::sim) const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

impl<const N: usize> Area<N> {
    /// The position of a cell's centre. Those of cells that share a side are one apart. A square or a cube
    /// reaches from its coordinates to one more along each axis.
    #[inline]
    pub fn centre(self, cell: [u32; N]) -> [f64; N] {
        let centre = cell.map(|at| f64::from(at) + 0.5);
        if !self.is_hexagonal() {
            return centre;
        }
        from_xyz([centre[0] + 0.5 * f64::from(cell[1] % 2), centre[1] * ROW_HEIGHT, 0.0])
    }

    /// The cell that holds a position, which is the one with the nearest [`centre`](Self::centre). Returns
    /// `None` past an edge, or for a position that is not finite.
    #[inline]
    pub fn cell_at(self, position: [impl Into<f64> + Copy; N]) -> Option<[u32; N]> {
        let (position, mut cell) = (position.map(Into::into), [0; N]);
        let whole = match self.is_hexagonal() {
            true => from_xyz(hexagon_at(position[0], position[1])),
            false => position.map(f64::floor),
        };
        for (axis, at) in whole.into_iter().enumerate() {
            let len = f64::from(self.size[axis]);
            let wraps = self.wraps_along(axis) && !(0.0..len).contains(&at);
            let at = if wraps { at.rem_euclid(len) } else { at };
            cell[axis] = (0.0..len).contains(&at).then_some(at as u32)?;
        }
        Some(cell)
    }

    /// The fewest moves from one cell to another, if each goes to a cell of the neighbourhood and nothing
    /// is in the way. With a radius of zero that is `u32::MAX`, unless the cells are the same.
    ///
    /// # Panics
    /// If a cell is outside the area. The same goes for every method that takes a cell.
    #[inline]
    #[track_caller]
    pub fn distance(self, from: [u32; N], to: [u32; N], neighbourhood: Neighbourhood) -> u32 {
        let _ = (self.index(from), self.index(to));
        let gaps: [u32; N] = array::from_fn(|axis| {
            let gap = from[axis].abs_diff(to[axis]);
            if self.wraps_along(axis) { gap.min(self.size[axis] - gap) } else { gap }
        });
        let steps = match neighbourhood {
            _ if self.is_hexagonal() => {
                // In half cells. A step to another row goes half a cell along too.
                let gap = (2 * from[0] + from[1] % 2).abs_diff(2 * to[0] + to[1] % 2);
                let gap = if self.wraps_along(0) { gap.min(2 * self.size[0] - gap) } else { gap };
                gaps[1] + gap.saturating_sub(gaps[1]) / 2
            }
            Neighbourhood::Moore(_) => gaps.into_iter().fold(0, u32::max),
            Neighbourhood::VonNeumann(_) => gaps.into_iter().sum(),
        };
        match neighbourhood.radius() {
            0 if steps > 0 => u32::MAX,
            radius => steps.div_ceil(radius.max(1)),
        }
    }
}

/// The column and the row of the hexagon with the nearest centre, in a plane without edges.
#[inline]
fn hexagon_at(x: f64, y: f64) -> [f64; 3] {
    let above = (y / ROW_HEIGHT - 0.5).floor();
    let [first, second] = [above, above + 1.0].map(|row| {
        let shift = 0.5 * row.rem_euclid(2.0);
        let column = (x - shift).floor();
        let (across, down) = (x - (column + 0.5 + shift), y - (row + 0.5) * ROW_HEIGHT);
        (across * across + down * down, [column, row, 0.0])
    });
    if second.0 < first.0 { second.1 } else { first.1 }
}
