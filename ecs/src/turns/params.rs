//! What a parameter needs to work on the entity whose turn it is.

use std::marker::PhantomData;

use crate::names::access::{Accesses, Side};
use crate::system::{Acting, Param, ParamIn};
use crate::table::{ArchetypeOrFamily, Archetypes};
use crate::world::{Layout, Lender, ListedIn};

/// A [`SystemParam`](macro@crate::SystemParam) with `#[ecs(turns)]`, which is told of each turn of a
/// `#[system(turns)]`. The `Here` of the feature `sim` is made so.
pub trait TakesTurns {
    /// Called before the system's body.
    fn begin_turn(&mut self, acting: &impl Acting);
}

/// A part of a parameter that only a `#[system(turns)]` can take, and only if its entities are of the
/// archetype or family `A`. The compiler checks both.
#[derive(Debug)]
pub struct Actors<A>(PhantomData<fn() -> A>);

impl<A: ArchetypeOrFamily> Param for Actors<A> {
    type Item<'w> = Self;
    type Kept = ();
    const ACCESSES: &'static Accesses = &Accesses::As(Side::Actor, A::Members::ROWS);
}

impl<W: Layout, C, A: ListedIn<W>> ParamIn<W, C> for Actors<A> {
    #[inline(always)]
    fn lend<'w>((): &'w mut (), _: &'w C, _: &mut Lender<'_, 'w, W>) -> Self {
        Self(PhantomData)
    }
}

/// The `each!` of a system of turns, for the aliasing checks.
#[doc(hidden)]
pub struct OwnRow<E>(PhantomData<E>);

impl<E: Param> Param for OwnRow<E> {
    type Item<'w> = Self;
    type Kept = ();
    const ACCESSES: &'static Accesses = &Accesses::As(Side::Own, E::ACCESSES);
}
