//! Running systems for one entity tile by tile.

mod planner;
mod prefetch;
mod run;
mod schedule;

pub(super) use self::planner::Planned;
pub(super) use self::run::TileRun;
