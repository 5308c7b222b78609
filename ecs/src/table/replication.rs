//! What `#[ecs(replicate)]` says about a record, as types. Only the feature `replicate` reads these
//! types, so one schema serves builds with and without it.

use std::marker::PhantomData;

/// `Fields` is a tree like the record's own, with a [`Marked`] for each field.
pub struct Replicated<Fields, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>(
    PhantomData<Fields>,
);

/// A field. `Coding` says how it is sent, and `Fallback` what value a mirror has if it is not sent.
/// `Roles` is a tree of what else it is for.
pub struct Marked<const KEY: u64, Coding, Fallback, const OWNER: bool, Roles>(
    PhantomData<(Coding, Fallback, Roles)>,
);

/// A client can read the field between two ticks.
pub struct Interpolated<Coding>(PhantomData<Coding>);

/// The field goes from the entity's owner to the server.
pub struct Input<Coding, Fallback>(PhantomData<(Coding, Fallback)>);

/// Only clients in the layer that the field names see the entity.
pub struct Layer;

/// Whoever owns the link's target owns the entity.
pub struct Holder;

/// Sent as serde writes it.
pub struct Exact;

/// Sent as multiples of the `f64` with these bits.
pub struct Stepped<const STEP: u64>;

/// Sent as the net id of the link's target.
pub struct Linked;

/// Not sent.
pub struct Withheld;

/// No fallback: the field is always sent.
pub struct Required;

/// The fallback is the default of the field's type.
pub struct OfType;

/// The fallback is the field's `#[ecs(default)]`.
pub struct Declared;

/// The parameter of [`Stepped`].
pub const fn step(step: f64) -> u64 {
    assert!(step > 0.0 && step.is_finite(), "a `step` is greater than zero, and finite");
    step.to_bits()
}
