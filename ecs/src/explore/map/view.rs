//! The part of a world that a screen shows.

use serde::Serialize;

use crate::explore::call::{Frame, Refusal};

const MAX_SIDE: u16 = 4096;

pub(super) type Point = [f64; 2];

/// The least corner, and the greatest.
#[derive(Clone, Copy, Serialize)]
pub(in crate::explore) struct Rect(pub(super) Point, pub(super) Point);

impl Rect {
    /// It holds every finite point.
    pub(super) const ALL: Self = Self([f64::MIN; 2], [f64::MAX; 2]);

    pub(super) fn around([x, y]: Point, [across, down]: Point) -> Self {
        Self([x - across, y - down], [x + across, y + down])
    }

    #[inline(always)]
    pub(super) fn contains(&self, [x, y]: Point) -> bool {
        (x >= self.0[0]) & (x <= self.1[0]) & (y >= self.0[1]) & (y <= self.1[1])
    }

    /// From zero at the least corner, to the most at the greatest.
    #[inline(always)]
    pub(super) fn place_of(&self, point: Point) -> [u16; 2] {
        [0, 1].map(|axis| {
            ((point[axis] - self.0[axis]) * (f64::from(u16::MAX) / self.size()[axis])) as u16
        })
    }

    pub(super) fn size(self) -> Point {
        [0, 1].map(|axis| self.1[axis] - self.0[axis])
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(
            [0, 1].map(|axis| self.0[axis].min(other.0[axis])),
            [0, 1].map(|axis| self.1[axis].max(other.1[axis])),
        )
    }

    /// A little larger, with round corners, so that it stays the same while its contents move.
    pub(super) fn rounded(self) -> Self {
        let longest = self.size().into_iter().fold(0.0, f64::max);
        let step = if longest > 0.0 { (longest / 4.0).log2().floor().exp2() } else { 1.0 };
        Self(
            self.0.map(|it| ((it / step).ceil() - 1.0) * step),
            self.1.map(|it| ((it / step).floor() + 1.0) * step),
        )
    }
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct View {
    /// The centre.
    x: f64,
    y: f64,
    /// Pixels for each unit.
    pub(super) scale: f64,
    width: u16,
    height: u16,
}

impl View {
    /// What is not asked for is chosen so that all of `bounds` shows.
    pub(super) fn new(asked: &Frame, bounds: Rect, centre: Option<Point>) -> Result<Self, Refusal> {
        let (width, height) = (asked.width.unwrap_or(800), asked.height.unwrap_or(600));
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(Refusal::bad(format_args!(
                "`width` and `height` are from 1 to {MAX_SIDE}"
            )));
        }
        let [across, down] = bounds.size();
        let scale =
            asked.scale.unwrap_or(0.96 * (f64::from(width) / across).min(f64::from(height) / down));
        let middle = [
            asked.x.unwrap_or(bounds.0[0] + across / 2.0),
            asked.y.unwrap_or(bounds.0[1] + down / 2.0),
        ];
        let [x, y] = centre.filter(|&it| Rect::ALL.contains(it)).unwrap_or(middle);
        if !(Rect::ALL.contains([x, y]) && scale > 0.0 && scale.is_normal()) {
            return Err(Refusal::bad("`x` and `y` must be finite, and `scale` above zero"));
        }
        Ok(Self { x, y, scale, width, height })
    }

    /// In pixels, with a margin for what reaches into the screen from outside.
    pub(super) fn pixels(self) -> Point {
        [self.width, self.height].map(|side| f64::from(side) + 16.0)
    }

    pub(super) fn window(self) -> Rect {
        Rect::around([self.x, self.y], self.pixels().map(|side| side / self.scale / 2.0))
    }
}
