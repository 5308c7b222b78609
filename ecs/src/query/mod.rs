//! Loops over the rows that match some terms.
//!
//! `query!` expands to a type built from [`Fetch`]es. A [`Term`] borrows columns or sets of one
//! table; a [`Source`] is a table with its terms, or several of those end to end.

mod chunks;
mod columns;
mod either;
mod entry;
mod fetch;
mod filters;
mod identity;
mod iter;
mod key;
mod maybe;
mod parallel;
#[expect(clippy::module_inception, reason = "named for the type that it defines")]
mod query;
mod queryable;
mod select;
mod tuples;
mod walk;

pub(crate) use columns::column_access;
pub use columns::{Read, Tick, Write};
pub use either::Either;
pub use entry::{Entry, EntryOf, IfAbsent, IfPresent, Regardless};
pub use fetch::{Commit, Fetch, Lend, Peek, Phase, Share, Slice, Source, Term};
pub use filters::{Changed, Has, Where, With, Without};
pub use identity::{AnyIdOf, IdOf, SlotOf};
pub use iter::{Iter, Runs};
pub use maybe::Maybe;
pub use parallel::{Collected, Workers};
pub use query::{DisjointError, Query};
pub use queryable::Queryable;
pub use select::Select;
pub use tuples::Filtered;

pub(crate) use crate::world::Lending;

#[cfg(feature = "spatial")]
pub(crate) use self::{
    either::EitherView,
    key::{Locate, QueryKey, Several},
    queryable::{QueryType, ReadOnly},
    walk::Walk,
};
