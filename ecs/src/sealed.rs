//! Keeping a public trait from being implemented elsewhere.

/// A supertrait that no other crate can name.
pub trait Sealed {}

impl Sealed for f32 {}
impl Sealed for f64 {}
