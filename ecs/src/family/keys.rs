//! A family's ids and slots, wherever an archetype's are taken.

use std::fmt;
use std::marker::PhantomData;

use super::Family;
use crate::names::id::RawId;
use crate::names::id_text::{self, ParseIdError};
use crate::names::label::short_name;
use crate::query::{QueryKey, Several};
use crate::sealed::Sealed;
use crate::table::{Archetypes, Handle, Identifier, Member, Overlaps, Packing};
use crate::world::{Layout, SubscriptionAt};
use crate::{AnyId, Archetype, HasSubscription, Key, Subscription};

/// A [`Slot`](crate::Slot) in any member of the family `F`. It is a [`Key`] for the family and for
/// each member, and finds nothing in a member that the slot is not of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot<'w, F> {
    pub(crate) member: u32,
    pub(crate) index: u32,
    borrow: PhantomData<(&'w (), F)>,
}

impl<'w, F: Family> Slot<'w, F> {
    /// The member's slot, if this slot is of the archetype `A`.
    #[must_use]
    #[inline]
    pub fn downcast<A: Archetype + Overlaps<F>>(self) -> Option<crate::Slot<'w, A>> {
        A::member(self.member as usize).map(|_| crate::Slot::new(self.index as usize))
    }
}

impl<F: Family> fmt::Debug for Slot<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", F::Members::label(self.member as usize).name(), self.index)
    }
}

#[diagnostic::do_not_recommend]
impl<F: Family> Sealed for F {}

#[diagnostic::do_not_recommend]
impl<F: Family> Identifier for F {
    type Of = F;
    type Slot<'w> = Slot<'w, F>;

    const PACKING: Packing = Packing::of(F::Members::LEN);

    #[inline(always)]
    fn from_parts(member: usize, id: RawId) -> F {
        F::join(member, id)
    }

    #[inline(always)]
    fn parts(self) -> (usize, RawId) {
        self.to_parts()
    }

    #[inline(always)]
    fn slot<'w>(member: usize, slot: usize) -> Slot<'w, F> {
        Slot { member: member as u32, index: slot as u32, borrow: PhantomData }
    }
}

#[diagnostic::do_not_recommend]
impl<F: Family> From<F> for AnyId {
    #[inline]
    fn from(id: F) -> Self {
        F::to_any(id)
    }
}

#[doc(hidden)]
pub fn parse_family<F: Family>(text: &str) -> Result<F, ParseIdError> {
    let (name, raw) = id_text::split(text)?;
    let member = F::Members::position(&|archetype| id_text::is_called(archetype, name));
    member
        .map(|member| F::join(member, raw))
        .ok_or_else(|| ParseIdError::not_of(text, &short_name::<F>()))
}

impl AnyId {
    /// The family's id, if this id is of a member of `F`.
    #[must_use]
    #[inline]
    pub fn in_family<F: Family>(self) -> Option<F> {
        Key::<F>::handle(self).map(|it| F::join(it.member, self.raw))
    }
}

#[diagnostic::do_not_recommend]
impl<F: Family, X: Overlaps<F>> Key<X> for F {
    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        let (member, id) = self.parts();
        Some(Handle::id(X::member(member)?, id))
    }
}

#[diagnostic::do_not_recommend]
impl<F: Family, X: Overlaps<F>> Key<X> for Slot<'_, F> {
    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        Some(Handle::slot(X::member(self.member as usize)?, self.index as usize))
    }
}

#[diagnostic::do_not_recommend]
impl<F: Family> QueryKey<Several> for F {
    #[inline(always)]
    fn handle_in<B: Archetype>(self) -> Option<Handle> {
        QueryKey::<F>::handle_in::<B>(self)
    }
}

impl<F: Family> QueryKey<Several> for Slot<'_, F> {
    #[inline(always)]
    fn handle_in<B: Archetype>(self) -> Option<Handle> {
        QueryKey::<F>::handle_in::<B>(self)
    }
}

/// Archetypes that all have the subscription `S` in the world `W`.
#[doc(hidden)]
pub trait AllList<W: Layout, S: Subscription>: Archetypes {
    fn subscription_at(member: usize) -> SubscriptionAt<W, S>;
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> AllList<W, S> for Member<A> {
    #[inline]
    fn subscription_at(_: usize) -> SubscriptionAt<W, S> {
        SubscriptionAt::of::<A>()
    }
}

impl<W: Layout, S: Subscription, L: AllList<W, S>, R: AllList<W, S>> AllList<W, S> for (L, R) {
    #[inline]
    fn subscription_at(member: usize) -> SubscriptionAt<W, S> {
        member.checked_sub(L::LEN).map_or_else(|| L::subscription_at(member), R::subscription_at)
    }
}
