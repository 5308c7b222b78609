//! The cells within one step of a cell, which most models look at, with less work than any radius needs.

use std::array;

use super::{Area, Neighbourhood, from_xyz, xyz};

/// The 27 cells of a cube have a bit each, and in octal a digit is a row. A square is the cube's lowest layer.
/// By axis: the cells that are a step back along it.
const BACK: [u32; 3] = [0o111_111_111, 0o007_007_007, 0o000_000_777];
const STRIDES: [u32; 3] = [1, 3, 9];

#[derive(Clone)]
pub(super) struct Touching<const N: usize> {
    /// By axis: the coordinate a step back, the centre's, and that a step on.
    coordinates: [[u32; 3]; N],
    left: u32,
}

impl<const N: usize> Area<N> {
    /// Each side must have three cells or more.
    #[inline(always)]
    pub(super) fn touching(self, cell: [u32; N], neighbourhood: Neighbourhood) -> Touching<N> {
        let mut left = match (neighbourhood, N) {
            _ if self.is_hexagonal() => [0o353, 0o656][cell[1] as usize % 2],
            (Neighbourhood::Moore(_), 2) => 0o757,
            (Neighbourhood::Moore(_), _) => 0o777_757_777,
            (Neighbourhood::VonNeumann(_), 2) => 0o252,
            (Neighbourhood::VonNeumann(_), _) => 0o020_252_020,
        };
        let coordinates = array::from_fn(|axis| {
            let (at, last) = (cell[axis], self.size[axis] - 1);
            let outside = u32::from(at == 0) | u32::from(at == last) << (2 * STRIDES[axis]);
            left &= if self.wraps_along(axis) { !0 } else { !(outside * BACK[axis]) };
            [if at == 0 { last } else { at - 1 }, at, if at == last { 0 } else { at + 1 }]
        });
        Touching { coordinates, left }
    }
}

impl<const N: usize> Touching<N> {
    #[inline(always)]
    fn cell(&self, bit: u32) -> [u32; N] {
        array::from_fn(|axis| self.coordinates[axis][(bit / STRIDES[axis] % 3) as usize])
    }
}

impl<const N: usize> Iterator for Touching<N> {
    type Item = [u32; N];

    #[inline(always)]
    fn next(&mut self) -> Option<[u32; N]> {
        let bit = self.left.trailing_zeros();
        self.left &= self.left.checked_sub(1)?;
        Some(self.cell(bit))
    }

    /// Unlike `next`, this needs no division, and its branches are the same for most cells.
    #[inline(always)]
    fn fold<B, F: FnMut(B, [u32; N]) -> B>(self, mut folded: B, mut add: F) -> B {
        let ([xs, ys, zs], mut left) = (xyz(self.coordinates, [0; 3]), self.left);
        for &z in &zs[..if N == 3 { 3 } else { 1 }] {
            for y in ys {
                for x in xs {
                    if left & 1 != 0 {
                        folded = add(folded, from_xyz([x, y, z]));
                    }
                    left >>= 1;
                }
            }
        }
        folded
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.left.count_ones() as usize;
        (len, Some(len))
    }
}
