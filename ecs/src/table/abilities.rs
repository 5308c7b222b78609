//! What reflection and replication can do with a type. It is found without putting a bound on the type.

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;

/// Downcasts a value to one known type, and returns it as `Debug`.
pub type AsDebug = fn(&dyn Any) -> Option<&dyn Debug>;

/// What reflection can do with a type. These functions are compiled only for a world that is
/// reflected.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Abilities {
    pub debug: Option<AsDebug>,
    /// Functions whose types only the feature `reflect-serde` can name.
    pub serde: Option<&'static (dyn Any + Send + Sync)>,
    /// Whether the type is `Clone` and `Sync`. A type that holds a cell, a lock or an atomic is not
    /// both, so a shared borrow of this one hardly changes it.
    pub is_inert: bool,
}

/// `AbilityProbe::<T>::DEBUG` finds an inherent constant if `T` is `Debug`, and [`NoAbilities`]'s if not. The
/// features of reflection add the inherent constants.
#[doc(hidden)]
pub struct AbilityProbe<T>(PhantomData<T>);

#[doc(hidden)]
pub trait NoAbilities {
    const DEBUG: Option<AsDebug> = None;
    const SERDE: Option<&'static (dyn Any + Send + Sync)> = None;
    const IS_INERT: bool = false;
}

impl<T: Clone + Sync> AbilityProbe<T> {
    pub const IS_INERT: bool = true;
}

impl<T> NoAbilities for AbilityProbe<T> {}
