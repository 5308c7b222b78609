//! The frames of `--gif`.

use std::borrow::Borrow;
use std::io::Write;

use super::Outcome;

const PIXELS: u16 = 400;
/// The longest side that is shown whole.
const MAX_SIDE: f64 = 200.0;
/// The ground, and then the colours that `square` takes.
const COLOURS: [[u8; 3]; 7] = [
    [24, 26, 32],
    [86, 180, 233],
    [213, 94, 0],
    [0, 158, 115],
    [240, 228, 66],
    [204, 121, 167],
    [240, 240, 240],
];
/// A field's values go from the ground to this colour, in so many steps.
const BRIGHTEST: [u8; 3] = [40, 110, 60];
const SHADES: u8 = 16;

/// A frame of a film.
#[derive(Debug)]
pub struct Canvas {
    /// An index into the palette for each.
    pixels: Vec<u8>,
    scale: f64,
}

impl Canvas {
    pub(super) fn new() -> Self {
        Self { pixels: vec![0; usize::from(PIXELS).pow(2)], scale: f64::from(PIXELS) / 100.0 }
    }

    /// Says how long a side of the world is, for what is drawn next. Of a side over 200, a corner is shown. A
    /// field, a lattice or a grid has said so already; without those it is 100.
    pub fn show(&mut self, side: f64) {
        self.scale = f64::from(PIXELS) / side.min(MAX_SIDE);
    }

    /// Draws a square in one of six colours: blue, red, green, yellow, pink and white, from zero on.
    pub fn square(&mut self, corner: [impl Into<f64>; 2], width: f64, colour: u8) {
        self.fill(corner.map(Into::into), width, 1 + colour % (COLOURS.len() as u8 - 1));
    }

    /// Draws a [`square`](Self::square) for each of some cells.
    pub fn cells(&mut self, cells: impl IntoIterator<Item: Borrow<[u32; 2]>>, colour: u8) {
        cells.into_iter().for_each(|cell| self.square(*cell.borrow(), 1.0, colour));
    }

    /// Draws a cell of a field, with a share from zero to one.
    pub(super) fn shade(&mut self, corner: [f64; 2], share: f64) {
        self.fill(corner, 1.0, COLOURS.len() as u8 + (share * f64::from(SHADES - 1)).round() as u8);
    }

    pub(super) fn is_in_view(corner: [f64; 2]) -> bool {
        corner.iter().all(|&at| at < MAX_SIDE)
    }

    fn fill(&mut self, corner: [f64; 2], width: f64, index: u8) {
        let pixel = |at: f64| usize::from(PIXELS).min((at * self.scale) as usize);
        let [columns, rows] =
            corner.map(|at| pixel(at)..pixel(at + width).max(pixel(at + 1.0 / self.scale)));
        for row in rows.filter(|_| !columns.is_empty()) {
            self.pixels[row * usize::from(PIXELS)..][columns.clone()].fill(index);
        }
    }
}

/// Writes a film of the canvases.
pub(super) fn write(to: &mut dyn Write, canvases: Vec<Canvas>) -> Outcome {
    let shade = |nth: u8| {
        let blend = |low: u8, high: u8| {
            low + (u16::from(high - low) * u16::from(nth) / u16::from(SHADES - 1)) as u8
        };
        [0, 1, 2].map(|part| blend(COLOURS[0][part], BRIGHTEST[part]))
    };
    let palette = Vec::from_iter(COLOURS.into_iter().chain((0..SHADES).map(shade)));
    super::files::write_gif(
        to,
        PIXELS,
        palette.as_flattened(),
        canvases.into_iter().map(|it| it.pixels),
    )
}
