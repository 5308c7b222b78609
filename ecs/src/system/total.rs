//! Adding to a resource from many entities at once.

use std::iter::{self, Sum};
use std::ops::AddAssign;
use std::sync::Mutex;
use std::{fmt, mem};

use super::{EachParam, Param, ParamIn};
use crate::HasResource;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::query::EntityKey;
use crate::world::{Commit, Lender, Phase, State, unshared};

/// Adds to the resource `R`, with `+=` and any value that `R` takes so. The resource changes when the system has
/// run.
///
/// Each chunk of rows adds to an `R` of its own, which starts as the [`Sum`] of nothing, and those are added up in
/// order. So even a sum of floats has the same bits at any thread count. Each run counts as a change of a tracked
/// resource.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Rabbit { mass: f64 }
/// #[system]
/// fn weigh(rabbit: each!(Rabbit { mass }), mut biomass: Total<f64>, mut count: Total<u32>) {
///     biomass += rabbit.mass;
///     count += 1;
/// }
///
/// world! { struct Field { archetypes: [Rabbit], resources: { biomass: f64, count: u32 } } }
/// let mut field = Field::new(FieldResources { biomass: 0.0, count: 0 });
/// field.spawn_batch([1.5, 2.0].map(|mass| Rabbit { mass }));
/// workload![weigh].run(&mut field);
/// assert_eq!((*field.resource::<f64>(), *field.resource::<u32>()), (3.5, 2));
/// ```
pub struct Total<'w, R>(&'w mut R);

impl<R: AddAssign<T>, T> AddAssign<T> for Total<'_, R> {
    #[inline(always)]
    fn add_assign(&mut self, value: T) {
        *self.0 += value;
    }
}

impl<R> fmt::Debug for Total<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Total").finish_non_exhaustive()
    }
}

/// It starts as the sum of nothing, since a type's default need not be its zero.
pub struct Subtotal<R>(R);

impl<R: Sum> Default for Subtotal<R> {
    #[inline]
    fn default() -> Self {
        Self(iter::empty().sum())
    }
}

/// A resource that subtotals can be made of.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a `Total`",
    label = "implement `AddAssign` and `std::iter::Sum` for `{Self}`, so that the threads' subtotals can be added up"
)]
pub trait Summable: AddAssign + Sum + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<R: AddAssign + Sum + Send + 'static> Summable for R {}

impl<R: Summable> Param for Total<'_, R> {
    type Item<'w> = Total<'w, R>;
    type Kept = Subtotal<R>;
    const ACCESSES: &'static Accesses =
        &Accesses::One(Access::new(Mode::Deferred, Part::Resource, TypeLabel::of::<R>()));
}

impl<W: HasResource<R>, C, R: Summable> ParamIn<W, C> for Total<'_, R> {
    #[inline]
    fn lend<'w>(sum: &'w mut Subtotal<R>, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Total<'w, R> {
        Total(&mut sum.0)
    }

    #[inline]
    fn commit(sum: &mut Subtotal<R>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Settle {
            state.count_write::<R>(true);
            *W::stored_mut(&mut state.store) += mem::take(sum).0;
        }
    }
}

impl<W: HasResource<R>, C, R: Summable> EachParam<W, C> for Total<'_, R> {
    type Lent<'w> = Mutex<&'w mut R>;
    type Lane = Subtotal<R>;
    const ONLY_ADDS: bool = !mem::needs_drop::<R>() && size_of::<R>() <= 64;

    #[inline]
    fn lend_to_all<'w>(
        sum: &'w mut Subtotal<R>,
        _: &'w C,
        _: &mut Lender<'_, 'w, W>,
        _: bool,
    ) -> Self::Lent<'w> {
        Mutex::new(&mut sum.0)
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        _: &'r Self::Lent<'w>,
        lane: &'r mut Subtotal<R>,
        _: EntityKey,
    ) -> Total<'r, R> {
        Total(&mut lane.0)
    }

    #[inline]
    fn gather(sum: &mut Self::Lent<'_>, lane: &mut Subtotal<R>) {
        **unshared(sum) += mem::take(lane).0;
    }
}
