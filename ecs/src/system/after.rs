//! Checking a system's work once the work has taken effect.

use std::ops::{Deref, DerefMut};

use super::{Param, ParamIn, SystemError};
use crate::AnyId;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::world::{Commit, EntityIn, Layout, Lender, Phase, State};

/// Notes that a system writes through an [`After<Self>`](After). They are checked once the system's
/// spawns and despawns have taken effect. Each run starts with the default value.
pub trait Check: Default + Send + 'static {
    /// `is_alive` tells whether an entity is alive now.
    ///
    /// # Errors
    /// A check is an assertion: an error fails the system as a panic at its end would.
    fn after(self, is_alive: &dyn Fn(AnyId) -> bool) -> Result<(), SystemError>;
}

/// The system parameter that lends a [`Check`] its notes for this run.
#[derive(Debug)]
pub struct After<'w, C>(pub &'w mut C);

impl<C> Deref for After<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        self.0
    }
}

impl<C> DerefMut for After<'_, C> {
    fn deref_mut(&mut self) -> &mut C {
        self.0
    }
}

impl<C: Check> Param for After<'_, C> {
    type Item<'w> = After<'w, C>;
    type Kept = C;

    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Check, TypeLabel::of::<C>()));
}

impl<W: Layout, Given, C: Check> ParamIn<W, Given> for After<'_, C> {
    #[inline]
    fn lend<'w>(notes: &'w mut C, _: &'w Given, _: &mut Lender<'_, 'w, W>) -> After<'w, C> {
        After(notes)
    }

    #[inline]
    fn commit(notes: &mut C, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Check
            && let Err(error) = std::mem::take(notes).after(&|id| id.find(state).is_some())
        {
            state.scratch.fail_system(error);
        }
    }
}
