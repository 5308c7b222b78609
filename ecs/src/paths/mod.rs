//! Distances and shortest paths: round obstacles in an [`Area`](crate::sim::Area), and with the feature
//! `relation` over the pairs of a relation. Among paths that are equally short, every build finds the same.
//!
//! ```
//! use ecs::paths::AreaPaths;
//! use ecs::sim::{Field, VonNeumann};
//!
//! let maze = Field::from_rows([".#.", ".#.", "..."].map(str::chars))?;
//! let (area, is_open) = (maze.area(), |cell| maze[cell] == '.');
//!
//! let path = area.path([0, 0], [2, 0], VonNeumann(1), is_open).ok_or("there is no way")?;
//! assert_eq!((path.len(), path[0]), (6, [0, 1]));
//! assert_eq!(area.distances([[2, 0]], VonNeumann(1), is_open)[[0, 0]], Some(6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each uses only those before it.
mod cost;

mod area;
#[cfg(feature = "relation")]
mod relation;

pub use self::area::AreaPaths;
#[cfg(feature = "relation")]
pub use self::relation::PairPaths;
