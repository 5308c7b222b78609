//! The parameters that borrow one value: `Res`, `ResMut`, `ResChanged`, `Local`, `Scratch` and `Config`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Acting, Clear, EachParam, Param, ParamIn, shared};
use crate::HasResource;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::query::EntityKey;
use crate::world::{Commit, HasTrackedResource, Layout, Lender, Phase, State};

/// Reads a resource of the world.
///
/// ```
/// # use ecs::prelude::*;
/// struct Wage(u32);
/// struct Purse(u32);
/// world! { struct Town { resources: { wage: Wage, purse: Purse } } }
///
/// #[system]
/// fn pay(wage: Res<Wage>, mut purse: ResMut<Purse>) {
///     purse.0 += wage.0;
/// }
///
/// let mut town = Town::new(TownResources { wage: Wage(5), purse: Purse(1) });
/// workload![pay].run(&mut town);
/// assert_eq!(town.resource::<Purse>().0, 6);
/// ```
#[derive(Debug)]
pub struct Res<'w, R>(&'w R);

/// Writes a resource of the world. If the resource is tracked, a mutable dereference counts as a
/// change.
///
/// [`Res`] has an example.
pub struct ResMut<'w, R>(&'w mut R, Option<&'w AtomicU64>);

/// Tells whether the resource `R`, which is `#[ecs(tracked)]` in `world!`, has changed.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::ResChanged;
///
/// struct Rules { lives: u8 }
/// world! { struct Game { resources: { #[ecs(tracked)] rules: Rules, notices: u32 } } }
///
/// #[system]
/// fn announce(rules: ResChanged<Rules>, mut notices: ResMut<u32>) {
///     *notices += u32::from(rules.is_changed());
/// }
///
/// let mut game = Game::new(GameResources { rules: Rules { lives: 3 }, notices: 0 });
/// let mut tick = workload![announce];
/// (0..5).for_each(|_| tick.run(&mut game));
/// game.resource_mut::<Rules>().lives += 1;
/// tick.run(&mut game);
/// assert_eq!(*game.resource::<u32>(), 2);
/// ```
#[derive(Debug)]
pub struct ResChanged<R>(bool, PhantomData<fn() -> R>);

/// State that belongs to one step of one workload and lasts from run to run. It starts as `T::default()`.
///
/// No snapshot or file holds this state. So once the system has run, its workload refuses a world
/// that is restored or loaded. Keep state that must go back in time in a resource, and buffers in a
/// [`Scratch`]. The library's own buffers, such as [`Workers`](crate::Workers), are known to hold
/// no state.
///
/// ```
/// # use ecs::prelude::*;
/// #[system]
/// fn count_frames(mut frames: Local<u64>) {
///     *frames += 1;
///     println!("frame {}", *frames);
/// }
/// ```
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

/// A buffer whose memory a step reuses. It is [empty](Clear) at the start of each run, and in a system for one entity
/// for each entity.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Runner { time: u32 }
/// #[system]
/// fn print_median(runners: query!(Runner { time }), mut times: Scratch<Vec<u32>>) {
///     times.extend(&runners);
///     times.sort_unstable();
///     println!("{:?}", times.get(times.len() / 2));
/// }
/// ```
#[derive(Debug)]
pub struct Scratch<'w, T>(&'w mut T);

/// The value that this instance of a system was given by [`with`](crate::IntoStep::with).
///
/// [`workload!`](crate::workload) has an example.
#[derive(Debug)]
pub struct Config<'w, T>(&'w T);

macro_rules! pointer {
    ($($name:ident)*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }
    )*};
}

pointer!(Res ResMut Local Scratch Config);

impl<T> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // Only the first write counts, so a loop of them has one test to make.
        if let Some(writes) = self.1 {
            crate::runtime::simd::unlikely();
            writes.fetch_add(1, Relaxed);
            self.1 = None;
        }
        self.0
    }
}

impl<'w, T> ResMut<'w, T> {
    /// The reference itself, for the rest of the system. The call counts as a change.
    #[must_use]
    #[inline]
    pub fn into_inner(mut this: Self) -> &'w mut T {
        _ = &mut *this;
        this.0
    }
}

impl<T: fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResMut").field(&self.0).finish()
    }
}

impl<R> ResChanged<R> {
    /// Whether anything but this system has written the resource since the system last ran. In the
    /// system's first run, this is `true`.
    #[must_use]
    pub fn is_changed(&self) -> bool {
        self.0
    }
}

/// So that a test can call a system as the plain function that it is.
impl<'w, T> From<&'w mut T> for ResMut<'w, T> {
    fn from(value: &'w mut T) -> Self {
        Self(value, None)
    }
}

/// So that a test can call a system as the plain function that it is.
impl<'w, T> From<&'w T> for Res<'w, T> {
    fn from(value: &'w T) -> Self {
        Self(value)
    }
}

/// So that a test can call a system as the plain function that it is.
impl<'w, T> From<&'w T> for Config<'w, T> {
    fn from(value: &'w T) -> Self {
        Self(value)
    }
}

