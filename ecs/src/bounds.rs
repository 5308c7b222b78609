//! The traits in the library's signatures, for generic code that must repeat a bound.
//!
//! They are sealed: they can be named but not implemented, and their hidden items may change.
//!
//! ```
//! use ecs::bounds::{EntityIn, QueryIn, ReadOnly};
//! use ecs::prelude::*;
//!
//! fn bury<W: World>(world: &mut W, ids: impl IntoIterator<Item: EntityIn<W>>) -> usize {
//!     ids.into_iter().filter(|&id| world.despawn(id)).count()
//! }
//!
//! fn count<W: World, Q: QueryIn<W> + ReadOnly>(world: &W) -> usize {
//!     world.query::<Q>().len()
//! }
//! # #[derive(Archetype)] struct Ship { fuel: u32 }
//! # world! { struct Sea { archetypes: [Ship] } }
//!
//! let mut sea = Sea::new();
//! let ships = sea.spawn_batch([1, 2, 3].map(|fuel| Ship { fuel }));
//! assert_eq!(bury(&mut sea, [ships[0], ships[0]]), 1);
//! assert_eq!(count::<_, query!(Ship { fuel })>(&sea), 2);
//! ```

pub use crate::names::id::TypedOrAny;
pub use crate::query::{QueryIn, QueryKey, QueryType, ReadOnly, Shuffles, Source, Term};
#[cfg(feature = "sim")]
pub use crate::sim::bounds::*;
#[cfg(feature = "spatial")]
pub use crate::spatial::bounds::*;
pub use crate::states::{HasState, Joins, Listed, StateOf};
pub use crate::system::SystemFn;
pub use crate::table::{ArchetypeOrFamily, CanCopy, Identifier, SlotIn};
pub use crate::world::{
    ColumnIn, ColumnName, Columns, ColumnsIn, EntityIn, Group, HasTrackedResource, IndexedLink,
    ListedIn, MemberIn, Target,
};
