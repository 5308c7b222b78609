//! What another crate needs to add to the library. The modules `sim`, `record` and `inspect` are built on
//! this and the rest of the public API.
//!
//! | to | see |
//! |---|---|
//! | read and change any world by name | the module `reflect` |
//! | make a system parameter | [`SystemParam`](macro@crate::SystemParam), [`Hook`], [`EntityHook`], [`Check`], [`Entities`] |
//! | make a parameter that knows whose turn it is | [`TakesTurns`], [`Actors`] |
//! | look at the whole world in a step | a function of `&Sim`, or [`IntoStep`](crate::IntoStep) for a type of your own |
//! | keep ids in a resource | [`Roster`], [`DeathWatch`] |
//! | give users one name to list | [`kit!`](crate::kit) |
//! | visit rows in an order of your own | [`Query::turns`](crate::Query::turns) |
//! | loop as the library does | [`vectorized`], [`par_chunks`], [`prefetch`] |

pub use crate::query::{Chance, EntityKey, Turn};
use crate::runtime::{simd, threads};
pub use crate::system::{Acting, After, Before, Check, Entities, EntityHook, Hook, SystemError};
use crate::table::{CanCopy, CloneFields};
pub use crate::turns::{Actors, TakesTurns};
pub use crate::world::{DeathWatch, Roster, SystemKey};
use crate::{HasArchetype, Id};

/// A clone of an entity's row, made field by field.
#[must_use]
pub fn clone_row<W: HasArchetype<A>, A: CanCopy>(world: &W, id: Id<A>) -> Option<A> {
    let state = W::state(world);
    let slot = state.rows::<A>().slot_of(id.raw)?;
    Some(A::from_values(A::Fields::cloned(W::columns(&state.store), slot, &state.tables)))
}

/// Calls `work`, compiled for the widest vectors that the library uses on this processor. Only what is inlined
/// into it gains, so mark a closure `#[inline(always)]`, and write its loop with `for`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    use simd::vectorized;
    vectorized!(_ => work())
}

/// Starts to load the cache line in which a value begins. Unlike a read, it holds nothing back.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    simd::prefetch(value);
}

/// Calls `work` with each chunk of `size` values, and the position of its first. Chunks go to threads if
/// they take long enough, and the feature `parallel` is on.
///
/// # Panics
/// If `size` is zero.
pub fn par_chunks<T: Send>(values: &mut [T], size: usize, work: impl Fn(&mut [T], usize) + Sync) {
    assert!(size != 0, "a chunk has at least one value");
    threads::share_pieces(values, size, &work);
}
