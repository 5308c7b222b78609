//! The first state of the steppe.

use std::fmt;

use anyhow::{Context, ensure};
use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, ViewLimits, Viewer};

use super::rules::{MAX_SPEED, newborn};
use super::{Cargo, Creature, Edge, Key, SIGHT, Scout, Steppe, SteppeResources, hash};
use crate::exchange::{Map, Progress, Region};

const CELL: i32 = 64;
const CREATURES_PER_SCOUT: u64 = 50;
/// A scout's limits: low enough to be reached, so that it has to choose whom to know and update.
pub const VIEW_LIMITS: ViewLimits = ViewLimits::new(16, 48);

/// What all regions of one run have in common.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "The map, the same for all regions")]
pub struct Settings {
    /// Regions from west to east
    #[arg(long, default_value_t = 2)]
    pub columns: u16,
    /// Regions from south to north
    #[arg(long, default_value_t = 2)]
    pub rows: u16,
    /// The width of a region
    #[arg(long, default_value_t = 4096)]
    pub side: u16,
    /// How many creatures each region starts with
    #[arg(long, default_value_t = 10_000)]
    pub creatures: u32,
    /// The bytes that one scout carries out of region 0-0, over its far corner
    #[arg(long, default_value_t = 0)]
    pub cargo: u32,
    /// Decides where the creatures start
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Settings {
    /// How the map is cut.
    ///
    /// # Errors
    /// If there are no regions, or they are too narrow.
    pub fn map(&self) -> anyhow::Result<Map> {
        let least = SIGHT + MAX_SPEED;
        ensure!(i32::from(self.side) >= least, "a region's side must be at least {least}");
        Ok(Map::new([self.columns, self.rows], self.side.into(), SIGHT.into())?)
    }

    /// A world with the creatures that start in these regions.
    ///
    /// # Errors
    /// If the map is too large.
    pub fn populate(&self, regions: impl IntoIterator<Item = Region>) -> anyhow::Result<Steppe> {
        let lineages = u64::from(self.columns) * u64::from(self.rows) * u64::from(self.creatures);
        ensure!(lineages <= 1 << 32, "{lineages} creatures are too many");
        let extent = |count: u16| i32::try_from(u32::from(count) * u32::from(self.side));
        let edge = [self.columns, self.rows].map(|count| extent(count).unwrap_or(i32::MAX));
        // The cells of the whole map, so that a viewer's cells mean the same in every region.
        let layout = GridLayout::bounded([0; 2], edge, CELL).context("the map is too large")?;
        ensure!(!edge.contains(&i32::MAX), "the map is too large");

        let (everyone, progress) = (Grid::new(layout), Progress::default());
        let mut steppe = Steppe::new(SteppeResources { everyone, edge: Edge(edge), progress });
        regions.into_iter().for_each(|region| self.settle(&mut steppe, region));
        Ok(steppe)
    }

    fn settle(&self, steppe: &mut Steppe, Region { column, row }: Region) {
        let (side, count) = (i32::from(self.side), u64::from(self.creatures));
        let first = (u64::from(column) * u64::from(self.rows) + u64::from(row)) * count;
        for lineage in first..first + count {
            let along = |axis, index: u16| {
                let offset = hash(hash(self.seed, lineage), axis) % u64::from(self.side);
                i32::from(index) * side + offset as i32
            };
            let mut creature = newborn(Key(lineage), [along(0, column), along(1, row)]);
            if lineage == 0 {
                creature = Creature { pos: [side - 1; 2], vel: [MAX_SPEED; 2], ..creature };
            }
            let id = steppe.spawn(creature);
            if lineage % CREATURES_PER_SCOUT == 0 {
                let viewer = Viewer::new(VIEW_LIMITS);
                steppe.subscribe(id, Scout { viewer, news: Vec::new(), diary: 0 });
            }
            if lineage == 0 {
                let goods = (0..self.cargo).map(|nth| hash(self.seed, nth.into()) as u8).collect();
                steppe.spawn(Cargo { bearer: Some(id), goods });
            }
        }
    }
}

/// What the [`Map`] does not say.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { creatures, cargo, seed, .. } = self;
        write!(f, "{creatures} creatures each, cargo {cargo}, seed {seed}")
    }
}
