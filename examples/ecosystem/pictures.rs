//! The film.

use std::io::Write;

use ecs::prelude::*;
use ecs::study::files;

use super::{Creature, Land, Species};
use crate::support::Outcome;

/// The frame that is being drawn, a palette index to a pixel. It is no part of the simulation.
#[derive(Default)]
pub struct Canvas(Vec<u8>);

const PIXELS: u16 = 320;
/// The most land that a frame shows, along each side.
const MAX_VIEW: f32 = 100.0;

/// A species' colour is also its width in pixels, so that each shows over those before it.
#[system]
pub fn paint<S: Subscription>(
    creatures: query!(Creature { pos }, with S),
    land: Res<Land>,
    color: Config<u8>,
    mut canvas: ResMut<Canvas>,
) {
    let (side, scale) = (usize::from(PIXELS), f32::from(PIXELS) / land.side.min(MAX_VIEW));
    canvas.0.resize(side * side, 0);
    for pos in &creatures {
        let stretch = |at: f32| at as usize..side.min(at as usize + usize::from(*color));
        let [columns, rows] = (*pos * scale).to_array().map(stretch);
        for row in rows {
            columns.clone().for_each(|column| canvas.0[row * side + column] = *color);
        }
    }
}

/// Frames of the last ticks of a run.
pub struct Film<W: World> {
    draw: Workload<W>,
    palette: Vec<u8>,
    frames: Vec<Vec<u8>>,
    ticks_seen: u32,
}

impl<W: HasResource<Canvas>> Film<W> {
    pub const TICKS: u32 = 120;
    const TICKS_PER_FRAME: u32 = 3;
    const SOIL: [u8; 3] = [0x1c, 0x24, 0x1c];

    /// Until it has watched a tick, it shows the world as it is now.
    pub fn new(world: &mut W, species: &[Species<W>]) -> Self {
        let layers = (1..).zip(species).map(|(color, species)| (species.paint)(color));
        let draw = layers.fold(workload![], |all, layer| workload![all, layer]);
        let palette = [Self::SOIL].into_iter().chain(species.iter().map(|it| it.color)).flatten();
        let mut film = Self { draw, palette: palette.collect(), frames: Vec::new(), ticks_seen: 0 };
        film.add_frame(world);
        film
    }

    pub fn watch(&mut self, world: &mut W) {
        if self.ticks_seen == 0 {
            self.frames.clear();
        }
        if self.ticks_seen.is_multiple_of(Self::TICKS_PER_FRAME) {
            self.add_frame(world);
        }
        self.ticks_seen += 1;
    }

    fn add_frame(&mut self, world: &mut W) {
        // Unlike `run`, this leaves the simulation's course as it is.
        self.draw.observe(world);
        self.frames.push(std::mem::take(&mut world.resource_mut::<Canvas>().0));
    }

    pub fn write(self, to: &mut dyn Write) -> Outcome {
        files::write_gif(to, PIXELS, &self.palette, self.frames)
    }
}
