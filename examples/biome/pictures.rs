//! The population plot and the film.

use plotters::prelude::*;

use super::driver::Biome;
use super::{Land, Species};
use crate::support::Outcome;

/// An SVG with a line for each species.
pub fn plot<W>(species: &[Species<W>], history: &[Vec<usize>]) -> Outcome<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (640, 320)).into_drawing_area();
    area.fill(&WHITE)?;
    let most = history.iter().flatten().copied().max().unwrap_or(0);
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .margin_right(24)
        .x_label_area_size(36)
        .y_label_area_size(64)
        .build_cartesian_2d(0..(history.len() - 1).max(1), 0..most + most / 10 + 1)?;
    chart.configure_mesh().max_light_lines(1).x_desc("tick").y_desc("population").draw()?;
    for (kind, species) in species.iter().enumerate() {
        let [red, green, blue] = species.color;
        let style = RGBColor(red, green, blue).stroke_width(2);
        let points = history.iter().map(|counts| counts[kind]).enumerate();
        chart
            .draw_series(LineSeries::new(points.step_by(history.len().div_ceil(600)), style))?
            .label(species.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart.configure_series_labels().background_style(WHITE).border_style(BLACK).draw()?;
    drop((chart, area));
    Ok(svg)
}

/// Frames of the last ticks of a run, a palette index to a pixel.
pub struct Film {
    palette: Vec<u8>,
    frames: Vec<Vec<u8>>,
    ticks_seen: u32,
}

impl Film {
    pub const TICKS: u32 = 120;
    const TICKS_PER_FRAME: u32 = 3;
    const PIXELS: u16 = 320;
    /// The most land that it shows, along each side.
    const MAX_VIEW: f32 = 100.0;
    const SOIL: [u8; 3] = [0x1c, 0x24, 0x1c];

    /// Until it has watched a tick, it shows the world as it is now.
    pub fn new<W: Biome>(world: &W, species: &[Species<W>]) -> Self {
        let palette = [Self::SOIL].into_iter().chain(species.iter().map(|it| it.color)).flatten();
        Self { palette: palette.collect(), frames: vec![Self::draw(world, species)], ticks_seen: 0 }
    }

    pub fn watch<W: Biome>(&mut self, world: &W, species: &[Species<W>]) {
        if self.ticks_seen == 0 {
            self.frames.clear();
        }
        if self.ticks_seen.is_multiple_of(Self::TICKS_PER_FRAME) {
            self.frames.push(Self::draw(world, species));
        }
        self.ticks_seen += 1;
    }

    /// Each species is drawn over those before it, and one pixel wider.
    fn draw<W: Biome>(world: &W, species: &[Species<W>]) -> Vec<u8> {
        let side = usize::from(Self::PIXELS);
        let scale = f32::from(Self::PIXELS) / world.resource::<Land>().side.min(Self::MAX_VIEW);
        let mut pixels = vec![0; side * side];
        for (color, species) in (1_u8..).zip(species) {
            (species.members)(world, &mut |_, pos| {
                let [columns, rows] = (pos * scale)
                    .to_array()
                    .map(|at| at as usize..side.min(at as usize + usize::from(color)));
                for row in rows {
                    columns.clone().for_each(|column| pixels[row * side + column] = color);
                }
            });
        }
        pixels
    }

    pub fn encode(self) -> Outcome<Vec<u8>> {
        let mut encoder = gif::Encoder::new(Vec::new(), Self::PIXELS, Self::PIXELS, &self.palette)?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for pixels in self.frames {
            let frame = gif::Frame::from_indexed_pixels(Self::PIXELS, Self::PIXELS, pixels, None);
            encoder.write_frame(&gif::Frame { delay: 8, ..frame })?;
        }
        Ok(encoder.into_inner()?)
    }
}