macro_rules! resource_param {
    ($name:ident, $mode:ident, $lend:ident $(, $writes:ident)?) => {
        impl<R: 'static> Param for $name<'_, R> {
            type Item<'w> = $name<'w, R>;
            type Kept = ();
            const ACCESSES: &'static Accesses =
                &Accesses::One(Access::new(Mode::$mode, Part::Resource, TypeLabel::of::<R>()));
        }

        impl<W: HasResource<R>, C, R: 'static> ParamIn<W, C> for $name<'_, R> {
            #[inline(always)]
            fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> $name<'w, R> {
                $name(W::stored_loan(lender.loans()).$lend() $(, W::TRACKED.map(|at| &lender.shared.$writes[at]))?)
            }
        }
    };
}

resource_param!(Res, Read, share);
resource_param!(ResMut, Write, take, resource_writes);

impl<W: HasResource<R>, C, R: 'static> EachParam<W, C> for Res<'_, R> {
    shared!(|res| Res(res.0));
}

impl<W: HasTrackedResource<R>, C, R: 'static> EachParam<W, C> for ResChanged<R> {
    shared!(|changed| Self(changed.0, PhantomData));
}

impl<R: 'static> Param for ResChanged<R> {
    type Item<'w> = Self;
    type Kept = ();

    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Watch, TypeLabel::of::<R>()).with_cursor());
}

impl<W: HasTrackedResource<R>, C, R: 'static> ParamIn<W, C> for ResChanged<R> {
    fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Self {
        Self(
            lender.next_cursor().at != count_writes::<W, R>(lender.shared.resource_writes),
            PhantomData,
        )
    }

    fn commit((): &mut (), state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Cursors {
            let seen = count_writes::<W, R>(&state.resource_writes);
            commit.save_cursor(state, seen);
        }
    }
}

fn count_writes<W: HasTrackedResource<R>, R: 'static>(all: &[AtomicU64]) -> u64 {
    all[W::TRACKED.expect("the resource is tracked")].load(Relaxed)
}

macro_rules! kept_param {
    ($name:ident) => {
        impl<T> DerefMut for $name<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }

        /// So that a test can call a system as the plain function that it is.
        impl<'w, T> From<&'w mut T> for $name<'w, T> {
            fn from(value: &'w mut T) -> Self {
                Self(value)
            }
        }
    };
}

kept_param!(Local);
kept_param!(Scratch);

// Not in the macro, since a compile error quotes these.
impl<T: Default + Send + 'static> Param for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type Kept = T;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Local, TypeLabel::of::<T>()));
}

impl<W: Layout, C, T: Default + Send + 'static> ParamIn<W, C> for Local<'_, T> {
    #[inline(always)]
    fn lend<'w>(kept: &'w mut T, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Local<'w, T> {
        Local(kept)
    }
}

impl<T: Clear + Send + 'static> Param for Scratch<'_, T> {
    type Item<'w> = Scratch<'w, T>;
    type Kept = T;
    const ACCESSES: &'static Accesses = Accesses::NONE;

    #[inline(always)]
    fn begin_turn(&mut self, _: &impl Acting) {
        self.0.clear();
    }
}

impl<W: Layout, C, T: Clear + Send + 'static> ParamIn<W, C> for Scratch<'_, T> {
    #[inline(always)]
    fn lend<'w>(kept: &'w mut T, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Scratch<'w, T> {
        kept.clear();
        Scratch(kept)
    }
}

impl<W: Layout, C, T: Clear + Send + 'static> EachParam<W, C> for Scratch<'_, T> {
    type Lent<'w> = ();
    type Lane = T;

    fn lend_to_all<'w>(_: &'w mut T, _: &'w C, _: &mut Lender<'_, 'w, W>, _: bool) {}

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        (): &'r Self::Lent<'w>,
        lane: &'r mut T,
        _: EntityKey,
    ) -> Scratch<'r, T> {
        lane.clear();
        Scratch(lane)
    }
}

pub struct Given<T>(pub(crate) T);
pub struct NotGiven;

/// A system that has not been given a value yet.
#[diagnostic::on_unimplemented(
    message = "`with` gives a value to a system, and this is none",
    label = "put `with` right after the function"
)]
pub trait Configurable {
    type With<T>;

    fn with<T>(self, value: T) -> Self::With<T>;
}

/// The value that `with` gave a system, if that value is a `T`.
#[diagnostic::on_unimplemented(
    message = "this system takes a `Config<{T}>`, and was not given a `{T}`",
    label = "add `.with(value)`, with a value of type `{T}`"
)]
pub trait Provides<T> {
    fn value(&self) -> &T;
}

impl<T> Provides<T> for Given<T> {
    fn value(&self) -> &T {
        &self.0
    }
}

impl<T: 'static> Param for Config<'_, T> {
    type Item<'w> = Config<'w, T>;
    type Kept = ();
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Read, Part::Config, TypeLabel::of::<T>()));
}

impl<W: Layout, C: Provides<T>, T: 'static> ParamIn<W, C> for Config<'_, T> {
    #[inline(always)]
    fn lend<'w>((): &'w mut (), config: &'w C, _: &mut Lender<'_, 'w, W>) -> Config<'w, T> {
        Config(config.value())
    }
}

impl<W: Layout, C: Provides<T>, T: 'static> EachParam<W, C> for Config<'_, T> {
    shared!(|config| Config(config.0));
}
