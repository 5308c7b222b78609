//! The entities of one run, in the order of their turns.

use std::marker::PhantomData;

use crate::query::{Shuffles, matches};
use crate::runtime::simd::{WORTH_PREFETCHING, unlikely};
use crate::sealed::Sealed;
use crate::system::Acting;
use crate::table::{ArchetypeOrFamily, Archetypes, Identifier, Packing};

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
        let indices = &S::rows(view, 0).indices()[..S::end(view)];
        agents.extend(
            indices.iter().enumerate().map(|(at, &index)| Agent { slot: at as u32, index }),
        );
    } else {
        agents.extend(matches::<S>(view).map(agent));
    }
}

/// The entity whose turn it is, and those that come after it.
pub struct Queue<'a, S> {
    acting: Agent,
    all: &'a [Agent],
    /// The position of the next turn.
    next: usize,
    source: PhantomData<fn() -> S>,
}

impl<'a, S: Shuffles> Queue<'a, S> {
    #[inline(always)]
    pub(super) fn new(acting: Agent, all: &'a [Agent], next: usize) -> Self {
        Self { acting, all, next, source: PhantomData }
    }

    /// `None` unless it pays to prefetch.
    #[inline(always)]
    pub(super) fn later(&self, turns: usize) -> Option<Agent> {
        if self.all.len() < WORTH_PREFETCHING {
            return None;
        }
        // A long list waits for memory anyway, and a short one needs the registers.
        unlikely();
        self.all.get(self.next.wrapping_add(turns)).copied()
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
        Self::index_of::<A>(self.later(turns)?)
    }
}
