//! The bounds that `world!` implements: where each table, resource and queue is.

use super::{Events, Layout, State};
use crate::storage::{LazyLoan, Loan};
use crate::table::ArchetypeOrFamily;
use crate::{Archetype, Subscription, World};

/// The bound for "this world lists the archetype `A`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the archetype `{A}`",
    label = "add `{A}` to `archetypes: [..]` in `world!`"
)]
pub trait HasArchetype<A: Archetype>: World {
    #[doc(hidden)]
    const TABLE: usize;
    #[doc(hidden)]
    fn columns(store: &Self::Store) -> &A::Columns;
    #[doc(hidden)]
    fn columns_mut(store: &mut Self::Store) -> &mut A::Columns;
    #[doc(hidden)]
    fn columns_loan<'a, 'w>(
        loans: &'a mut Self::Loans<'w>,
    ) -> &'a mut LazyLoan<'w, A::Columns, A::Loans<'w>>;
}

/// The bound for "the world `W` lists this archetype, or every member of this family".
#[diagnostic::on_unimplemented(
    message = "the world `{W}` does not list `{Self}`",
    label = "add what is missing to `archetypes: [..]` in `world!`"
)]
pub trait ListedIn<W: Layout>: ArchetypeOrFamily {
    /// By member.
    #[doc(hidden)]
    const TABLES: &'static [usize];
}

impl<W: HasArchetype<A>, A: Archetype> ListedIn<W> for A {
    const TABLES: &'static [usize] = &[W::TABLE];
}

/// The bound for "this world lists the subscription `S` under the archetype `A`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the subscription `{S}` under `{A}`",
    label = "write `{A}({S}, ..)` in `archetypes: [..]` in `world!`"
)]
pub trait HasSubscription<A: Archetype, S: Subscription>: HasArchetype<A> {
    #[doc(hidden)]
    const POSITION: usize;
    #[doc(hidden)]
    fn payloads(store: &Self::Store) -> &S::Columns;
    #[doc(hidden)]
    fn payloads_mut(store: &mut Self::Store) -> &mut S::Columns;
    #[doc(hidden)]
    fn payloads_loan<'a, 'w>(
        loans: &'a mut Self::Loans<'w>,
    ) -> &'a mut LazyLoan<'w, S::Columns, S::Loans<'w>>;
}

/// The bound for "this world lists the resource `R`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the resource `{R}`",
    label = "add `name: {R}` to `resources: {{ .. }}` in `world!`"
)]
pub trait HasResource<R: 'static>: World {
    /// The resource's position among the resources, if it is tracked.
    #[doc(hidden)]
    const TRACKED: Option<usize> = None;

    #[doc(hidden)]
    fn stored(store: &Self::Store) -> &R;
    #[doc(hidden)]
    fn stored_mut(store: &mut Self::Store) -> &mut R;
    #[doc(hidden)]
    fn stored_loan<'a, 'w>(loans: &'a mut Self::Loans<'w>) -> &'a mut Loan<'w, R>;
}

/// The bound for "this world lists the resource `R` as `#[ecs(tracked)]`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not track the resource `{R}`",
    label = "write `#[ecs(tracked)] name: {R}` in `resources: {{ .. }}` in `world!`"
)]
pub trait HasTrackedResource<R: 'static>: HasResource<R> {}

impl<W: Layout> State<W> {
    /// Counts a change of a resource, if it is tracked.
    #[inline]
    pub(crate) fn count_write<R: 'static>(&mut self, has_changed: bool)
    where
        W: HasResource<R>,
    {
        if let Some(at) = W::TRACKED {
            *self.resource_writes[at].get_mut() += u64::from(has_changed);
        }
    }
}

/// The bound for "this world lists the event `E`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the event `{E}`",
    label = "add `{E}` to `events: [..]` in `world!`"
)]
pub trait HasEvent<E: 'static>: World {
    #[doc(hidden)]
    fn queue(store: &Self::Store) -> &Events<E>;
    #[doc(hidden)]
    fn queue_mut(store: &mut Self::Store) -> &mut Events<E>;
    #[doc(hidden)]
    fn queue_loan<'a, 'w>(loans: &'a mut Self::Loans<'w>) -> &'a mut Loan<'w, Events<E>>;
}
