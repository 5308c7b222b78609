//! What reflection, files and replication can do with a type. It is found without putting a bound on the type.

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
    /// Whether the type is [`Standard`].
    pub is_standard: bool,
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
    const IS_STANDARD: bool = false;
}

impl<T: Clone + Sync> AbilityProbe<T> {
    pub const IS_INERT: bool = true;
}

impl<T> NoAbilities for AbilityProbe<T> {}

/// Numbers, text, and the standard library's lists of them. Such a value holds no id, and serde reads
/// it back as it wrote it.
#[doc(hidden)]
pub trait Standard {}

impl<T: Standard> AbilityProbe<T> {
    pub const IS_STANDARD: bool = true;
}

macro_rules! standard {
    ($([$($generics:tt)*] $ty:ty),*) => {$(impl<$($generics)*> Standard for $ty {})*};
    ($($ty:ty),*) => { standard!($([] $ty),*); };
}

standard!([T: Standard] Vec<T>, [T: Standard] Option<T>, [T: Standard, const N: usize] [T; N]);
standard!(bool, char, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, String);
