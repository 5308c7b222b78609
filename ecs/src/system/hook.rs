//! Work that a parameter does before its system runs.

use std::fmt;
use std::ops::Deref;

use super::{EachParam, Param, ParamIn, SystemError};
use crate::HasResource;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::query::EntityKey;
use crate::world::{Commit, Lender, Phase, State, SystemKey};

/// A value that is made from a resource before each run of a system that takes a [`Before<Self>`](Before).
///
/// Hooks run in the systems' declared order, and not for a system that is skipped.
///
/// ```
/// use ecs::extend::{Before, Hook, SystemError, SystemKey};
/// use ecs::prelude::*;
///
/// struct Fuel(u32);
///
/// /// What a run may use.
/// struct Ration(u32);
///
/// impl Hook for Ration {
///     type Resource = Fuel;
///
///     fn before(fuel: &mut Fuel, _: SystemKey) -> Result<Self, SystemError> {
///         fuel.0 = fuel.0.checked_sub(5).ok_or("there is no fuel left")?;
///         Ok(Self(5))
///     }
/// }
///
/// #[system]
/// fn drive(ration: Before<Ration>) {
///     assert_eq!(ration.0.0, 5);
/// }
///
/// world! { struct Trip { resources: { fuel: Fuel } } }
/// let (mut trip, mut tick) = (Trip::new(TripResources { fuel: Fuel(7) }), workload![drive]);
/// assert!(tick.try_run(&mut trip).is_ok() && tick.try_run(&mut trip).is_err());
/// ```
pub trait Hook: Sized + Send + 'static {
    /// The resource that the hook works on. A system with the hook borrows the resource as a
    /// `ResMut` would.
    type Resource: 'static;

    /// Set this if the hook changes only an entry under its system's [`name`](SystemKey::name), and
    /// no reader of the resource can see that entry. Systems with the hook then borrow the resource
    /// as a `Res` would, and can run side by side. A workload is refused if two different functions
    /// of one name have the hook.
    const IS_PER_SYSTEM: bool = false;

    /// Makes the value.
    ///
    /// # Errors
    /// An error counts as the system's own, and the system does not run. With `IS_PER_SYSTEM` it ends the
    /// workload's run as a panic does, since other systems may be running beside it.
    fn before(resource: &mut Self::Resource, system: SystemKey) -> Result<Self, SystemError>;

    /// A `#[system(turns)]` can stop between two turns, to let its spawns and despawns land. It then goes
    /// on with the value that this makes from the first one, for the `nth` time. With `None` the hook runs
    /// again. `resumed(0)` is like the value itself.
    #[inline]
    fn resumed(&self, _nth: u32) -> Option<Self> {
        None
    }
}

/// A [`Hook`] that a system for one entity can take. The hook runs once, and each entity gets a value of
/// its own, on any thread.
pub trait EntityHook: Hook + Sync {
    /// Makes one entity's value from the value of the whole run.
    #[must_use]
    fn for_entity(&self, entity: EntityKey) -> Self;
}

/// The system parameter that holds what a [`Hook`] has made for this run.
pub struct Before<H>(pub H);

impl<H> Deref for Before<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.0
    }
}

impl<H: fmt::Debug> fmt::Debug for Before<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The value for the next call of the system, and a copy of its run's first.
pub struct Made<H> {
    next: Option<H>,
    first: Option<H>,
}

impl<H> Default for Made<H> {
    fn default() -> Self {
        Self { next: None, first: None }
    }
}

const fn access<H: Hook>(mode: Mode, part: Part) -> Access {
    Access::new(mode, part, TypeLabel::of::<H::Resource>())
}

impl<H: Hook> Param for Before<H> {
    type Item<'w> = Self;
    type Kept = Made<H>;

    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(access::<H>(
            if H::IS_PER_SYSTEM { Mode::Read } else { Mode::Write },
            Part::Resource,
        )),
        &Accesses::One(Access {
            subscription: Some(TypeLabel::of::<H>()),
            ..access::<H>(if H::IS_PER_SYSTEM { Mode::Deferred } else { Mode::Read }, Part::Hook)
        }),
    ]);
}

impl<W: HasResource<H::Resource>, C, H: Hook> ParamIn<W, C> for Before<H> {
    fn lend<'w>(made: &'w mut Made<H>, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Self {
        Self(made.next.take().expect("the system was prepared"))
    }

    #[inline(always)]
    fn commit(made: &mut Made<H>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Prepare {
            made.prepare(state, commit);
        }
    }
}

impl<H: Hook> Made<H> {
    fn prepare<W: HasResource<H::Resource>>(&mut self, state: &mut State<W>, commit: &Commit) {
        if commit.resumed > 0 {
            self.next = self.first.as_ref().and_then(|first| first.resumed(commit.resumed));
            if self.next.is_some() {
                return;
            }
        }
        state.count_write::<H::Resource>(!H::IS_PER_SYSTEM);
        let system = commit.system.expect("the planner has seen the hook");
        match H::before(W::stored_mut(&mut state.store), system) {
            Ok(value) => *self = Self { first: value.resumed(0), next: Some(value) },
            Err(error) => state.scratch.fail_system(error),
        }
    }
}

impl<W: HasResource<H::Resource>, C, H: EntityHook> EachParam<W, C> for Before<H> {
    type Lent<'w> = H;
    type Lane = ();
    const IS_KEYED: bool = true;

    fn lend_to_all<'w>(
        made: &'w mut Made<H>,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        _: bool,
    ) -> H {
        Self::lend(made, config, lender).0
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        hook: &'r Self::Lent<'w>,
        (): &'r mut (),
        key: EntityKey,
    ) -> Self::Item<'r> {
        Self(hook.for_entity(key))
    }
}
