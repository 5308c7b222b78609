//! Keeping a public trait from being implemented elsewhere.

/// A supertrait that no other crate can name.
pub trait Sealed {}
