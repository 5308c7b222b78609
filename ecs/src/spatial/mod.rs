//! Finding entities by position, and telling each viewer what it needs to know.
//!
//! A [`GridLayout`] cuts a plane into squares, or a box into cubes. A [`CellSnapshot`] is a copy of some
//! positions in cell order, and works without a world. In a world, a [`Grid`] is a resource that
//! keeps such a snapshot up to date, and a system reads it through [`Near`]. Both have the methods
//! of [`Search`], and both can serve a [`Viewer`]. Entities that take turns search through [`Around`].
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::spatial::{Grid, GridLayout, Near, Search, grid};
//!
//! #[derive(Archetype)]
//! struct Creature { pos: [f32; 2] }
//! subscription! { struct Grass; }
//!
//! type Pasture = grid!(Creature { pos }, with Grass);
//!
//! world! {
//!     struct Sim { archetypes: [Creature(Grass)], resources: { pasture: Pasture } }
//! }
//!
//! #[system]
//! fn graze(
//!     grazers: query!(Creature { pos }, without Grass),
//!     pasture: Near<Pasture>,
//!     mut eaten: Despawner<Creature>,
//! ) {
//!     for pos in &grazers {
//!         if let Some(tuft) = pasture.nearest(pos, 2.0) {
//!             eaten.despawn(tuft.slot);
//!         }
//!     }
//! }
//!
//! let layout = GridLayout::bounded([0.0, 0.0], [100.0, 100.0], 4.0)?;
//! let mut sim = Sim::new(SimResources { pasture: Grid::new(layout) });
//! let tuft = sim.spawn_with(Creature { pos: [10.0, 10.0] }, Grass);
//! sim.spawn(Creature { pos: [11.0, 10.0] });
//! workload![graze].run(&mut sim);
//! assert!(!sim.contains(tuft));
//! # Ok::<(), ecs::spatial::LayoutError>(())
//! ```
//!
//! # Rules
//!
//! The first two axes are horizontal. A distance is over all axes. A radius is horizontal in a flat
//! layout, and over all axes in a [cubic](GridLayout::cubic) one.
//!
//! | case | rule |
//! |---|---|
//! | at exactly the radius | Found: the test is `dx² + dy² <= radius²`, with `+ dz²` in a cubic layout, in the coordinates' own arithmetic. |
//! | on the edge between two cells | In the higher cell. On the upper bound: in the last cell, or the first if the layout wraps. |
//! | outside a bounded layout | In the nearest cell, at its true position. Every search still finds it. |
//! | outside a wrapping layout | Wrapped into it. Distances take the shorter way round. |
//! | a NaN or infinite position | In no cell and never found; [`Search::unplaced`] counts it. |
//! | a NaN or infinite centre, a NaN or negative radius | Nothing is found. An infinite radius finds everything. |
//! | a box with a NaN corner or with `min > max`; a segment with an end that is not finite | Nothing is found. |
//! | at exactly the radius from a segment | Found. That test is in `f64`, whatever the coordinates. |
//! | the order of hits | By cell. It follows from the positions and the order of the rows, and not from earlier updates or from threads. |
//! | equal distances | The lower id is the nearer, or with [`Search::keyed_by`] the lower key. |

// Each module uses only the modules before it.
mod geometry;

mod index;

mod search;

mod grid;
mod moving;
mod view;

#[cfg(feature = "persist")]
mod saving;

pub use self::geometry::coord::Coord;
pub use self::geometry::error::{LayoutError, MAX_CELLS};
pub use self::geometry::layout::{Cell, GridLayout};
#[cfg(feature = "replicate")]
pub(crate) use self::geometry::number::nearest_whole;
pub use self::geometry::position::{Point, Position};
pub use self::grid::any_slot::AnySlot;
#[doc(hidden)]
pub use self::grid::columns::GridColumn;
pub use self::grid::per_entity::PerEntity;
pub use self::grid::resource::{Grid, Near, Spatial};
pub use self::index::snapshot::CellSnapshot;
pub use self::moving::around::{Around, Sighting};
pub use self::search::api::{Found, Keyed, Occupants, Search};
pub use self::search::hits::{Hit, Hits};
pub use self::search::neighbours::{Neighbour, Neighbours};
pub use self::search::pairs::NeighbourScratch;
pub use self::view::cells::CellSubscription;
pub use self::view::viewer::{ViewLimits, ViewScratch, ViewUpdate, Viewer};
#[cfg(feature = "replicate")]
pub(crate) use self::{geometry::z_order, grid::resource::SourceOf};
#[doc(inline)]
pub use crate::__grid as grid;

pub(crate) mod bounds {
    pub use super::geometry::number::Distance;
    pub use super::grid::resource::{GridQuery, GridType};
    pub use super::grid::source::{GridSource, GridSourceIn};
    pub use super::index::carried::Carried;
}

/// The type of a [`Grid`], written as a read-only [`query!`](crate::query) for the positions.
///
/// | source | |
/// |---|---|
/// | `grid!(Creature { pos })` | one column of a [`Position`] type |
/// | `grid!(Boid { pos, vel, mass })` | that, and up to eight `Copy` columns that the grid [carries](Found::carried) |
/// | `grid!(Unit { [x, y, depth] })` | a column for each axis |
/// | `grid!(Fish { [x, y], mass })` | two axes, and a carried column |
/// | `grid!(Unit { x, y })` | axes alone need no brackets if they are two, or are called `x, y, z` or `x, y, height` |
/// | `grid!(Creature { pos }, with Grass, without Burnt)` | only some rows |
/// | `grid!(Player \| Npc { pos })` | several archetypes; hits have an `AnyId` and an [`AnySlot`] |
#[doc(hidden)]
#[macro_export]
macro_rules! __grid {
    ($($source:tt)*) => {
        $crate::spatial::Grid<$crate::__private::grid_source!([$crate] 'static, $($source)*)>
    };
}
