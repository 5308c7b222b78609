//! The trait that makes a struct a world.

use super::{Registry, State};

/// A struct that `world!` declares.
#[doc(hidden)]
pub trait Layout: Sized + 'static {
    /// A struct with a field for each archetype, subscription, resource and event type.
    type Store: 'static;
    /// The same fields, as loans.
    type Loans<'w>;
    /// Whether anything is tracked, indexed, related or an event. If not, the code for these
    /// features is left out.
    const WATCHED: bool;

    fn state(world: &Self) -> &State<Self>;
    fn state_mut(world: &mut Self) -> &mut State<Self>;
    fn lend(store: &mut Self::Store) -> Self::Loans<'_>;
    fn register(registry: &mut Registry<Self>);
    /// Made once, and shared by all worlds of this type.
    fn registry() -> &'static Registry<Self>;

    /// Called at the start of each run of a workload.
    #[inline(always)]
    fn begin_run(_world: &mut Self) {}

    /// With the feature `reflect`, the world type's `Model`.
    #[must_use]
    fn reflection() -> &'static dyn std::any::Any {
        &()
    }
}
