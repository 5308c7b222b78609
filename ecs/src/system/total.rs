//! Adding to a resource from many entities at once.

use std::iter::{self, Sum};
use std::marker::PhantomData;
use std::ops::AddAssign;
use std::sync::Mutex;
use std::{fmt, mem};

use super::{EachParam, Param, ParamIn};
use crate::HasResource;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::query::EntityKey;
use crate::world::{Commit, Lender, Phase, State, unshared};

/// Adds values of type `T` to the resource `R`, with `+=`. Their sum is added when the system has run.
///
/// The order of the additions follows from the rows alone, so even a sum of floats has the same bits at
/// any thread count. Each run counts as a change of a tracked resource.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Rabbit { mass: f64 }
/// struct Biomass(f64);
///
/// impl std::ops::AddAssign<f64> for Biomass {
///     fn add_assign(&mut self, mass: f64) {
///         self.0 += mass;
///     }
/// }
///
/// #[system]
/// fn weigh(rabbit: each!(Rabbit { mass }), mut biomass: Total<Biomass, f64>, mut count: Total<u32>) {
///     biomass += *rabbit.mass;
///     count += 1;
/// }
///
/// world! { struct Field { archetypes: [Rabbit], resources: { biomass: Biomass, count: u32 } } }
/// let mut field = Field::new(FieldResources { biomass: Biomass(0.0), count: 0 });
/// field.spawn_batch([1.5, 2.0].map(|mass| Rabbit { mass }));
/// workload![weigh].run(&mut field);
/// assert_eq!((field.resource::<Biomass>().0, *field.resource::<u32>()), (3.5, 2));
/// ```
pub struct Total<'w, R, T = R>(&'w mut T, PhantomData<fn() -> R>);

impl<R, T: AddAssign> AddAssign<T> for Total<'_, R, T> {
    #[inline(always)]
    fn add_assign(&mut self, value: T) {
        *self.0 += value;
    }
}

impl<R, T> fmt::Debug for Total<'_, R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Total").finish_non_exhaustive()
    }
}

/// It starts as the sum of nothing, since a type's default need not be its zero.
pub struct Subtotal<T>(T);

impl<T: Sum> Default for Subtotal<T> {
    #[inline]
    fn default() -> Self {
        Self(iter::empty().sum())
    }
}

impl<R: 'static, T: Sum + Send + 'static> Param for Total<'_, R, T> {
    type Item<'w> = Total<'w, R, T>;
    type Kept = Subtotal<T>;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Deferred, Part::Resource, TypeLabel::of::<R>()));
}

impl<W: HasResource<R>, C, R: AddAssign<T> + 'static, T: Sum + Send + 'static> ParamIn<W, C>
    for Total<'_, R, T>
{
    #[inline]
    fn lend<'w>(sum: &'w mut Subtotal<T>, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Total<'w, R, T> {
        Total(&mut sum.0, PhantomData)
    }

    #[inline]
    fn commit(sum: &mut Subtotal<T>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Settle {
            state.count_write::<R>(true);
            *W::stored_mut(&mut state.store) += mem::take(sum).0;
        }
    }
}

impl<W: HasResource<R>, C, R: AddAssign<T> + 'static, T: AddAssign + Sum + Send + 'static>
    EachParam<W, C> for Total<'_, R, T>
{
    type Lent<'w> = Mutex<&'w mut T>;
    type Lane = Subtotal<T>;
    const ONLY_ADDS: bool = true;

    #[inline]
    fn lend_to_all<'w>(
        sum: &'w mut Subtotal<T>,
        _: &'w C,
        _: &mut Lender<'_, 'w, W>,
        _: bool,
    ) -> Self::Lent<'w> {
        Mutex::new(&mut sum.0)
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        _: &'r Self::Lent<'w>,
        lane: &'r mut Subtotal<T>,
        _: EntityKey,
    ) -> Total<'r, R, T> {
        Total(&mut lane.0, PhantomData)
    }

    #[inline]
    fn gather(sum: &mut Self::Lent<'_>, lane: &mut Subtotal<T>) {
        **unshared(sum) += mem::take(lane).0;
    }
}
