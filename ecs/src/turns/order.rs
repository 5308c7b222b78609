//! The entities of one run, in the order of their turns.

use std::marker::PhantomData;

use crate::query::{Shuffles, matches};
use crate::sealed::Sealed;
use crate::system::Acting;
use crate::table::{ArchetypeOrFamily, Archetypes, Identifier, Packing};

/// With fewer entities, what their turns need stays in a core's own caches.
pub(super) const WORTH_PREFETCHING: usize = 1 << 15;

/// An entity that is to have a turn. Its id's index is looked up while the rows are still in order.
#[derive(Clone, Copy)]
pub struct Agent {
    /// With the member.
    slot: u32,
    pub(super) index: u32,
}

impl Agent {
    /// Its member and its slot.
    #[inline(always)]
    pub(super) fn place<S: Shuffles>(self) -> (usize, usize) {
        Packing::of(S::MEMBERS).unpack(self.slot)
    }
}

/// Replaces the list's contents with the rows that match, in slot order.
pub(super) fn list<S: Shuffles>(view: &S::View<'_, '_>, agents: &mut Vec<Agent>) {
    let agent = |row| {
        let (member, slot) = S::place(view, row);
        let index = S::rows(view, member).index_at(slot);
        Agent { slot: Packing::of(S::MEMBERS).pack(member, slot), index }
    };
    agents.clear();
    if S::is_unbroken(view) {
        agents.extend((0..S::end(view)).map(agent));
    } else {
        agents.extend(matches::<S>(view).map(agent));
    }
}

/// The entity whose turn it is, and those that come after it.
pub struct Queue<'a, S> {
    acting: Agent,
    /// `None` unless it pays to prefetch.
    coming: Option<&'a [Agent]>,
    source: PhantomData<fn() -> S>,
}

impl<'a, S: Shuffles> Queue<'a, S> {
    #[inline(always)]
    pub(super) fn new(acting: Agent, coming: Option<&'a [Agent]>) -> Self {
        Self { acting, coming, source: PhantomData }
    }

    #[inline(always)]
    fn index_of<A: ArchetypeOrFamily>(agent: Agent) -> Option<usize> {
        let label = S::label(agent.place::<S>().0);
        let member = A::Members::position(&|it| it == label)?;
        Some(A::Id::PACKING.pack(member, agent.index as usize) as usize)
    }
}

impl<S> Sealed for Queue<'_, S> {}

impl<S: Shuffles> Acting for Queue<'_, S> {
    #[inline(always)]
    fn index<A: ArchetypeOrFamily>(&self) -> Option<usize> {
        Self::index_of::<A>(self.acting)
    }

    #[inline(always)]
    fn ahead<A: ArchetypeOrFamily>(&self, turns: usize) -> Option<usize> {
        Self::index_of::<A>(*self.coming?.get(turns)?)
    }
}
