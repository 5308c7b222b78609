//! Loops over the rows that match some terms.
//!
//! `query!` expands to a type built from [`Term`]s, each of which borrows columns or sets of one
//! table. A [`Source`] is a table with its terms, or several of those end to end.

mod census;
mod changed;
mod chunks;
mod column;
mod either;
mod entry;
#[cfg_attr(debug_assertions, allow(dead_code))]
mod gait;
mod held_flags;
mod identity;
mod iter;
mod loops;
mod maybe;
mod members;
mod parallel;
mod pick;
#[cfg_attr(not(debug_assertions), allow(dead_code, unused_imports))]
mod plain;
#[expect(clippy::module_inception, reason = "named for the type that it defines")]
mod query;
mod queryable;
mod select;
mod source;
mod term;
mod tick;
mod tiled;
mod tuples;
mod turns;
mod walk;
#[cfg_attr(debug_assertions, allow(dead_code))]
mod wide;

// A branch on `cfg!` would not do, since rustc follows the calls in both arms for each loop.
#[cfg(debug_assertions)]
use plain as drive;
#[cfg(not(debug_assertions))]
use wide as drive;

pub use census::Memo;
pub use changed::Changed;
pub use column::{Read, Write};
pub use drive::Width;
pub(crate) use drive::enter;
pub use either::Either;
pub(crate) use entry::ENTRY_OF_STATE;
pub use entry::{Entry, EntryOf};
pub use gait::Gait;
pub use identity::{AnyIdOf, IdOf, Late, SlotOf};
pub use iter::{Iter, Runs};
pub use maybe::Maybe;
pub use members::{Covers, Has, With, Without};
pub use parallel::{Collected, Workers};
pub use pick::{Candidates, Chance};
pub(crate) use pick::{matches, pick};
pub use query::{DisjointError, Query};
pub use queryable::{QueryIn, QueryItem, QueryType, Queryable, ReadOnly};
pub use select::Select;
pub(crate) use source::Kernel;
pub use source::{QueryKey, Source};
pub use term::{InSystem, Lend, Outside, Shape, SharedView, Term};
pub use tick::Tick;
pub use tiled::{EntityKey, Keying, LendTiles, ReadFrom, TileView, Tiled, TiledSource, Tiling};
pub use tuples::Filtered;
pub use turns::{Shuffles, Turn};

pub(crate) use self::{either::Alike, source::Several, term::stepped};
pub(crate) use either::EitherView;
pub(crate) use term::word_of;
pub(crate) use walk::Walk;
