//! The parameters that borrow one value: `Res`, `ResMut`, `Local` and `Config`.

use std::ops::{Deref, DerefMut};

use super::{Param, ParamIn};
use crate::HasResource;
use crate::access::{Access, Accesses, Mode, Part};
use crate::label::TypeLabel;
use crate::world::{Layout, Lender};

/// Reads a resource of the world.
#[derive(Debug)]
pub struct Res<'w, R>(&'w R);

/// Writes a resource of the world.
#[derive(Debug)]
pub struct ResMut<'w, R>(&'w mut R);

/// A value that belongs to one step of one workload and lasts from run to run. It starts as
/// `T::default()`.
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

/// The value that this instance of a system was given by [`with`](crate::IntoStep::with).
#[derive(Debug)]
pub struct Config<'w, T>(&'w T);

macro_rules! pointer {
    ($($name:ident)*; mut $($mutable:ident)*) => {
        $(impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        })*

        $(impl<T> DerefMut for $mutable<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        })*

        $(/// So that a test can call a system as the plain function that it is.
        impl<'w, T> From<&'w mut T> for $mutable<'w, T> {
            fn from(value: &'w mut T) -> Self {
                Self(value)
            }
        })*
    };
}

pointer!(Res ResMut Local Config; mut ResMut Local);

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
    ($name:ident, $mode:ident, $lend:ident) => {
        impl<R: 'static> Param for $name<'_, R> {
            type Item<'w> = $name<'w, R>;
            type Kept = ();
            const ACCESSES: &'static Accesses =
                &Accesses::One(Access::new(Mode::$mode, Part::Resource, TypeLabel::of::<R>()));
        }

        impl<W: HasResource<R>, C, R: 'static> ParamIn<W, C> for $name<'_, R> {
            #[inline(always)]
            fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> $name<'w, R> {
                $name(W::stored_loan(lender.loans()).$lend())
            }
        }
    };
}

resource_param!(Res, Read, share);
resource_param!(ResMut, Write, take);

impl<T: Default + Send + 'static> Param for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type Kept = T;
    const ACCESSES: &'static Accesses = Accesses::NONE;
}

impl<W: Layout, C, T: Default + Send + 'static> ParamIn<W, C> for Local<'_, T> {
    #[inline(always)]
    fn lend<'w>(kept: &'w mut T, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Local<'w, T> {
        Local(kept)
    }
}

pub struct Given<T>(pub(crate) T);
pub struct NotGiven;

/// What a system was given, if that is a `T`.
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
