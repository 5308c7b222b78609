//! What `#[ecs(replicate)]` says about a record, as types. Only the feature of that name reads them,
//! so one schema serves builds with and without it.

use std::marker::PhantomData;

/// `Fields` is a tree like the record's own, with a [`Marked`] for each field.
pub struct Replicated<Fields, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>(
    PhantomData<Fields>,
);

/// A field: how it is sent, and what a mirror has where it is not.
pub struct Marked<const KEY: u64, Coding, Fallback, const OWNER: bool>(
    PhantomData<(Coding, Fallback)>,
);

/// Sent as serde writes it.
pub struct Exact;

/// Sent as multiples of the `f64` with these bits.
pub struct Stepped<const STEP: u64>;

/// Sent as the place of its target.
pub struct Linked;

/// Not sent.
pub struct Withheld;

/// It always has a value.
pub struct Required;

/// Its type's default.
pub struct OfType;

/// Its `#[ecs(default)]`.
pub struct Declared;

/// The parameter of [`Stepped`].
pub const fn step(step: f64) -> u64 {
    assert!(step > 0.0 && step.is_finite(), "a `step` is greater than zero, and finite");
    step.to_bits()
}
